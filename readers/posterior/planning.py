"""Adaptive testing: which level to ask for next, and how much play a wanted precision needs."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.polynomial import Polynomial
from pydantic import BaseModel
from scipy.special import betainc

from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.estimators import Matrix

# A level can tell much about experts and little about novices, so each fifth of a trait's range is kept apart.
_EDGES = np.linspace(0, 1, 6)
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2

_TREND_DEGREE = 3  # a cubic can flatten at both ends, as a shrunken estimate does
_SCATTER_DEGREE = 2  # a parabola can peak in the middle, as the scatter of a proportion does
# A parabola can also dip below zero, so no part of the range is given less than this share of the mean scatter.
_LEAST_SCATTER_SHARE = 0.25
_TINY = 1e-9  # in place of a zero divisor

_Z_90 = 1.645  # half the width of a 90% interval, in standard deviations
_MOST_PLAYS = 1000  # a precision that would take more is out of reach
_PLAY_COUNTS = np.unique(np.geomspace(1, _MOST_PLAYS, 80).round().astype(int))  # about 9% apart


def _pseudo_counts(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The Fisher information of an estimate in each fifth of the range, as a number of Bernoulli trials.

    The information is the squared slope of the estimate's mean on the truth, over the estimate's variance.
    """
    trend = Polynomial.fit(truth, estimate, _TREND_DEGREE)
    slope = np.maximum(np.diff(trend(_EDGES)) / np.diff(_EDGES), 0)
    squares = (estimate - trend(truth)) ** 2
    scatter = Polynomial.fit(truth, squares, _SCATTER_DEGREE)(_MIDDLES)
    scatter = np.maximum(scatter, _LEAST_SCATTER_SHARE * squares.mean())
    information = slope**2 / (scatter + _TINY)
    return information * _MIDDLES * (1 - _MIDDLES)


class LevelInformation(BaseModel):
    """What one play of a level tells about each trait, as it was measured in training."""

    seconds: float
    evidence: Matrix  # the pseudo-counts that it adds, for each trait and each fifth of its range

    @classmethod
    def of(cls, beliefs: BetaBeliefs, truth: np.ndarray, seconds: float) -> Self:
        by_trait = zip(beliefs.mean.T, truth.T, strict=True)
        counts = [_pseudo_counts(estimate, actual).tolist() for estimate, actual in by_trait]
        return cls(seconds=seconds, evidence=counts)

    def expected_sd(
        self, beliefs: BetaBeliefs, plays: int = 1, persistent_share: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Each trait's posterior standard deviation after more plays, averaged over where the trait may lie.

        `persistent_share` is the share of each trait's error that every play repeats.
        """
        alpha = beliefs.alpha[..., None]
        beta = beliefs.beta[..., None]
        probability_of_fifth = np.diff(betainc(alpha, beta, _EDGES), axis=-1)
        counts_a_play = np.array(self.evidence)
        counts_so_far = alpha + beta - 2
        share = np.reshape(persistent_share, (-1, 1))

        # n plays give the counts of n / (1 + (n - 1) × share) plays. Solving for n gives what is known already.
        headroom = np.maximum(counts_a_play - counts_so_far * share, _TINY)
        all_plays = plays + counts_so_far * (1 - share) / headroom
        all_counts = counts_a_play * all_plays / (1 + (all_plays - 1) * share)
        added = np.maximum(all_counts - counts_so_far, 0)
        after = BetaBeliefs(alpha + added * _MIDDLES, beta + added * (1 - _MIDDLES))
        return (probability_of_fifth * np.sqrt(after.variance)).sum(axis=-1)


def best_next(levels: Mapping[str, LevelInformation], beliefs: BetaBeliefs) -> list[str]:
    """For each player, the level that is expected to leave the least mean standard deviation over the traits."""
    names = list(levels)
    mean_sds = np.array([level.expected_sd(beliefs).mean(axis=-1) for level in levels.values()])
    return [names[best] for best in mean_sds.argmin(axis=0)]


def seconds_needed(
    levels: Sequence[LevelInformation],
    beliefs: BetaBeliefs,
    margin: float,
    persistent_share: np.ndarray,
) -> list[float | None]:
    """For each trait of one player, the least further play for a 90% interval of ± `margin`.

    It is None where `_MOST_PLAYS` of any level would not do.
    """
    needed = np.where(_Z_90 * np.sqrt(beliefs.variance[0]) <= margin, 0.0, np.inf)
    for level in levels:
        for plays in _PLAY_COUNTS:
            is_enough = _Z_90 * level.expected_sd(beliefs, plays, persistent_share)[0] <= margin
            needed = np.where(is_enough, np.minimum(needed, plays * level.seconds), needed)
    return [float(seconds) if np.isfinite(seconds) else None for seconds in needed]


def best_margins(
    levels: Sequence[LevelInformation], beliefs: BetaBeliefs, persistent_share: np.ndarray
) -> list[float]:
    """For each trait of one player, the ± of the 90% interval after `_MOST_PLAYS` of the best level."""
    sds = [level.expected_sd(beliefs, _MOST_PLAYS, persistent_share)[0] for level in levels]
    return (_Z_90 * np.min(sds, axis=0)).tolist()
