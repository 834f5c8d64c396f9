"""Which level to ask for next, and how much play a wanted precision needs."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.polynomial import Polynomial
from pydantic import BaseModel
from scipy.special import betainc

from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.estimators import Matrix

_EDGES = np.linspace(0, 1, 6)
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2
_Z_90 = 1.645
_PLAYS = np.unique(np.geomspace(1, 1000, 80).round().astype(int))


class LevelInformation(BaseModel):
    """What one play of a level tells, as it did in training."""

    seconds: float
    evidence: Matrix  # as a rise in alpha + beta, for each trait and each fifth of its range

    @classmethod
    def of(cls, beliefs: BetaBeliefs, truth: np.ndarray, seconds: float) -> Self:
        """Information is how fast the estimate follows the truth, against how much it scatters."""
        evidence = []
        for estimate, actual in zip(beliefs.mean.T, truth.T, strict=True):
            trend = Polynomial.fit(actual, estimate, 3)
            squares = (estimate - trend(actual)) ** 2
            scatter = np.maximum(Polynomial.fit(actual, squares, 2)(_MIDDLES), squares.mean() / 4)
            rise = np.maximum(np.diff(trend(_EDGES)) / np.diff(_EDGES), 0)
            evidence.append((rise**2 / (scatter + 1e-9) * _MIDDLES * (1 - _MIDDLES)).tolist())
        return cls(seconds=seconds, evidence=evidence)

    def expected_sd(
        self, beliefs: BetaBeliefs, plays: int = 1, persistent: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Each trait's standard deviation after more plays, averaged over where it may lie.

        `persistent` is the share of each trait's error that every play repeats.
        """
        alpha, beta = beliefs.alpha[..., None], beliefs.beta[..., None]
        chance = np.diff(betainc(alpha, beta, _EDGES), axis=-1)
        each, share, known = (
            np.array(self.evidence),
            np.reshape(persistent, (-1, 1)),
            alpha + beta - 2,
        )
        # What is known already is worth so many plays, and n plays are worth n / (1 + (n - 1) share) of one.
        total = plays + known * (1 - share) / np.maximum(each - known * share, 1e-9)
        added = np.maximum(each * total / (1 + (total - 1) * share) - known, 0)
        after = BetaBeliefs(alpha + added * _MIDDLES, beta + added * (1 - _MIDDLES))
        return (chance * np.sqrt(after.variance)).sum(axis=-1)


def best_next(yields: Mapping[str, LevelInformation], beliefs: BetaBeliefs) -> list[str]:
    """For each player, the level expected to leave the narrowest profile."""
    widths = np.array([one.expected_sd(beliefs).mean(axis=-1) for one in yields.values()])
    return [list(yields)[best] for best in widths.argmin(axis=0)]


def seconds_needed(
    yields: Sequence[LevelInformation], beliefs: BetaBeliefs, margin: float, persistent: np.ndarray
) -> list[float | None]:
    """For each trait of one player, the least further play for a 90% interval of ± `margin`.

    None where a thousand plays of any level would not do.
    """
    needed = np.where(_Z_90 * np.sqrt(beliefs.variance[0]) <= margin, 0.0, np.inf)
    for one in yields:
        for count in _PLAYS:
            enough = _Z_90 * one.expected_sd(beliefs, count, persistent)[0] <= margin
            needed = np.where(enough, np.minimum(needed, count * one.seconds), needed)
    return [float(seconds) if np.isfinite(seconds) else None for seconds in needed]


def best_margins(
    yields: Sequence[LevelInformation], beliefs: BetaBeliefs, persistent: np.ndarray
) -> list[float]:
    """For each trait of one player, the ± of the 90% interval after a thousand plays of the best level."""
    return (
        _Z_90
        * np.min([one.expected_sd(beliefs, _PLAYS[-1], persistent)[0] for one in yields], axis=0)
    ).tolist()
