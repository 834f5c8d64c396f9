"""Mixtures of Student's t, from which the sampler proposes candidates."""

import functools
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln, ndtri
from scipy.stats import chi2, qmc

_FREEDOM = 6  # tails heavy enough to reach what the fit has missed
_EM_STEPS = 5
_SHRINKAGE = 0.02  # of the whole's covariance, in each part's, for every point that it lacks


@functools.cache
def even_points(count: int, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Standard normal and standard t points from a Sobol sequence, which beats chance at covering space."""
    uniform = qmc.Sobol(dimensions + 1, seed=0).random(count)
    normal = ndtri(uniform[:, :-1])
    return normal, normal / np.sqrt(chi2.ppf(uniform[:, -1:], _FREEDOM) / _FREEDOM)


def rotation(dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """A random one, so that each use of `even_points` is a fresh sample."""
    q, r = np.linalg.qr(rng.standard_normal((dimensions, dimensions)))
    return q * np.sign(np.diag(r))


def _distances(points: np.ndarray, means: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """The squared Mahalanobis distance of each point from each part, as parts × points."""
    whitened = np.linalg.inv(roots) @ (points.T - means[:, :, None])
    return np.einsum("kdn,kdn->kn", whitened, whitened)


def _log_volumes(roots: np.ndarray) -> np.ndarray:
    return np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)


class Mixture(NamedTuple):
    shares: np.ndarray
    means: np.ndarray
    roots: np.ndarray  # Cholesky factors of the scale matrices

    @classmethod
    def fit(
        cls, points: np.ndarray, weights: np.ndarray, parts: int, rng: np.random.Generator
    ) -> Self:
        """A few steps of weighted EM for normal parts, started from random points. Weights sum to 1."""
        dimensions, effective = points.shape[1], 1 / (weights @ weights)
        centred = points - weights @ points
        whole = (centred.T * weights) @ centred + 1e-12 * np.eye(dimensions)
        whole += np.diag(np.diag(whole)) * dimensions / effective**2
        means = points[rng.choice(len(points), parts, p=weights)]
        roots = np.repeat(np.linalg.cholesky(whole / parts)[None], parts, axis=0)
        shares = np.full(parts, 1 / parts)
        for _ in range(_EM_STEPS if parts > 1 else 1):
            logs = (np.log(shares) - _log_volumes(roots))[:, None] - _distances(
                points, means, roots
            ) / 2
            claims = np.exp(logs - logs.max(axis=0))
            claims *= weights / claims.sum(axis=0)
            shares = claims.sum(axis=1) + 1e-9
            means = claims @ points / shares[:, None]
            offsets = points.T - means[:, :, None]
            own = (offsets * claims[:, None]) @ offsets.transpose(0, 2, 1) / shares[:, None, None]
            lacking = (dimensions / (dimensions + shares * effective))[:, None, None]
            roots = np.linalg.cholesky(own + lacking * (lacking + _SHRINKAGE) * whole)
        return cls(0.8 * shares / shares.sum() + 0.2 / parts, means, roots)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, Self]:
        """The points, and the mixture with the shares that its parts really got."""
        dimensions = self.means.shape[1]
        standard = even_points(count, dimensions)[1] @ rotation(dimensions, rng)
        ends = np.round(np.cumsum(self.shares) * count).astype(int)
        parts = zip(np.split(standard, ends[:-1]), self.means, self.roots, strict=True)
        points = np.concatenate([mean + part @ root.T for part, mean, root in parts])
        return points, self._replace(shares=np.diff(ends, prepend=0) / count)

    def density(self, points: np.ndarray) -> np.ndarray:
        dimensions = self.means.shape[1]
        power = (_FREEDOM + dimensions) / 2
        constant = (
            gammaln(power) - gammaln(_FREEDOM / 2) - dimensions / 2 * np.log(_FREEDOM * np.pi)
        )
        heights = self.shares * np.exp(constant - _log_volumes(self.roots))
        return heights @ np.exp(
            -power * np.log1p(_distances(points, self.means, self.roots) / _FREEDOM)
        )
