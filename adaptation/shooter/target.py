"""The shooter's response surface: the rate of hits that a profile takes at each difficulty."""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from adaptation.offset import OffsetPrior
from adaptation.outcomes import SessionOutcome
from adaptation.response_surface import Band, ResponseSurface
from sim.shooter.description import GAME

# This is a little under what a bot with median traits takes on the standard level.
AIMED_HITS_A_MINUTE = 4.8
EASIEST, HARDEST = 0.27, 0.70  # the range that the surface covers
# Log fire changes by this for each unit of logit difficulty. The director's intensity supplies the
# rest of the change.
_FIRE_PER_LOGIT = 1.9
_LEAST_FIRE_RATE, _MOST_FIRE_RATE = 0.08, 6.0
# The best players dodge any number of ordinary bullets, so harder levels get faster ones.
_SPEED_PER_LOG_FIRE, _MOST_BULLET_SPEED = 0.2, 1.5

_DEGREE, _DEGREE_IN_FIRE = 4, 3  # of the regressions' polynomial
_L2_PENALTY = 1e-3  # On the standard level fire is constant, so the terms are collinear without it.

# These are on log hits. A person's profile says less of their hits than one of our own bots' does.
_PRIOR_FOR_BOTS = OffsetPrior(
    intercept_sd=0.25,
    slope_sd=2.8,
    walk_sd=0.04,
    velocity_sd=0.03,
    session_sd=0.1,
    jump_sd=0.7,
    jump_probability=0.05,
)
_PRIOR_FOR_PEOPLE = _PRIOR_FOR_BOTS._replace(intercept_sd=0.38)

# The staircase changes log fire by this for each unit of log hits. It is the best gain for the
# families that we train on.
_STAIR_GAIN = 0.8
_CONTINUITY_CORRECTION = 0.5  # It is added to the hits, so that a session with none has a log.


class DifficultyTarget(NamedTuple):
    """A difficulty and the fire settings that go with it."""

    difficulty: float
    fire_rate: float
    bullet_speed: float

    @classmethod
    def at(cls, difficulty: float) -> Self:
        log_rate = _FIRE_PER_LOGIT * float(logit(difficulty))
        fire_rate = min(max(math.exp(log_rate), _LEAST_FIRE_RATE), _MOST_FIRE_RATE)
        speed = min(1 + _SPEED_PER_LOG_FIRE * max(log_rate, 0), _MOST_BULLET_SPEED)
        return cls(difficulty, fire_rate, speed)

    @property
    def intensity(self) -> float:
        """The difficulty on the director's scale, from 1 to 10."""
        return round(min(max(10 * self.difficulty, 1), 10), 1)


def _terms(traits: np.ndarray, fire_rate: np.ndarray) -> np.ndarray:
    """Build the design matrix: a polynomial in dodge and log fire, and interactions of the other traits."""
    named = dict(zip(GAME.trait_names, 2 * traits.T - 1, strict=True))
    dodge, fire = named.pop("dodge"), np.log(fire_rate) / 2
    dodge_to = [dodge**power for power in range(_DEGREE + 1)]
    fire_to = [fire**power for power in range(_DEGREE_IN_FIRE + 1)]
    terms = [
        dodge_to[i] * fire_to[j]
        for i in range(_DEGREE + 1)
        for j in range(_DEGREE_IN_FIRE + 1)
        if 0 < i + j <= _DEGREE
    ]
    terms += [other * by for other in named.values() for by in (1, dodge, fire)]
    return np.column_stack(terms)


def _regression(
    traits: np.ndarray, fire_rate: np.ndarray, hits: np.ndarray, minutes: np.ndarray
) -> list[float]:
    """Fit a Poisson regression with minutes as exposure. The first weight is the intercept."""
    from sklearn.linear_model import PoissonRegressor

    model = PoissonRegressor(alpha=_L2_PENALTY, solver="newton-cholesky")
    model.fit(_terms(traits, fire_rate), hits / minutes, sample_weight=minutes)
    return [float(model.intercept_), *model.coef_.tolist()]


def _log_rate(weights: list[float], traits: np.ndarray, fire_rate: np.ndarray) -> np.ndarray:
    return weights[0] + _terms(traits, fire_rate) @ weights[1:]


def _log_fire(outcome: SessionOutcome) -> float:
    return _FIRE_PER_LOGIT * float(logit(np.clip(outcome.difficulty, EASIEST, HARDEST)))


class HitRateSurface(ResponseSurface):
    """Log hits a minute, against a player's traits and the fire setting.

    There are two Poisson regressions, one for generated levels and one for the standard level.
    """

    grid: ClassVar[np.ndarray] = expit(np.linspace(logit(EASIEST), logit(HARDEST), 40))

    generated: list[float]
    standard: list[float]
    for_people: bool = False

    @classmethod
    def fit(
        cls,
        traits: np.ndarray,
        fire_rate: np.ndarray,
        hits: np.ndarray,
        minutes: np.ndarray,
        standard: np.ndarray,
    ) -> Self:
        """Fit both regressions. `standard` marks the sessions that were on the standard level."""
        generated, plain = (
            _regression(traits[rows], fire_rate[rows], hits[rows], minutes[rows])
            for rows in (~standard, standard)
        )
        return cls(generated=generated, standard=plain)

    def hits_a_minute(self, traits: np.ndarray, fire_rate: np.ndarray) -> np.ndarray:
        return np.exp(_log_rate(self.generated, traits, fire_rate))

    def difficulties(self, profiles: np.ndarray) -> np.ndarray:
        """Advise many players, from their profiles alone."""
        return np.array([round(self._difficulty_at_aim(self.curve(one)), 3) for one in profiles])

    @property
    def band(self) -> Band:
        assert GAME.challenge
        low, high = GAME.challenge.band
        return Band(math.log(low), math.log(AIMED_HITS_A_MINUTE), math.log(high))

    def offset_prior(self, profiled: bool) -> OffsetPrior:
        return _PRIOR_FOR_PEOPLE if self.for_people else _PRIOR_FOR_BOTS

    def curve(self, profile: np.ndarray) -> np.ndarray:
        fire = np.exp(_FIRE_PER_LOGIT * logit(self.grid))
        return _log_rate(self.generated, np.tile(profile, (len(fire), 1)), fire)

    def expected(self, profile: np.ndarray, history: Sequence[SessionOutcome]) -> np.ndarray:
        """Treat pacing as so much more fire, and the standard level with other fire as a generated one."""
        fire = np.array([_log_fire(one) + math.log(one.pace) for one in history])
        generated = np.interp(expit(fire / _FIRE_PER_LOGIT), self.grid, self.curve(profile))
        standard = _log_rate(self.standard, profile[None], np.ones(1))
        return np.where([one.plain for one in history], standard, generated)

    def log_likelihood(self, outcome: SessionOutcome, values: np.ndarray) -> np.ndarray:
        """Hits are Poisson, and the values are log hits a minute."""
        if outcome.value is None:
            return np.zeros_like(values)
        return outcome.minutes * (outcome.value * values - np.exp(values))

    def stair_step(self, last: SessionOutcome) -> float:
        rate = (last.value or 0) + _CONTINUITY_CORRECTION / last.minutes
        log_fire = _log_fire(last) + _STAIR_GAIN * math.log(AIMED_HITS_A_MINUTE / rate)
        return round(float(expit(log_fire / _FIRE_PER_LOGIT).clip(EASIEST, HARDEST)), 3)
