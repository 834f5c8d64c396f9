"""The rate at which a player would take an option if they met the offers that everyone met."""

import numpy as np
from scipy.special import expit, ndtri

from readers.choices.offers import Offers

_POINTS = (np.arange(25) + 0.5) / 25  # the quantiles that stand for all the offers of an option


def _quantiles(
    values: np.ndarray, weights: np.ndarray, group: np.ndarray, groups: int
) -> np.ndarray:
    """Groups × points. NaN for a group with no values."""
    order, totals = np.lexsort((values, group)), np.bincount(group, weights, groups)
    marks = (np.cumsum(totals) - totals)[:, None] + totals[:, None] * _POINTS
    found = np.searchsorted(np.cumsum(weights[order]), marks).clip(max=len(values) - 1)
    return np.where(totals[:, None] > 0, values[order][found], np.nan)


class UsualOffers:
    """Each option's log odds for a typical player, over its offers and over session effects.

    Those that follow a taking of the same option are kept apart. A player who takes it more often meets
    more of them, so a habit of repeating magnifies a random intercept.
    """

    def __init__(
        self, offers: Offers, utility: np.ndarray, session_sd: np.ndarray, crowding: np.ndarray
    ) -> None:
        options, weight = len(session_sd), offers.stands_for
        p, again = offers.probabilities(utility), offers.rows["previous"].to_numpy()
        others = np.add.reduceat(p * weight, offers.starts)[offers.decision] - p * weight
        odds = _quantiles(
            np.log(p / others.clip(1e-12)), weight, 2 * offers.option + again, 2 * options
        )
        varied = odds[:, :, None] + np.repeat(session_sd, 2)[:, None, None] * ndtri(_POINTS)
        odds = np.sort(varied.reshape(len(odds), -1)).reshape(varied.shape).mean(axis=2)
        self._afresh, self._again = odds[::2] - crowding[:, None], odds[1::2] - crowding[:, None]
        followed, taken = (
            np.bincount(offers.option, n, options) for n in (again * weight, offers.taken)
        )
        self._feedback = (followed / taken.clip(1)).clip(max=1)

    def rate(self, option: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        afresh, again = (
            sum(expit(point[option] + intercept) for point in odds.T) / len(_POINTS)
            for odds in (self._afresh, self._again)
        )
        return afresh / (1 - self._feedback[option] * np.nan_to_num(again - afresh))
