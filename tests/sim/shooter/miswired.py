"""The shooter with traits that are wrong on purpose."""

from dataclasses import replace

import pyarrow as pa

from sim.shooter.description import GAME
from sim.shooter.simulator import Shooter
from warehouse.games.description import Trait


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
