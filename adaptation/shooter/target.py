"""From a profile to the difficulty that should suit it, through a fitted response surface."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from sim.shooter.description import GAME

# A little under what a mid bot takes on the standard level. The flow band plays no part here.
AIMED_HITS_A_MINUTE = 4.8
EASIEST, HARDEST = 0.27, 0.70  # the range that the surface covers
_FIRE_PER_LOGIT = 1.9  # the director's intensity supplies the rest of a change in D


class Target(NamedTuple):
    """A difficulty and the fire settings that go with it."""

    difficulty: float
    fire_rate: float
    bullet_speed: float

    @classmethod
    def at(cls, difficulty: float) -> Self:
        log_rate = _FIRE_PER_LOGIT * float(logit(difficulty))
        # The best players dodge any number of ordinary bullets, so harder levels get faster ones.
        speed = min(1 + 0.2 * max(log_rate, 0), 1.5)
        return cls(difficulty, min(max(math.exp(log_rate), 0.08), 6.0), speed)

    @property
    def intensity(self) -> float:
        """Out of 10, for the director."""
        return round(min(max(10 * self.difficulty, 1), 10), 1)


def _terms(traits: np.ndarray, fire_rate: np.ndarray) -> np.ndarray:
    """A polynomial in dodge and log fire. The other traits shift the level's content."""
    named = dict(zip(GAME.trait_names, 2 * traits.T - 1, strict=True))
    dodge, fire = named.pop("dodge"), np.log(fire_rate) / 2
    terms = [dodge**i * fire**j for i in range(5) for j in range(4) if 0 < i + j <= 4]
    terms += [other * by for other in named.values() for by in (1, dodge, fire)]
    return np.column_stack(terms)


class Surface(NamedTuple):
    """Hits a minute against a player's traits and the fire setting: a Poisson regression."""

    intercept: float
    slopes: list[float]

    @classmethod
    def fit(
        cls, traits: np.ndarray, fire_rate: np.ndarray, hits: np.ndarray, minutes: np.ndarray
    ) -> Self:
        from sklearn.linear_model import PoissonRegressor

        model = PoissonRegressor(alpha=1e-3, solver="newton-cholesky")
        model.fit(_terms(traits, fire_rate), hits / minutes, sample_weight=minutes)
        return cls(float(model.intercept_), model.coef_.tolist())

    def hits_a_minute(self, traits: np.ndarray, fire_rate: np.ndarray) -> np.ndarray:
        return np.exp(self.intercept + _terms(traits, fire_rate) @ self.slopes)

    def target(self, profile: Mapping[str, float]) -> Target:
        """The lowest difficulty at which this player is expected to reach the aimed rate."""
        traits = np.array([[profile[trait] for trait in GAME.trait_names]])
        return Target.at(round(float(self.difficulties(traits)[0]), 3))

    def difficulties(self, traits: np.ndarray) -> np.ndarray:
        """The same for many players, one in each row."""
        grid = traits.repeat(len(_LOG_FIRE), axis=0), np.tile(np.exp(_LOG_FIRE), len(traits))
        rates = np.maximum.accumulate(self.hits_a_minute(*grid).reshape(len(traits), -1), axis=1)
        log_fire = np.array([np.interp(AIMED_HITS_A_MINUTE, row, _LOG_FIRE) for row in rates])
        return expit(log_fire / _FIRE_PER_LOGIT)


_LOG_FIRE = _FIRE_PER_LOGIT * np.linspace(logit(EASIEST), logit(HARDEST), 40)
