"""Whether the trial sessions of a game that no seed fixes have changed by more than chance."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

Measures: TypeAlias = Sequence[Mapping[str, float | None]]  # of each trial session

_FAMILYWISE_ALPHA = 1e-3  # the probability that one load takes an unchanged game for a new version
_FEWEST_PAIRS = 10  # With fewer, the tests' approximations are poor.


def _p_values(changes: np.ndarray, inputs: np.ndarray) -> Iterator[float]:
    """Test for a shift in a measure (Wilcoxon's signed ranks), and for one that depends on a trait (Spearman)."""
    from scipy import stats

    if len(changes) < _FEWEST_PAIRS or not changes.any():
        return
    yield stats.wilcoxon(changes, method="asymptotic").pvalue
    for column in inputs.T:
        if np.ptp(changes) and np.ptp(column):
            yield stats.spearmanr(column, changes).pvalue


def has_drifted(before: Measures, after: Measures, inputs: np.ndarray) -> bool:
    """Test every measure for a change, with Bonferroni's correction.

    The trials are paired, and `inputs` has a row of traits for each pair.
    """
    p_values: list[float] = []
    for name in {name for measures in before for name in measures}:
        old, new = (np.array([one.get(name) for one in side], float) for side in (before, after))
        if np.isnan(new).all() and not np.isnan(old).any():
            return True
        changes = new - old
        shown = ~np.isnan(changes)
        p_values += _p_values(changes[shown], inputs[shown])
    return any(p < _FAMILYWISE_ALPHA / len(p_values) for p in p_values)
