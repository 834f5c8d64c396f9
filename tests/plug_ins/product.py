"""`drive` and `taste` only ever act as their product. `side` acts alone, and `idle` not at all."""

from scipy import stats

TRAITS = {
    "drive": {"prior": stats.gamma(3, scale=1)},
    "taste": {"range": (0.2, 2.0)},
    "side": {"prior": stats.norm(0, 1)},
    "idle": {},
}


class Player:
    def __init__(self, traits):
        self.pull, self.side = traits["drive"] * traits["taste"], traits["side"]

    def weigh(self, kind, offered, state):
        return [self.pull * state["worth"][0] + self.side, self.pull * state["worth"][1]]


def play(traits, rng, log):
    for trial in range(100):
        log.ask(trial, "pick", ["left", "right"], worth=rng.random(2).round(2))
