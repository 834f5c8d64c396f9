"""The admission test's statistics on bootstrap resamples, which show how sure each verdict is.

This is the nonparametric bootstrap (Efron, 1979), stratified by the level of the sweep. The
statistics are those of the view `admission`, computed for all resamples at once. Throughout, NaN
marks a value that is undefined: it is left out, and a statistic that is undefined is NaN too.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import stats

DRAWS = (
    200  # They put the share that agrees with a verdict within about 0.035 (one standard error).
)
_SEPARATE_AUC = 0.7  # Two levels differ from this AUC up, as in the view `level_steps`.
_CONTINUITY_CORRECTION = 0.5


class _MannWhitney(NamedTuple):
    """Mann and Whitney's (1947) comparison of two levels. Each field has a value for each draw."""

    u: np.ndarray  # the pairs of sessions in which the higher level's is greater, with ties as half
    pairs: np.ndarray
    null_sd: (
        np.ndarray
    )  # the standard deviation of U if the levels do not differ, allowing for ties

    @property
    def p_reversed(self) -> np.ndarray:
        """The one-sided p-value for a fall, by the normal approximation. It is 1 if undefined."""
        z = (self.pairs / 2 - self.u - _CONTINUITY_CORRECTION) / self.null_sd
        return np.nan_to_num(stats.norm.sf(z), nan=1)


def _centred_ranks(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Rank the known values of each row, less their mean rank. The others become 0."""
    ranks = stats.rankdata(np.where(known, values, np.inf), axis=1)
    mean_rank = (known.sum(axis=1, keepdims=True) + 1) / 2
    return (ranks - mean_rank) * known


def _spearman(values: np.ndarray) -> np.ndarray:
    """Correlate level with value in each draw, from draws × levels × sessions."""
    draws, levels, per_level = values.shape
    flat = values.reshape(draws, -1)
    known = ~np.isnan(flat)
    x = _centred_ranks(np.repeat(np.arange(levels), per_level), known)
    y = _centred_ranks(flat, known)
    return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))


def _mann_whitney(low: np.ndarray, high: np.ndarray) -> _MannWhitney:
    """Compare two levels, each given as draws × sessions."""
    pooled = np.hstack([low, high])
    known = ~np.isnan(pooled)
    ranks = _centred_ranks(pooled, known)
    of_high = slice(low.shape[1], None)
    n, n_high = known.sum(axis=1), known[:, of_high].sum(axis=1)
    pairs = n_high * (n - n_high)
    return _MannWhitney(
        u=ranks[:, of_high].sum(axis=1) + pairs / 2,
        pairs=pairs,
        null_sd=np.sqrt(pairs * (ranks**2).sum(axis=1) / (n * (n - 1))),
    )


def _level_steps(values: np.ndarray) -> dict[str, np.ndarray]:
    """Compute `level_steps`, from draws × levels × sessions of a signature that should rise."""
    draws, levels, _ = values.shape
    compared = {
        (low, high): _mann_whitney(values[:, low], values[:, high])
        for low, high in itertools.combinations(range(levels), 2)
    }

    # Holm's smallest adjusted p-value is the smallest raw one times the number of tests.
    p_values = [compared[adjacent].p_reversed for adjacent in itertools.pairwise(range(levels))]
    reversal_p = np.minimum(np.min(p_values, axis=0) * len(p_values), 1)

    # From the lowest up, a level joins the group before it unless it differs from that whole group.
    group_start, groups = np.zeros(draws, int), np.ones(draws, int)
    for high in range(1, levels):
        u, pairs = np.zeros(draws), np.zeros(draws)
        for low in range(high):
            is_in_group = low >= group_start
            u += np.where(is_in_group, compared[low, high].u, 0)
            pairs += np.where(is_in_group, compared[low, high].pairs, 0)
        starts_group = u / pairs >= _SEPARATE_AUC
        group_start = np.where(starts_group, high, group_start)
        groups += starts_group
    return {"reversal_p": reversal_p, "effective_levels": groups}


def statistics(
    sweeps: Mapping[str, np.ndarray], directions: Mapping[str, int]
) -> Iterator[dict[str, np.ndarray | str]]:
    """Yield the columns of `admission_resamples` for each swept trait that has a signature.

    A trait's rivals are the correlations that would confuse it with another: of its sweep with
    another trait's signature, and of another trait's sweep with its signature.

    Args:
        sweeps: For each swept trait, the values as signatures × draws × levels × sessions.
        directions: The stated direction of each of those signatures, by the trait that owns it.
    """
    with np.errstate(all="ignore"):
        rho = {
            (swept, owner): _spearman(values)
            for swept, signatures in sweeps.items()
            for owner, values in zip(directions, signatures, strict=True)
        }
        for place, (trait, direction) in enumerate(directions.items()):
            if trait not in sweeps:
                continue
            own = rho[trait, trait]
            rivals = [
                np.abs(one)
                for (swept, owner), one in rho.items()
                if swept != owner and trait in (swept, owner)
            ]
            yield {
                "trait": trait,
                "draw": np.arange(len(own)),
                "rho": own,
                "rival_rho": np.fmax.reduce([np.zeros(len(own)), *rivals]),
                **_level_steps(direction * sweeps[trait][place]),
            }


def resampled(signatures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw sessions with replacement within each level.

    It takes signatures × levels × sessions, and returns signatures × draws × levels × sessions.
    """
    _, levels, per_level = signatures.shape
    drawn = rng.integers(per_level, size=(DRAWS, levels, per_level))
    return signatures[:, np.arange(levels)[:, None], drawn]
