"""Calibrating credible intervals on simulated sessions: for one session, and for many of one player.

`truth` has each session's true quantiles, as sessions × traits.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import betainc, ndtri

from readers.posterior.beliefs import BetaBeliefs

# Coverage is averaged over these levels around 90%, since their mean is steadier than any one.
_LEVELS = np.linspace(0.84, 0.96, 7)
_BISECTIONS = (
    12  # finds a setting to 1 part in 4,096 of its range, far finer than its sampling error
)
# A truth that is further out than these posterior quantiles counts as at them, so that no one session decides.
_OUTERMOST_RANKS = (0.005, 0.995)
_TINY = 1e-9  # in place of a zero divisor, for a trait that a player never showed


def _ranks(beliefs: BetaBeliefs, truth: np.ndarray) -> np.ndarray:
    """The posterior's distribution function at the truth. It is uniform if the posterior is calibrated."""
    return betainc(beliefs.alpha, beliefs.beta, truth)


def coverage(beliefs: BetaBeliefs, truth: np.ndarray) -> np.ndarray:
    """For each trait, about how often the 90% interval holds the truth, among the sessions that show the trait."""
    least_covering_level = np.abs(2 * _ranks(beliefs, truth) - 1)
    covered = (least_covering_level[..., None] <= _LEVELS).mean(axis=-1)
    total = np.where(beliefs.is_observed, covered, 0.0).sum(axis=0)
    return total / beliefs.is_observed.sum(axis=0).clip(1)


def least_sufficient(
    is_enough: Callable[[np.ndarray | float], np.ndarray], low: float, high: float
) -> np.ndarray:
    """For each trait, the least setting in that range that is enough, by bisection. It is `high` if none is."""
    lows = np.array(low)
    highs = np.array(high)
    for _ in range(_BISECTIONS):
        middle = (lows + highs) / 2
        enough = is_enough(middle)
        lows = np.where(enough, lows, middle)
        highs = np.where(enough, middle, highs)
    return highs


def _mean_squared_z(beliefs: BetaBeliefs, truth: np.ndarray) -> np.ndarray:
    """The mean square of the truth's normal scores. It is about 1 for a calibrated posterior."""
    return (ndtri(_ranks(beliefs, truth).clip(*_OUTERMOST_RANKS)) ** 2).mean(axis=0)


def persistent_share(beliefs: BetaBeliefs, truth: np.ndarray, sessions_each: int) -> np.ndarray:
    """The intraclass correlation of each trait's errors: the share that one player's sessions have in common.

    A player's pooled pseudo-counts are divided by the design effect 1 + (n - 1) × share (Kish, 1965). This finds
    the least share that leaves the pooled posteriors as well calibrated as those of single sessions. Each player has
    `sessions_each` adjacent rows.
    """
    by_player = (-1, sessions_each, truth.shape[1])
    added_alpha = beliefs.alpha.reshape(by_player) - 1
    added_beta = beliefs.beta.reshape(by_player) - 1
    pooled = BetaBeliefs(1 + added_alpha.sum(axis=1), 1 + added_beta.sum(axis=1))
    player_truth = truth[::sessions_each]
    # Sessions that say little count for less than one in n.
    counts = added_alpha + added_beta
    effective_sessions = np.sqrt(counts).sum(axis=1) ** 2 / counts.sum(axis=1).clip(_TINY)
    of_single_sessions = _mean_squared_z(beliefs, truth)

    def is_enough(share: np.ndarray | float) -> np.ndarray:
        design_effect = 1 + (effective_sessions.clip(1) - 1) * share
        discounted = pooled.weighted(1 / design_effect)
        return _mean_squared_z(discounted, player_truth) <= of_single_sessions

    return least_sufficient(is_enough, 0, 1)
