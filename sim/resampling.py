"""Admission's statistics on bootstrap resamples, which show how sure each verdict is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import stats

DRAWS = 200
_SEPARATE_AUC = 0.7


def _rho(level: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Spearman's rho for each of draws × sessions. NaN is an undefined value, and an undefined result."""
    x, y = (stats.rankdata(one, axis=1) for one in _with_gaps_last(level, values))
    known = ~np.isnan(values)
    x, y = ((one - (known.sum(axis=1, keepdims=True) + 1) / 2) * known for one in (x, y))
    return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))


def _with_gaps_last(level: np.ndarray, values: np.ndarray) -> Iterator[np.ndarray]:
    return (np.where(np.isnan(values), np.inf, one) for one in (level, values))


def _ordered_pairs(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mann and Whitney's U for each draw, the number of pairs, and the standard deviation of U by chance."""
    known = ~np.isnan(pooled := np.hstack([low, high]))
    n, n_high = known.sum(axis=1), known[:, low.shape[1] :].sum(axis=1)
    ranks = (stats.rankdata(np.where(known, pooled, np.inf), axis=1) - (n[:, None] + 1) / 2) * known
    pairs = n_high * (n - n_high)
    sd = np.sqrt(pairs * (ranks**2).sum(axis=1) / (n * (n - 1)))
    return ranks[:, low.shape[1] :].sum(axis=1) + pairs / 2, pairs, sd


def _steps(values: np.ndarray) -> dict[str, np.ndarray]:
    """`level_steps`, from draws × levels × sessions of a signature that should rise."""
    draws, levels, _ = values.shape
    (u, pairs), reversed_p = np.zeros((2, levels, levels, draws)), []
    for low, high in zip(*np.triu_indices(levels, 1), strict=True):
        u[low, high], pairs[low, high], sd = _ordered_pairs(values[:, low], values[:, high])
        if high == low + 1:
            reversed_p.append(
                np.nan_to_num(
                    stats.norm.sf((pairs[low, high] / 2 - u[low, high] - 0.5) / sd), nan=1
                )
            )
    start, groups = np.zeros(draws, int), np.ones(draws, int)
    for high in np.arange(1, levels):
        members = np.arange(levels)[:, None] >= start
        apart = (u[:, high] * members).sum(axis=0) / (pairs[:, high] * members).sum(
            axis=0
        ) >= _SEPARATE_AUC
        start, groups = np.where(apart, high, start), groups + apart
    return {
        "reversal_p": np.minimum(np.min(reversed_p, axis=0) * len(reversed_p), 1),
        "effective_levels": groups,
    }


def statistics(
    sweeps: dict[str, np.ndarray], directions: dict[str, int]
) -> Iterator[dict[str, Any]]:
    """The columns of `admission_resamples` for each trait that has a signature.

    Args:
        sweeps: For each swept trait, signatures × draws × levels × sessions.
        directions: The stated direction of each of those signatures, by its trait.
    """
    with np.errstate(all="ignore"):
        rho = {}
        for swept, signatures in sweeps.items():
            draws, levels, each = signatures.shape[1:]
            for trait, values in zip(directions, signatures, strict=True):
                rho[swept, trait] = _rho(
                    np.repeat(np.arange(levels), each), values.reshape(draws, -1)
                )
        for place, (trait, direction) in enumerate(directions.items()):
            if trait in sweeps:
                rivals = [np.abs(one) for pair, one in rho.items() if pair.count(trait) == 1]
                columns = {"trait": trait, "draw": np.arange(draws), "rho": rho[trait, trait]}
                columns["rival_rho"] = np.fmax.reduce([np.zeros(draws), *rivals])
                yield columns | _steps(direction * sweeps[trait][place])


def resampled(signatures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From signatures × levels × sessions, the same with draws second. Sessions are drawn within their level."""
    _, levels, each = signatures.shape
    return signatures[:, np.arange(levels)[:, None], rng.integers(each, size=(DRAWS, levels, each))]
