"""Taking 10 now, or more after a delay, with a hyperbolic discount rate."""

import numpy as np
from scipy import stats

TRAITS = {
    "k": {"about": "discounts a delayed reward", "prior": stats.lognorm(1.5, scale=0.05)},
    "sharpness": {"about": "takes the option that is worth more", "prior": stats.lognorm(0.5)},
}


class Player:
    def __init__(self, traits):
        self.rate, self.sharpness = traits["k"], traits["sharpness"]

    def weigh(self, kind, offered, state):
        worth = state["amount"] / (1 + self.rate * state["delay"])
        return [0.0, 4 * self.sharpness * np.log(worth / 10)]


def play(traits, rng, log):
    for trial in range(40):
        amount, delay = int(rng.integers(11, 40)), int(2 ** rng.uniform(0, 8))
        log.ask(trial, "choice", ["now", "later"], amount=amount, delay=delay)
