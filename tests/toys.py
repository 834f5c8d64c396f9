"""Simulators whose right verdicts are known."""

import numpy as np
import pyarrow as pa

from sim.contract import Capability, Simulator
from warehouse.games.description import Feature, Game, Measure, Trait
from warehouse.storage.batches import table_of


class Toy(Simulator):
    """Trait `t` has the signature `t_seen`, which is `signals[t](traits, rng)`."""

    capabilities = frozenset({Capability.PLAY})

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
