"""The reversal task, with response times as further evidence. People answer sooner when one option stands out."""

import itertools
from typing import Any, ClassVar

import numpy as np
from reversal import TRAITS as CHOICE_TRAITS
from reversal import TwoRates, play  # noqa: F401
from scipy import stats

NAME = "reversal"
TRAITS = {name: CHOICE_TRAITS[name] for name in TwoRates.traits} | {
    "pace": {"about": "the log of the usual response time", "prior": stats.norm(-0.7, 1)},
    "haste": {"about": "answers sooner when the choice is easy", "prior": stats.norm(0, 1)},
    "jitter": {
        "about": "the spread of the log response time",
        "prior": stats.lognorm(0.7, scale=0.5),
    },
}
QUICKEST_S = 0.01  # A logged time of zero would have no logarithm.


class Player(TwoRates):
    traits: ClassVar = list(TRAITS)

    def __init__(self, traits: dict[str, np.ndarray]) -> None:
        super().__init__(traits)
        self.pace, self.haste, self.jitter = traits["pace"], traits["haste"], traits["jitter"]

    def mean_log_time(self, chosen: str) -> np.ndarray:
        advantage = self.value[chosen] - sum(self.value.values()) / len(self.value)
        return self.pace - self.haste * advantage

    def log_density(self, kind: str, chosen: str, result: dict[str, Any]) -> np.ndarray:
        """Of a log-normal distribution. It is called before `learn`."""
        log_time = np.log(max(result["rt"], QUICKEST_S))
        z = (log_time - self.mean_log_time(chosen)) / self.jitter
        return -(z**2) / 2 - np.log(self.jitter * np.sqrt(2 * np.pi)) - log_time

    def sample_result(self, kind: str, chosen: str, rng: Any) -> dict[str, Any]:
        return {"rt": rng.lognormal(self.mean_log_time(chosen), self.jitter)}

    def learn(self, kind: str, chosen: str, result: dict[str, Any]) -> None:
        self.error = result["outcome"] - self.value[chosen]
        super().learn(kind, chosen, result)

    def latents(self) -> dict[str, Any]:
        return {"prediction_error": self.error}


def slowing_after_a_loss(decisions: list[Any]) -> float | None:
    """How much longer the median response takes after a loss than after a win, in seconds."""
    after: dict[float, list[float]] = {0: [], 1: []}
    for last, decision in itertools.pairwise(decisions):
        if "rt" in decision.result and "outcome" in last.result:
            after[last.result["outcome"]].append(decision.result["rt"])
    return float(np.median(after[0]) - np.median(after[1])) if all(after.values()) else None


CHECKS = {"slowing after a loss": slowing_after_a_loss}
