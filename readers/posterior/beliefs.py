"""Beta posteriors of traits, and how those of several sessions combine.

Each is over a trait's quantile in its prior, so the prior is uniform, which is Beta(1, 1). What a session adds to the
two parameters are its *pseudo-counts*, and the pseudo-counts of independent sessions add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv

from readers.interface import Estimates
from warehouse.games.description import Game
from warehouse.games.priors import Prior

# A mean is kept one standard deviation from 0 and from 1, within these limits. The first bounds the parameters,
# and the second leaves the mean some room on either side of a half.
_LEAST_EDGE_DISTANCE = 0.002
_MOST_EDGE_DISTANCE = 0.45

_SDS_IN_INTERVAL = 3.29  # the width of a normal distribution's central 90%
_LEAST_SD = 0.005  # so that an interval of no width still gives finite parameters
_PLACEHOLDER_SD = 0.2  # any valid value will do, for a trait whose pseudo-counts are then dropped

_DRIFT_SD = 0.05  # how far a trait's quantile is expected to move between two rounds
# A new session this many standard deviations away is taken for a change. By chance, under 2% of sessions are.
_CHANGE_Z = 2.4

# A mean in a trait's own units is found by the midpoint rule, at these levels of the posterior.
_QUADRATURE_LEVELS = (np.arange(100)[:, None] + 0.5) / 100


@dataclass(frozen=True)
class BetaBeliefs:
    """Independent Beta distributions. Both arrays are sessions × traits, or players × traits."""

    alpha: np.ndarray
    beta: np.ndarray

    @classmethod
    def with_moments(cls, mean: np.ndarray, variance: np.ndarray) -> Self:
        """By the method of moments, among the Betas whose density is finite at both ends.

        Such a Beta's mean is about a standard deviation or more from each end. A mean that is nearer is moved,
        since lowering the variance would claim a certainty that is not there.
        """
        edge_distance = np.sqrt(variance).clip(_LEAST_EDGE_DISTANCE, _MOST_EDGE_DISTANCE)
        mean = mean.clip(edge_distance, 1 - edge_distance)
        least_concentration = 1 / np.minimum(mean, 1 - mean)  # makes both parameters at least 1
        concentration = np.maximum(mean * (1 - mean) / variance - 1, least_concentration)
        return cls(mean * concentration, (1 - mean) * concentration)

    @classmethod
    def like(cls, estimates: Estimates, game: Game) -> Self:
        """With about the same 90% intervals as another reader's. A trait with no estimate gets the prior."""
        lo = game.quantiles(np.array(estimates.lo, float))
        hi = game.quantiles(np.array(estimates.hi, float))
        is_known = ~np.isnan(estimates.value)
        mean = np.where(is_known, (lo + hi) / 2, 0.5)
        sd = np.where(is_known, (hi - lo) / _SDS_IN_INTERVAL, _PLACEHOLDER_SD).clip(_LEAST_SD)
        return cls.with_moments(mean, sd**2).weighted(np.where(is_known, 1.0, 0.0))

    @property
    def mean(self) -> np.ndarray:
        return self.alpha / (self.alpha + self.beta)

    @property
    def variance(self) -> np.ndarray:
        return self.mean * (1 - self.mean) / (self.alpha + self.beta + 1)

    @property
    def is_observed(self) -> np.ndarray:
        """Whether there are any pseudo-counts beyond the prior's."""
        return self.alpha + self.beta > 2

    def quantile(self, share: float) -> np.ndarray:
        return betaincinv(self.alpha, self.beta, share)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.alpha[rows], self.beta[rows])

    def __add__(self, other: Self) -> Self:
        """The posterior given both sets of data, if they are independent. The prior is counted once."""
        return type(self)(self.alpha + other.alpha - 1, self.beta + other.beta - 1)

    def weighted(self, weight: np.ndarray | float) -> Self:
        """With the likelihood raised to that power, which scales the pseudo-counts. A weight of 0 gives the prior."""
        return type(self)(1 + (self.alpha - 1) * weight, 1 + (self.beta - 1) * weight)

    def updated(self, latest: Self) -> Self:
        """One step of a filter, for a player who may be changing.

        The older pseudo-counts are discounted to allow for drift, or for the whole gap if `latest` contradicts them.
        """
        squared_gap = (latest.mean - self.mean) ** 2
        gap_variance = self.variance + latest.variance + _DRIFT_SD**2
        has_changed = squared_gap > _CHANGE_Z**2 * gap_variance
        widened = self.variance + np.where(has_changed, squared_gap, _DRIFT_SD**2)
        return self.weighted(self.variance / widened) + latest

    def estimates(self, priors: Sequence[Prior] = ()) -> Estimates:
        """Means and 90% credible intervals, in the units of `priors` if given. An unobserved trait gets NaN."""
        mean = self.mean
        lo = self.quantile(0.05)
        hi = self.quantile(0.95)
        sd = np.sqrt(self.variance)
        for column, prior in enumerate(priors):
            if prior == Prior():  # uniform from 0 to 1, so a quantile is the value itself
                continue
            quantiles = betaincinv(self.alpha[:, column], self.beta[:, column], _QUADRATURE_LEVELS)
            values = prior.at(quantiles)
            mean[:, column] = values.mean(axis=0)
            lo[:, column] = prior.at(lo[:, column])
            hi[:, column] = prior.at(hi[:, column])
            sd[:, column] = values.std(axis=0)
        return Estimates(*np.where(self.is_observed, [mean, lo, hi, sd], np.nan))
