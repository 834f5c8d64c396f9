"""Two options pay at drifting rates. Each trial is framed as a gain or as a loss."""

from scipy import stats

TRAITS = {
    "beta": {"about": "follows the better option", "prior": stats.lognorm(0.8, scale=4)},
    "eta": {"about": "learns", "range": (0, 1), "by": {"frame": ["gain", "loss"]}},
}


class Player:
    def __init__(self, traits):
        self.beta, self.eta = traits["beta"], traits["eta"]
        self.value = {"left": 0.5, "right": 0.5}

    def weigh(self, kind, offered, state):
        return [self.beta * self.value[option] for option in offered]

    def learn(self, kind, chosen, result):
        self.error = result["paid"] - self.value[chosen]
        self.value[chosen] = self.value[chosen] + self.eta * self.error

    def latents(self):
        return {"error": self.error, "rate": self.eta}


def play(traits, rng, log):
    for trial in range(100):
        chosen = log.ask(
            trial, "choice", ["left", "right"], frame=["gain", "loss"][rng.integers(2)]
        )
        log.result(paid=rng.random() < (0.8 if (chosen == "left") == (trial // 20 % 2) else 0.2))
