"""Finding traits that no amount of play could tell apart, such as two that only ever act as their product.

A model has such *parameter redundancy* if its scores, the derivatives of the log-likelihood by each trait, are
linearly dependent wherever they are taken (Catchpole and Morgan, 1997). The population of those traits cannot be
estimated, and a fit would settle on an arbitrary one of the many that explain the choices equally well.
"""

from collections.abc import Sequence

import numpy as np

from readers.sampling.likelihood import Likelihood, PlayerRecord, record_log_likelihoods
from readers.sampling.proposals import sobol_points

_POINTS = 8  # at which the scores are taken
_POINTS_SD = 0.5  # Near the priors' medians, few choices are so certain that their scores vanish.
_STEP = 0.02  # of the central differences. A smaller one would be lost in the likelihood's single precision.
_SESSIONS_PER_TRAIT = 3  # Fewer sessions could be dependent by chance.
# In the scores' matrix of cosines, rounding leaves a redundancy an eigenvalue of about 1e-7. Traits that merely trade
# off, as a learning rate and an inverse temperature do, leave over 1e-3.
_NULL_EIGENVALUE = 1e-5
_LEAST_SHARE = 1e-4  # of a trait's direction that lies in the null space, for it to be involved


def session_scores(model: Likelihood, record: PlayerRecord) -> np.ndarray:
    """Sessions × points × traits. They are per decision, so that no long session outweighs the rest."""
    traits = len(model.priors)
    points = _POINTS_SD * sobol_points(_POINTS, traits).normal
    steps = _STEP * np.stack([np.eye(traits), -np.eye(traits)])
    moved = (points[:, None, None] + steps).reshape(-1, traits)
    log_likelihoods = [
        record_log_likelihoods(model, session)(moved).reshape(_POINTS, 2, traits)
        for session in record.split(len(record.sessions))
    ]
    up, down = np.moveaxis(np.stack(log_likelihoods), 2, 0)
    lengths = np.maximum([len(session) for session in record.sessions], 1)
    return (up - down) / (2 * _STEP * lengths[:, None, None])


def _dependent_columns(scores: np.ndarray) -> np.ndarray:
    """Whether each column is a combination of the others. One that is all zeros does not count."""
    sizes = np.linalg.norm(scores, axis=0)
    has_effect = sizes > 0
    scaled = scores[:, has_effect] / sizes[has_effect]
    eigenvalues, eigenvectors = np.linalg.eigh(scaled.T @ scaled)
    null_space = eigenvectors[:, eigenvalues < _NULL_EIGENVALUE]
    is_dependent = np.zeros(len(sizes), bool)
    is_dependent[has_effect] = (null_space**2).sum(axis=1) > _LEAST_SHARE
    return is_dependent


def are_redundant(scores_by_player: Sequence[np.ndarray], traits: int) -> np.ndarray:
    """Whether each trait is redundant, given `session_scores` of some players."""
    if sum(map(len, scores_by_player)) < _SESSIONS_PER_TRAIT * traits:
        return np.zeros(traits, bool)
    by_point = np.concatenate(scores_by_player).swapaxes(0, 1)
    return np.all([_dependent_columns(scores) for scores in by_point], axis=0)
