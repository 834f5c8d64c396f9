"""How much a record of some length says of each trait, from which `study_plans` works out the people needed.

If players' traits have the covariance Σ, and their posteriors have the mean covariance C, one player gives a regression
of the traits the Fisher information I = Σ⁻¹ (Σ - C) Σ⁻¹. A trait's *reliability* here is Σₖₖ / (I⁻¹)ₖₖ, which is 1 if
the traits are known exactly. It falls if a trait is hard to read, and also if it is hard to tell from another.
"""

from collections.abc import Sequence

import numpy as np

from readers.planning.subjects import SimulatedSubjects
from readers.population.players import player_posterior

_BOOTSTRAPS = 400
_INTERVAL_ENDS = (0.025, 0.975)
_LEAST_INFORMATION = (
    1e-4  # as a share of all that there is to know. Sampling noise can make it negative.
)


def posterior_covariances(
    subjects: SimulatedSubjects, trials: int, seeds: Sequence[int]
) -> list[np.ndarray]:
    """Of one simulated player for each seed, who makes that many decisions."""
    records = (subjects.record([trials], np.random.default_rng(seed)) for seed in seeds)
    return [
        player_posterior(subjects.model, subjects.population, record).sample.moments.covariance
        for record in records
    ]


def _reliabilities(between: np.ndarray, uncertainty: np.ndarray) -> np.ndarray:
    root = np.linalg.cholesky(between)
    whitened = np.linalg.solve(root, np.linalg.solve(root, uncertainty).T)
    unexplained, axes = np.linalg.eigh(whitened)
    explained = np.maximum(1 - unexplained, _LEAST_INFORMATION)
    slope_variances = ((root @ axes) ** 2 / explained).sum(axis=1)
    return np.diag(between) / slope_variances


def record_worth(
    between: np.ndarray, covariances: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The columns of `planned_records`, with an entry for each trait. `covariances` has one for each player."""
    uncertainty = covariances.mean(axis=0)
    resampled = rng.choice(covariances, (_BOOTSTRAPS, len(covariances))).mean(axis=1)
    lo, hi = np.quantile(
        [_reliabilities(between, one) for one in resampled], _INTERVAL_ENDS, axis=0
    )
    return {
        "recovery": np.sqrt(np.maximum(1 - np.diag(uncertainty) / np.diag(between), 0)),
        "reliability": _reliabilities(between, uncertainty),
        "reliability_lo": lo,
        "reliability_hi": hi,
    }
