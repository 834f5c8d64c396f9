"""The hierarchical model of the levels, which shrinks each one's estimates toward what is usual for levels like it.

Difficulties are Gaussian about a trend, in the order in which levels are met and in who is given them. Designers
put hard levels late, and adaptive games give them to strong players. A prior that denied this would shrink the
whole scale, and conclude that players get worse with practice.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

_LEVELS_FOR_EACH_KNOT = 10
_FEWEST_KNOTS, _MOST_KNOTS = 2, 8
_TREND_SD = 2.0  # of the prior on each of the trend's coefficients, in logits
# The inverse-gamma prior on a variance counts as this many levels that lie at its starting value.
_PRIOR_LEVELS = 1.0
DIFFICULTY_VARIANCE_AT_START = 1.0
_DISCRIMINATION_VARIANCE_AT_START = 0.1**2
_VARIANCE_UPDATES = 30
_LEAST_DISCRIMINATION = 0.05  # a level is never taken to favour weaker players
_CHANCE_SDS = (
    4  # of the chi-squared distribution, within which levels are taken to have like players
)
_TINY = 1e-9  # keeps a divisor from rounding to zero


class LevelEvidence(NamedTuple):
    """A Gaussian likelihood for one parameter of each level, in natural form."""

    precision: np.ndarray
    weighted_value: np.ndarray


class Shrunken(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray
    prior_variance: float  # estimated anew


def shrink(
    evidence: LevelEvidence,
    prior_mean: np.ndarray | float,
    prior_variance: float,
    at_start: float,
    known_variance: np.ndarray | float = 0,
) -> Shrunken:
    """The posterior under a Gaussian prior, and MacKay's (1992) update of `prior_variance`.

    The prior's whole variance is that plus `known_variance`, which is not estimated.
    """
    share = prior_variance / (prior_variance + known_variance)
    variance = 1 / (evidence.precision + share / prior_variance)
    deviation = variance * (evidence.weighted_value - evidence.precision * prior_mean)
    squares = np.sum((share * deviation) ** 2) + _PRIOR_LEVELS * at_start
    well_determined = np.sum(share * evidence.precision * variance) + _PRIOR_LEVELS
    return Shrunken(prior_mean + deviation, variance, squares / well_determined)


def discriminations(evidence: LevelEvidence) -> np.ndarray:
    """They are shrunk toward their own mean, and then scaled to a mean of 1, which fixes the unit of skill."""
    variance = _DISCRIMINATION_VARIANCE_AT_START
    weight_of_one = 1 / variance  # the prior on their mean
    for _ in range(_VARIANCE_UPDATES):
        kept = 1 / (1 + variance * evidence.precision)
        total = kept @ evidence.weighted_value + weight_of_one
        mean = total / (kept @ evidence.precision + weight_of_one)
        values, _, variance = shrink(evidence, mean, variance, _DISCRIMINATION_VARIANCE_AT_START)
    values = np.maximum(values, _LEAST_DISCRIMINATION)
    return values / values.mean()


def selected_ability(means: np.ndarray, variance: float, players: np.ndarray) -> np.ndarray:
    """How much abler than usual each level's players are, beyond what a random sample of players would be.

    These are the means, shrunk by a one-way analysis of variance. `variance` is that of all abilities.
    """
    deviations = means - np.average(means, weights=players)
    played = np.count_nonzero(players)
    by_chance = variance * (played + _CHANCE_SDS * np.sqrt(2 * played)) / players.sum()
    between = max(np.average(deviations**2, weights=players) - by_chance, 0)
    return deviations * between * players / (between * players + variance + _TINY)


def shared_variance(
    directions: np.ndarray, covariance: np.ndarray, own_variance: np.ndarray
) -> np.ndarray:
    """Each level's variance from the shared directions, which have that `covariance`.

    Independent errors in the levels would by themselves leave those directions somewhat uncertain. That much is in
    `own_variance` already, so it is taken off.
    """
    own_precision = directions.T @ (directions / own_variance[:, None])
    further = covariance - np.linalg.pinv(own_precision, hermitian=True)
    return np.maximum(np.einsum("ij,ij->i", directions @ further, directions), 0)


class DifficultyTrend:
    """The difficulties' prior mean: piecewise linear in the levels' order, and linear in some covariates."""

    def __init__(
        self, position: np.ndarray, covariates: np.ndarray, misplacement: np.ndarray
    ) -> None:
        """`misplacement` is the variance that each level has because its place on the trend is uncertain."""
        self.misplacement = misplacement
        knots = np.clip(len(position) // _LEVELS_FOR_EACH_KNOT, _FEWEST_KNOTS, _MOST_KNOTS)
        place = (knots - 1) * (rankdata(position) - 0.5) / len(position)
        hats = np.maximum(1 - np.abs(place[:, None] - np.arange(knots)), 0)
        self.basis = np.column_stack([hats, covariates - covariates.mean(axis=0)])

    def _precision_of_coefficients(self, weights: np.ndarray) -> np.ndarray:
        prior = np.eye(self.basis.shape[1]) / _TREND_SD**2
        return self.basis.T @ (weights[:, None] * self.basis) + prior

    def difficulties(self, evidence: LevelEvidence, prior_variance: float) -> Shrunken:
        """A random-effects meta-regression of the levels' evidence on the trend."""
        kept = 1 / (1 + (prior_variance + self.misplacement) * evidence.precision)
        coefficients = np.linalg.solve(
            self._precision_of_coefficients(kept * evidence.precision),
            self.basis.T @ (kept * evidence.weighted_value),
        )
        trend = self.basis @ coefficients
        return shrink(
            evidence, trend, prior_variance, DIFFICULTY_VARIANCE_AT_START, self.misplacement
        )

    def prior_precision_times(self, columns: np.ndarray, prior_variance: float) -> np.ndarray:
        """Multiply by the precision matrix of the difficulties' prior, by Woodbury's identity."""
        weights = 1 / (prior_variance + self.misplacement)
        coefficients = np.linalg.solve(
            self._precision_of_coefficients(weights), self.basis.T @ (weights[:, None] * columns)
        )
        return weights[:, None] * (columns - self.basis @ coefficients)
