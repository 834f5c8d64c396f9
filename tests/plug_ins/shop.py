"""Choosing among priced wares. It has no `play`, and its Player learns nothing."""

import numpy as np
from scipy import stats

TRAITS = {
    "thrift": {"about": "avoids high prices", "prior": stats.lognorm(0.6)},
    "comfort": {"about": "takes the potion when hurt", "prior": stats.norm(0, 2)},
}


class Player:
    def __init__(self, traits):
        self.thrift, self.comfort = traits["thrift"], traits["comfort"]

    def weigh(self, kind, offered, state):
        hurt = 1 - state["HP"] / 100
        return [
            -self.thrift * price + np.where(ware == "potion", self.comfort * hurt, 0.0)
            for ware, price in zip(offered, state["price"], strict=True)
        ]
