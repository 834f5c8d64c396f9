"""A reversal-learning task of 90 trials with three options, 0, 1 and 2. The best option pays 1 four
times in five, and the others one time in five. Which one is best changes every 15 trials, unannounced."""

from typing import Any, ClassVar

import numpy as np
from scipy import stats

OPTIONS = ["0", "1", "2"]


def rate(quantile: float) -> float:
    """From 0 to 1, with a little more weight at the ends than in the middle."""
    return stats.norm.cdf(np.sqrt(2) * stats.norm.ppf(quantile))


TRAITS = {
    "beta": {"about": "follows the option that seems best", "prior": stats.norm(0, 10)},
    "eta_p": {"about": "learns from a win", "prior": rate},
    "eta_n": {"about": "learns from a loss", "prior": rate},
    "eta": {"about": "learns from any outcome", "prior": rate},
    "stay": {"about": "repeats a choice that won", "prior": stats.norm(0, 3)},
    "shift": {"about": "leaves a choice that lost", "prior": stats.norm(0, 3)},
}


class TwoRates:
    """The model of Zorowitz, Solis, Niv and Bennett (2023): wins and losses teach at their own rates."""

    traits: ClassVar = ["beta", "eta_p", "eta_n"]

    def __init__(self, traits: dict[str, np.ndarray]) -> None:
        self.beta, self.eta_p, self.eta_n = traits["beta"], traits["eta_p"], traits["eta_n"]
        self.value: dict[str, Any] = dict.fromkeys(OPTIONS, 0.5)

    def weigh(self, kind: str, offered: list[str], state: dict[str, Any]) -> list[Any]:
        return [self.beta * self.value[option] for option in offered]

    def learn(self, kind: str, chosen: str, result: dict[str, Any]) -> None:
        error = result["outcome"] - self.value[chosen]
        self.value[chosen] += np.where(error > 0, self.eta_p, self.eta_n) * error


class OneRate(TwoRates):
    """A rival that learns as fast from a loss as from a win."""

    traits: ClassVar = ["beta", "eta"]

    def __init__(self, traits: dict[str, np.ndarray]) -> None:
        super().__init__({"beta": traits["beta"], "eta_p": traits["eta"], "eta_n": traits["eta"]})


class StayOrShift:
    """A rival that remembers only the last trial."""

    traits: ClassVar = ["stay", "shift"]

    def __init__(self, traits: dict[str, np.ndarray]) -> None:
        self.stay, self.shift = traits["stay"], traits["shift"]
        self.pull: dict[str, Any] = {}

    def weigh(self, kind: str, offered: list[str], state: dict[str, Any]) -> list[Any]:
        return [self.pull.get(option, 0.0) for option in offered]

    def learn(self, kind: str, chosen: str, result: dict[str, Any]) -> None:
        self.pull = {chosen: self.stay if result["outcome"] else -self.shift}


PLAYERS = {"two-rates": TwoRates, "one-rate": OneRate, "stay-or-shift": StayOrShift}


def play(traits: dict[str, float], rng: Any, log: Any) -> dict[str, float]:
    best = rng.integers(3)
    for trial in range(90):
        if trial and trial % 15 == 0:
            best = (best + rng.integers(1, 3)) % 3
        chosen = log.ask(trial, "choice", OPTIONS)
        log.result(outcome=rng.random() < (0.8 if chosen == OPTIONS[best] else 0.2))
    return {"duration_s": 90.0}
