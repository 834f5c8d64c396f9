"""The importance sampler's proposals: mixtures of multivariate Student's t, drawn by quasi-Monte Carlo."""

import functools
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln, ndtri
from scipy.stats import chi2, qmc

from readers.sampling.normal import Normal

# Degrees of freedom. The tails must be heavy enough to reach what the fitted mixture has missed.
_FREEDOM = 6
# A proposal only has to be near its target, since the importance weights correct the rest.
_EM_STEPS = 5
# A component with few points has this share of the overall covariance added, so that it cannot collapse.
_SHRINKAGE = 0.02
# This share of the draws is split evenly among the components, so that a small one can still grow.
_EVEN_SHARE = 0.2
_LEAST_COMPONENT_SHARE = 1e-9


class SobolPoints(NamedTuple):
    """Points × dimensions. A Sobol sequence covers a space more evenly than random draws do."""

    normal: np.ndarray
    student: np.ndarray


@functools.cache
def sobol_points(count: int, dimensions: int) -> SobolPoints:
    uniform = qmc.Sobol(dimensions + 1, seed=0).random(count)
    normal = ndtri(uniform[:, :-1])
    chi_square = chi2.ppf(uniform[:, -1:], _FREEDOM)
    return SobolPoints(normal, normal / np.sqrt(chi_square / _FREEDOM))


def random_rotation(dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Rotating the same Sobol points at random makes each use of them a fresh sample."""
    q, r = np.linalg.qr(rng.standard_normal((dimensions, dimensions)))
    return q * np.sign(np.diag(r))


def _squared_distances(points: np.ndarray, means: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """The squared Mahalanobis distance of each point from each component, as components × points."""
    whitened = np.linalg.inv(roots) @ (points.T - means[:, :, None])
    return np.einsum("kdn,kdn->kn", whitened, whitened)


def _log_determinants(roots: np.ndarray) -> np.ndarray:
    return np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)


class StudentMixture(NamedTuple):
    """The first axis of each array is for the components."""

    shares: np.ndarray
    means: np.ndarray
    roots: np.ndarray  # Cholesky factors of the scale matrices

    @classmethod
    def fit(
        cls, points: np.ndarray, weights: np.ndarray, components: int, rng: np.random.Generator
    ) -> Self:
        """Take a few steps of EM for a mixture of normals, on points whose weights sum to 1."""
        dimensions = points.shape[1]
        effective_draws = 1 / (weights @ weights)
        overall = Normal.fitted(points, weights).covariance
        overall += np.diag(np.diag(overall)) * dimensions / effective_draws**2

        means = points[rng.choice(len(points), components, p=weights)]
        roots = np.repeat(np.linalg.cholesky(overall / components)[None], components, axis=0)
        shares = np.full(components, 1 / components)
        for _ in range(_EM_STEPS if components > 1 else 1):
            log_heights = np.log(shares) - _log_determinants(roots)
            log_densities = log_heights[:, None] - _squared_distances(points, means, roots) / 2
            responsibilities = np.exp(log_densities - log_densities.max(axis=0))
            responsibilities *= weights / responsibilities.sum(axis=0)

            shares = responsibilities.sum(axis=1) + _LEAST_COMPONENT_SHARE
            means = responsibilities @ points / shares[:, None]
            offsets = points.T - means[:, :, None]
            scatter = (offsets * responsibilities[:, None]) @ offsets.mT / shares[:, None, None]
            # Near 1 for a component with fewer points than dimensions, and near 0 for a large one.
            sparsity = (dimensions / (dimensions + shares * effective_draws))[:, None, None]
            roots = np.linalg.cholesky(scatter + sparsity * (sparsity + _SHRINKAGE) * overall)
        shares = (1 - _EVEN_SHARE) * shares / shares.sum() + _EVEN_SHARE / components
        return cls(shares, means, roots)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, Self]:
        """The points, and the mixture with the shares that its components got after rounding."""
        dimensions = self.means.shape[1]
        standard = sobol_points(count, dimensions).student @ random_rotation(dimensions, rng)
        ends = np.round(np.cumsum(self.shares) * count).astype(int)
        components = zip(np.split(standard, ends[:-1]), self.means, self.roots, strict=True)
        points = np.concatenate([mean + own @ root.T for own, mean, root in components])
        return points, self._replace(shares=np.diff(ends, prepend=0) / count)

    def density(self, points: np.ndarray) -> np.ndarray:
        dimensions = self.means.shape[1]
        power = (_FREEDOM + dimensions) / 2
        log_constant = (
            gammaln(power) - gammaln(_FREEDOM / 2) - dimensions / 2 * np.log(_FREEDOM * np.pi)
        )
        heights = self.shares * np.exp(log_constant - _log_determinants(self.roots))
        distances = _squared_distances(points, self.means, self.roots)
        return heights @ np.exp(-power * np.log1p(distances / _FREEDOM))
