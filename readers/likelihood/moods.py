"""Widening people's intervals when their traits move from one session to the next.

The posterior takes a person as unchanging, so it counts a run of good days as a high trait. Each
session's own posterior is taken as normal in scores, and the variance between a person's sessions beyond
what those explain is estimated as in a meta-analysis (DerSimonian and Laird, 1986).
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats
from scipy.special import ndtri

from warehouse.games.priors import Prior

_Z90, _LEAST_REPEATS = ndtri(0.95), 5


def _in_scores(prior: Prior, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres and variances of 90% intervals, given as rows of their two ends."""
    lo, hi = ndtri(prior.quantile_of(ends).clip(1e-9, 1 - 1e-9)).T
    return (lo + hi) / 2, np.maximum((hi - lo) / (2 * _Z90), 0.01) ** 2


def mood_variance(
    prior: Prior, centre: float, spread: float, sessions: Sequence[np.ndarray], looks: int
) -> float:
    """In scores. It is 0 unless it shows at 5%, shared among `looks` traits.

    Args:
        centre, spread: Of the normal population that the sessions were read under.
        sessions: For each person with several, the ends of each session's interval.
    """
    squares = reach = 0.0
    for ends in sessions:
        mean, variance = _in_scores(prior, ends)
        precision = np.maximum(1 / variance - 1 / spread**2, 1e-6)
        value = (mean - centre) * (1 + 1 / (spread**2 * precision)) * (precision > 0.1)
        squares += precision @ (value - np.average(value, weights=precision)) ** 2
        reach += precision.sum() - precision @ precision / precision.sum()
    repeats = sum(len(ends) - 1 for ends in sessions)
    if repeats < _LEAST_REPEATS or stats.chi2.sf(squares, repeats) > 0.05 / looks:
        return 0.0
    return (squares - repeats) / reach


def widened(
    prior: Prior, spread: float, figures: np.ndarray, lengths: Sequence[Sequence[int]], mood: float
) -> np.ndarray:
    """People × (mean, lo, hi, sd), allowing for that variance between sessions of those lengths."""
    centre, variance = _in_scores(prior, figures[:, 1:3])
    averaged = np.array([np.square(own).sum() / max(sum(own), 1) ** 2 for own in lengths])
    known = (1 - variance / spread**2).clip(0)
    stretch = np.sqrt(
        np.clip(variance + known**2 * mood * averaged, variance, np.maximum(variance, spread**2))
        / variance
    )
    ends = (prior.at_scores(centre + side * _Z90 * stretch * np.sqrt(variance)) for side in (-1, 1))
    return np.column_stack([figures[:, 0], *ends, figures[:, 3] * stretch])
