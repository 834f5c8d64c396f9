"""Simulators whose right verdicts are known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sim.shooter.description import GAME
from sim.shooter.simulator import Shooter
from warehouse.games.description import Feature, Game, Measure, Trait
from warehouse.storage.batches import table_of


class ToyLevel(NamedTuple):
    key: str = "standard"
    spec: str = "{}"


class Toy:
    """Trait `t` has the signature `t_seen`, which is `signals[t](traits, rng)`."""

    def __init__(self, name="toy", falling=(), **signals):
        self.signals = signals
        seen = [f"{trait}_seen" for trait in signals]
        self.game = Game(
            name=name,
            version="1",
            traits=[
                Trait(name=t, about=t, signature=f"{t}_seen", direction=-1 if t in falling else 1)
                for t in signals
            ],
            measures=[Measure(name=name, about=name) for name in seen],
            features=[Feature(name=name, about=name, count=[name]) for name in seen],
        )

    def level(self, name):
        return ToyLevel()

    def prepare(self):
        pass

    def play(self, sessions, ids):
        values = []
        for session in sessions:
            rng = np.random.default_rng(session.seed)
            values += [float(signal(session.traits, rng)) for signal in self.signals.values()]
        return {
            "sessions": pa.table({"duration_s": [1.0] * len(ids), "outcome": ["WIN"] * len(ids)}),
            "measures": table_of(
                "measures",
                game=self.game.name,
                game_version="1",
                session_id=np.repeat(ids, len(self.signals)),
                measure=self.game.feature_names * len(ids),
                value=values,
            ),
        }


class MiswiredShooter(Shooter):
    """`luck` reaches nothing. `greed` and `thrift` share the bot's one collecting channel."""

    game = GAME.model_copy(
        update={
            "name": "miswired",
            "traits": (
                Trait(name="nerve", about="", signature="mean_y", direction=-1),
                Trait(name="luck", about="", signature="hit_rate", direction=-1),
                Trait(name="greed", about="", signature="orb_pickup_share", direction=1),
                Trait(name="thrift", about="", signature="orb_expired_share", direction=-1),
            ),
        }
    )

    def play(self, sessions, ids):
        def wired(t):
            collector = (t["greed"] + t["thrift"]) / 2
            return {"dodge": 0.5, "skill": 0.5, "aggression": t["nerve"], "collector": collector}

        tables = super().play([replace(s, traits=wired(s.traits)) for s in sessions], ids)
        renamed = pa.array(["miswired"] * tables["measures"].num_rows)
        return {**tables, "measures": tables["measures"].set_column(0, "game", renamed)}
