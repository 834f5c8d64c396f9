"""Four drifting slot machines, played 2,000 times by a learner with six traits."""

import numpy as np
from scipy import stats

ARMS = ["a", "b", "c", "d"]
TRIALS = 2000
TRAITS = {
    "beta": {"prior": stats.gamma(3, scale=2)},
    "gain_rate": {"prior": stats.beta(2, 3)},
    "loss_rate": {"prior": stats.beta(2, 3)},
    "forgetting": {"range": (0, 0.3)},
    "stickiness": {"prior": stats.norm(0, 1)},
    "bias": {"prior": stats.norm(0, 0.7)},
}


class Player:
    def __init__(self, traits):
        self.traits, self.last = traits, None
        self.kept = 1 - traits["forgetting"]
        self.values = np.zeros((len(ARMS), len(self.kept)))

    def weigh(self, kind, offered, state):
        weights = self.traits["beta"] * self.values
        weights[0] += self.traits["bias"]
        if self.last is not None:
            weights[self.last] += self.traits["stickiness"]
        return weights

    def learn(self, kind, chosen, result):
        self.last = arm = ARMS.index(chosen)
        rate = self.traits["gain_rate" if result["paid"] else "loss_rate"]
        learned = self.values[arm] + rate * (result["paid"] - 0.5 - self.values[arm])
        self.values *= self.kept
        self.values[arm] = learned


def play(traits, rng, log):
    chances = rng.uniform(0.1, 0.9, len(ARMS))
    for trial in range(TRIALS):
        arm = ARMS.index(log.ask(trial, "pull", ARMS))
        log.result(paid=rng.random() < chances[arm])
        chances = (chances + rng.normal(0, 0.05, len(ARMS))).clip(0.1, 0.9)
    return {"duration_s": TRIALS}
