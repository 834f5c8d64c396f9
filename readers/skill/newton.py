"""The Newton step on all that players share: the shared directions of the levels, and the log variances.

The information for the directions is known, by generalised least squares. That for the variances, and its
correlation with the directions, is estimated from how the players' scores vary together (Berndt, Hall, Hall and
Hausman, 1974). The correlation matters wherever what is played depends on what was won. There, growth with practice
and the spread of difficulty can each be traded against the spread of skill.
"""

from typing import NamedTuple

import numpy as np

# With few players their scores' covariance is noisy. It is therefore blended with a safe bound that ignores the
# correlations, and that counts as this many players.
_PLAYERS_OF_BOUND = 20


class GaussianPrior(NamedTuple):
    """A prior's score and information at the current parameters."""

    score: np.ndarray
    information: np.ndarray


class SharedEvidence:
    """Sums over players. In every vector and matrix, the directions come first and the log variances last."""

    def __init__(self, directions: int, variances: int) -> None:
        count = directions + variances
        self._players = 0
        self._score, self._products = np.zeros(count), np.zeros((count, count))
        self._of_directions = np.zeros((directions, directions))
        self._bound_of_variances = np.zeros(variances)

    def add(self, scores: np.ndarray, of_directions: np.ndarray, bound: np.ndarray) -> None:
        """Include some players.

        Args:
            scores: A row for each of them.
            of_directions: Their information for the directions.
            bound: An upper bound on their information for each log variance.
        """
        self._players += len(scores)
        self._score += scores.sum(axis=0)
        self._products += scores.T @ scores
        self._of_directions += of_directions
        self._bound_of_variances += bound

    def _information(self) -> np.ndarray:
        """Regress the variances' scores on the directions', so that the whole matrix is positive definite."""
        count, known = len(self._of_directions), self._of_directions
        bound = np.diag(np.append(np.zeros(count), self._bound_of_variances))
        bound[:count, :count] = known
        scatter = self._products - np.outer(self._score, self._score) / self._players
        blended = self._players * scatter + _PLAYERS_OF_BOUND * bound
        blended /= self._players + _PLAYERS_OF_BOUND
        slopes = blended[count:, :count] @ np.linalg.pinv(blended[:count, :count], hermitian=True)
        residual = blended[count:, count:] - slopes @ blended[:count, count:]
        cross = slopes @ known
        return np.block([[known, cross.T], [cross, cross @ slopes.T + residual]])

    def newton_step(self, prior: GaussianPrior) -> tuple[np.ndarray, np.ndarray]:
        """The step to the posterior's mode, and the posterior's covariance."""
        covariance = np.linalg.pinv(self._information() + prior.information, hermitian=True)
        return covariance @ (self._score + prior.score), covariance
