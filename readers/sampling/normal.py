"""A multivariate normal distribution, without the cost of SciPy's checks on every call."""

from typing import NamedTuple, Self

import numpy as np

_JITTER = 1e-12  # keeps the covariance of a sample that has collapsed positive definite


class Normal(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def standard(cls, dimensions: int) -> Self:
        return cls(np.zeros(dimensions), np.eye(dimensions))

    @classmethod
    def fitted(cls, points: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """With the mean and covariance of the points. Any weights sum to 1."""
        if weights is None:
            weights = np.full(len(points), 1 / len(points))
        mean = weights @ points
        centred = points - mean
        return cls(mean, (centred.T * weights) @ centred + _JITTER * np.eye(len(mean)))

    @property
    def root(self) -> np.ndarray:
        """The Cholesky factor of the covariance."""
        return np.linalg.cholesky(self.covariance)

    @property
    def precision(self) -> np.ndarray:
        return np.linalg.inv(self.covariance)

    def widened(self, covariance: np.ndarray) -> Self:
        """With that covariance added to its own."""
        return self._replace(covariance=self.covariance + covariance)

    def divergence_from(self, other: "Normal") -> float:
        """The Kullback-Leibler divergence, in nats."""
        gap, ratio = self.mean - other.mean, other.precision @ self.covariance
        of_covariances = np.trace(ratio) - len(gap) - np.linalg.slogdet(ratio).logabsdet
        return float(of_covariances + gap @ other.precision @ gap) / 2

    def log_density(self, points: np.ndarray) -> np.ndarray:
        root = self.root
        whitened = (points - self.mean) @ np.linalg.inv(root).T
        squares = np.einsum("...d,...d->...", whitened, whitened)
        return -(squares + len(root) * np.log(2 * np.pi)) / 2 - np.log(np.diag(root)).sum()
