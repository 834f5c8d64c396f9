"""Beta distributions over traits, and how they combine.

They are over a trait's quantile, whose prior is Beta(1, 1). What a session adds to the two parameters is therefore its
evidence, and the evidence of independent sessions adds up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv

from readers.interface import Estimates
from warehouse.games.description import Game
from warehouse.games.priors import Prior

_DRIFT_SD = 0.05  # how far a trait is expected to move between two rounds
_SURPRISE_Z = 2.4
_EVEN_SHARES = (np.arange(100)[:, None] + 0.5) / 100


@dataclass(frozen=True)
class BetaBeliefs:
    """Arrays with one column for each trait."""

    alpha: np.ndarray
    beta: np.ndarray

    @classmethod
    def with_moments(cls, mean: np.ndarray, variance: np.ndarray) -> Self:
        """The nearest Beta with no pole at either end.

        Such a Beta's mean is about a standard deviation from the edge, or more. A mean that is nearer
        gives way, since giving up the variance would claim a certainty that is not there.
        """
        room = np.sqrt(variance).clip(0.002, 0.45)
        mean = mean.clip(room, 1 - room)
        strength = np.maximum(mean * (1 - mean) / variance - 1, 1 / np.minimum(mean, 1 - mean))
        return cls(mean * strength, (1 - mean) * strength)

    @classmethod
    def like(cls, estimates: Estimates, game: Game) -> Self:
        """With about the same intervals. A trait that has none gets the prior."""
        lo, hi = (game.quantiles(np.array(ends, float)) for ends in (estimates.lo, estimates.hi))
        known = ~np.isnan(estimates.value)
        sd = np.where(known, (hi - lo) / 3.29, 0.2).clip(0.005)
        return cls.with_moments(np.where(known, (lo + hi) / 2, 0.5), sd**2).weighted(known)

    @property
    def mean(self) -> np.ndarray:
        return self.alpha / (self.alpha + self.beta)

    @property
    def variance(self) -> np.ndarray:
        return self.mean * (1 - self.mean) / (self.alpha + self.beta + 1)

    def quantile(self, share: float) -> np.ndarray:
        return betaincinv(self.alpha, self.beta, share)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.alpha[rows], self.beta[rows])

    def __add__(self, other: Self) -> Self:
        return type(self)(self.alpha + other.alpha - 1, self.beta + other.beta - 1)

    def weighted(self, weight: np.ndarray | float) -> Self:
        """With that share of its evidence. A weight of 0 gives the prior."""
        return type(self)(1 + (self.alpha - 1) * weight, 1 + (self.beta - 1) * weight)

    def updated(self, latest: Self) -> Self:
        """For a player who may be changing: older evidence fades, at once if it is contradicted."""
        gap = (latest.mean - self.mean) ** 2
        surprised = gap > _SURPRISE_Z**2 * (self.variance + latest.variance + _DRIFT_SD**2)
        widened = self.variance + np.where(surprised, gap, _DRIFT_SD**2)
        return self.weighted(self.variance / widened) + latest

    def estimates(self, priors: Sequence[Prior] = ()) -> Estimates:
        """Means and 90% intervals, in the units of `priors` if given. A trait with no evidence gets none."""
        figures = np.array(
            [self.mean, self.quantile(0.05), self.quantile(0.95), np.sqrt(self.variance)]
        )
        for column, prior in enumerate(priors):
            if prior != Prior():
                values = prior.at(
                    betaincinv(self.alpha[:, column], self.beta[:, column], _EVEN_SHARES)
                )
                figures[..., column] = (
                    values.mean(axis=0),
                    *prior.at(figures[1:3, :, column]),
                    values.std(axis=0),
                )
        return Estimates(*np.where(self.alpha + self.beta > 2, figures, np.nan))
