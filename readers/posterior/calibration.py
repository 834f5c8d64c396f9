"""Setting the posterior's intervals on sessions whose truth is known: for one session, and for many of one player."""

from collections.abc import Callable

import numpy as np
from scipy.special import betainc, ndtri

from readers.posterior.beliefs import BetaBeliefs

_LEVELS = np.linspace(0.84, 0.96, 7)  # around 90%, since their mean is steadier than any one


def coverage(beliefs: BetaBeliefs, truth: np.ndarray) -> np.ndarray:
    """For each trait, about how often the 90% interval holds the truth where the trait was observed."""
    observed = beliefs.alpha + beliefs.beta > 2
    held = np.abs(2 * betainc(beliefs.alpha, beliefs.beta, truth) - 1)[..., None] <= _LEVELS
    return (held.mean(axis=-1) * observed).sum(axis=0) / observed.sum(axis=0).clip(1)


def least(
    is_enough: Callable[[np.ndarray | float], np.ndarray], low: float, high: float
) -> np.ndarray:
    """For each trait, the least setting in that range that is enough, by bisection."""
    lows, highs = np.array(low), np.array(high)
    for _ in range(12):
        enough = is_enough(middle := (lows + highs) / 2)
        lows, highs = np.where(enough, lows, middle), np.where(enough, middle, highs)
    return highs


def _misses(beliefs: BetaBeliefs, truth: np.ndarray) -> np.ndarray:
    """The mean square of how far the truth lies, in standard normal units."""
    return (ndtri(betainc(beliefs.alpha, beliefs.beta, truth).clip(0.005, 0.995)) ** 2).mean(axis=0)


def persistent_share(beliefs: BetaBeliefs, truth: np.ndarray, repeats: int) -> np.ndarray:
    """The share of each trait's error that a player's sessions have in common.

    It is the least that leaves the sum of `repeats` adjacent sessions no further out than one alone.
    """
    alpha, beta = (
        one.reshape(-1, repeats, truth.shape[1]) - 1 for one in (beliefs.alpha, beliefs.beta)
    )
    whole = BetaBeliefs(1 + alpha.sum(axis=1), 1 + beta.sum(axis=1))
    count = np.sqrt(alpha + beta).sum(axis=1) ** 2 / (alpha + beta).sum(axis=1).clip(1e-9)
    alone = _misses(beliefs, truth)
    return least(
        lambda share: (
            _misses(whole.weighted(1 / (1 + (count.clip(1) - 1) * share)), truth[::repeats])
            <= alone
        ),
        0,
        1,
    )
