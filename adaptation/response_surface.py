"""Choosing a player's next difficulty, from a response surface and their offset from it."""

import functools
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import BaseModel

from adaptation.offset import OffsetPrior, PlayedSession, offset_posterior
from adaptation.outcomes import SessionOutcome

# Only the latest sessions count, which bounds the time of a call. Earlier ones would add almost nothing.
_REMEMBERED_SESSIONS = 20


class Band(NamedTuple):
    """The outcomes that are neither too easy nor too hard, on the response surface's scale."""

    low: float
    aim: float
    high: float


class DifficultyAdvice(NamedTuple):
    difficulty: float
    offset: float  # the posterior mean, at the difficulty that the profile alone calls for
    sd: float  # the offset's posterior standard deviation
    reachable: bool  # whether the player is expected inside the band at that difficulty


class ResponseSurface(BaseModel):
    """A regression of how hard a session turns out, on its difficulty and the player's profile.

    A profile holds each trait as a quantile of its prior. Each subclass chooses a scale that suits
    its game, on which a harder session has a higher value.
    """

    grid: ClassVar[np.ndarray]  # the difficulties that it covers

    @property
    def band(self) -> Band:
        raise NotImplementedError

    def offset_prior(self, profiled: bool) -> OffsetPrior:
        """Say how far a player may lie from the surface. Without a profile, that is further."""
        raise NotImplementedError

    def curve(self, profile: np.ndarray) -> np.ndarray:
        """Predict the outcome at each difficulty of the grid."""
        raise NotImplementedError

    def expected(self, profile: np.ndarray, history: Sequence[SessionOutcome]) -> np.ndarray:
        """Predict the outcome of each session that was played."""
        return np.interp([one.difficulty for one in history], self.grid, self.curve(profile))

    def log_likelihood(self, outcome: SessionOutcome, values: np.ndarray) -> np.ndarray:
        """Give the outcome's log-likelihood, up to a constant, at each of some true values on the surface's scale."""
        raise NotImplementedError

    def stair_step(self, last: SessionOutcome) -> float:
        """Give the next difficulty of the staircase, a control that uses only the last outcome."""
        raise NotImplementedError

    def _difficulty_at_aim(self, curve: np.ndarray) -> float:
        """Find the lowest difficulty at which the curve reaches the aim, or else the nearest."""
        return float(np.interp(self.band.aim, np.maximum.accumulate(curve), self.grid))

    def advise(
        self, profile: np.ndarray, history: Sequence[SessionOutcome] = (), profiled: bool = True
    ) -> DifficultyAdvice:
        """Choose the difficulty at which the surface and the player's offset together give the aim.

        Args:
            profile: The player's traits, as quantiles.
            history: The outcomes of their sessions, in the order played.
            profiled: False if nothing is known of their traits, and `profile` is only the medians.
        """
        curve, prior = self.curve(profile), self.offset_prior(profiled)
        by_profile = self._difficulty_at_aim(curve)
        recent = history[-_REMEMBERED_SESSIONS:]
        played = [
            PlayedSession(
                one.difficulty - by_profile, predicted, functools.partial(self.log_likelihood, one)
            )
            for one, predicted in zip(recent, self.expected(profile, recent), strict=True)
        ]
        offset = offset_posterior(prior, played)
        own_curve = curve + offset.intercept + offset.slope * (self.grid - by_profile)
        difficulty, band = self._difficulty_at_aim(own_curve), self.band
        return DifficultyAdvice(
            difficulty=round(difficulty, 3),
            offset=float(offset.intercept),
            sd=float(np.sqrt(offset.intercept_variance)),
            reachable=bool(band.low <= np.interp(difficulty, self.grid, own_curve) <= band.high),
        )
