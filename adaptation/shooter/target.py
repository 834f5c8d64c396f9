"""From a profile to the difficulty that should suit it, through a fitted response surface."""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from adaptation.outcomes import OffsetPrior, ResponseSurface, SessionOutcome
from sim.shooter.description import GAME

# A little under what a mid bot takes on the standard level.
AIMED_HITS_A_MINUTE = 4.8
EASIEST, HARDEST = 0.27, 0.70  # the range that the surface covers
_STAIR_GAIN = (
    0.8  # of log fire for each unit of log hits; the best for the families that we train on
)
_FIRE_PER_LOGIT = 1.9  # the director's intensity supplies the rest of a change in D


class DifficultyTarget(NamedTuple):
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


def _regression(
    traits: np.ndarray, fire_rate: np.ndarray, hits: np.ndarray, minutes: np.ndarray
) -> list[float]:
    from sklearn.linear_model import PoissonRegressor

    model = PoissonRegressor(alpha=1e-3, solver="newton-cholesky")
    model.fit(_terms(traits, fire_rate), hits / minutes, sample_weight=minutes)
    return [float(model.intercept_), *model.coef_.tolist()]


def _log_rate(weights: list[float], traits: np.ndarray, fire_rate: np.ndarray) -> np.ndarray:
    return weights[0] + _terms(traits, fire_rate) @ weights[1:]


def _log_fire(outcome: SessionOutcome) -> float:
    return _FIRE_PER_LOGIT * float(logit(np.clip(outcome.difficulty, EASIEST, HARDEST)))


class HitRateSurface(ResponseSurface):
    """Log hits a minute against a player's traits and the fire setting: two Poisson regressions."""

    grid: ClassVar[np.ndarray] = expit(np.linspace(logit(EASIEST), logit(HARDEST), 40))

    generated: list[float]
    standard: list[float]
    for_people: bool = (
        False  # whose profiles say less of their hits than those of the game's own bots
    )

    @classmethod
    def fit(
        cls,
        traits: np.ndarray,
        fire_rate: np.ndarray,
        hits: np.ndarray,
        minutes: np.ndarray,
        standard: np.ndarray,
    ) -> Self:
        """`standard` marks the sessions on that level."""
        generated, plain = (
            _regression(traits[rows], fire_rate[rows], hits[rows], minutes[rows])
            for rows in (~standard, standard)
        )
        return cls(generated=generated, standard=plain)

    def hits_a_minute(self, traits: np.ndarray, fire_rate: np.ndarray) -> np.ndarray:
        return np.exp(_log_rate(self.generated, traits, fire_rate))

    def difficulties(self, profiles: np.ndarray) -> np.ndarray:
        """For many players, from their profiles alone."""
        return np.array([self.advise(profile).difficulty for profile in profiles])

    @property
    def band(self) -> tuple[float, float, float]:
        assert GAME.challenge
        low, high = GAME.challenge.band
        return math.log(low), math.log(AIMED_HITS_A_MINUTE), math.log(high)

    def spreads(self, profiled: bool) -> OffsetPrior:
        return OffsetPrior(0.38 if self.for_people else 0.25, tilt=2.8, wander=0.04, passing=0.1)

    def curve(self, profile: np.ndarray) -> np.ndarray:
        fire = np.exp(_FIRE_PER_LOGIT * logit(self.grid))
        return _log_rate(self.generated, np.tile(profile, (len(fire), 1)), fire)

    def expected(self, profile: np.ndarray, history: Sequence[SessionOutcome]) -> np.ndarray:
        """Pacing is taken as so much more fire. The standard level at another setting is taken as generated."""
        fire = np.array([_log_fire(one) + math.log(one.pace) for one in history])
        generated = np.interp(expit(fire / _FIRE_PER_LOGIT), self.grid, self.curve(profile))
        standard = _log_rate(self.standard, profile[None], np.ones(1))
        return np.where([one.plain for one in history], standard, generated)

    def evidence(
        self, history: Sequence[SessionOutcome], near: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rate, minutes = np.array([[one.value, one.minutes] for one in history], float).T
        return near + rate * np.exp(-near) - 1, np.exp(-near) / minutes

    def stair_step(self, last: SessionOutcome) -> float:
        rate = (last.value or 0) + 0.5 / last.minutes
        log_fire = _log_fire(last) + _STAIR_GAIN * math.log(AIMED_HITS_A_MINUTE / rate)
        return round(float(expit(log_fire / _FIRE_PER_LOGIT).clip(EASIEST, HARDEST)), 3)
