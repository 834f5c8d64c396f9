"""Posteriors under a normal prior, from a likelihood that takes many candidates at once.

It is adaptive multiple importance sampling (Cornuet, Marin, Mira and Robert, 2012) with tempering.
Candidates come first from the prior. While too few of them carry the weight, a mixture is fitted to the
hottest version of the posterior that they do resolve, and more are drawn from that. All are kept, and
weighed against the blend of every proposal so far.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from readers.likelihood.mixtures import Mixture, even_points, rotation
from readers.likelihood.normal import Normal

WANTED_DRAWS = 500  # effective ones, which put a mean within about 0.04 posterior SDs
_MOST_ROUNDS = 40
_LARGEST_SHARE = 10  # times the typical one, 1 / draws wanted, that a single candidate may hold


class Sample(NamedTuple):
    """Weighted candidates that stand for one posterior."""

    points: np.ndarray  # candidates × dimensions
    weights: np.ndarray  # they sum to 1
    log_evidence: float  # the likelihood's mean under the prior
    converged: bool

    @property
    def effective_draws(self) -> float:
        return float(1 / (self.weights @ self.weights))

    @property
    def moments(self) -> Normal:
        return Normal.fitted(self.points, self.weights)

    def resampled(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Equally weighted points, in random order."""
        marks = (np.arange(count) + rng.random()) / count
        rows = np.searchsorted(np.cumsum(self.weights), marks).clip(max=len(self.weights) - 1)
        return self.points[rng.permutation(rows)]


def _normalised(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _log_prior(points: np.ndarray) -> np.ndarray:
    return -(np.einsum("nd,nd->n", points, points) + points.shape[1] * np.log(2 * np.pi)) / 2


class Sampler:
    """`log_likelihoods` maps candidates × dimensions to targets × candidates. Targets share candidates."""

    def __init__(
        self,
        log_likelihoods: Callable[[np.ndarray], np.ndarray],
        prior: Normal,
        rng: np.random.Generator,
        wanted: int = WANTED_DRAWS,
    ) -> None:
        self._log_likelihoods, self._rng, self._wanted = log_likelihoods, rng, wanted
        # Candidates are kept in coordinates in which the prior is standard normal.
        self._prior, self._root, dimensions = prior, prior.root, len(prior.mean)
        self._count = 1024 if dimensions <= 8 else 2048 if dimensions <= 14 else 4096
        self._least_to_fit = 20 + 8 * dimensions + dimensions**2 // 2
        self._proposals: list[Mixture] = []
        self._points = even_points(self._count, dimensions)[0] @ rotation(dimensions, rng)
        self._log_priors = _log_prior(self._points)
        self._proposed = np.exp(self._log_priors)  # summed over the rounds' proposals
        self._logs = self._score(self._points)

    def _unwhitened(self, points: np.ndarray) -> np.ndarray:
        return self._prior.mean + points @ self._root.T

    def _score(self, points: np.ndarray) -> np.ndarray:
        return self._log_likelihoods(self._unwhitened(points))

    def _tempered(self, base: np.ndarray, logs: np.ndarray) -> np.ndarray:
        """The weights under the highest power of the likelihood that leaves enough to fit to."""
        power = 1.0
        while (weights := _normalised(base + power * logs)) @ weights * self._least_to_fit > 1:
            if (power := power * 0.7) < 1e-9:
                break
        return weights

    def _add_round(self, weights: np.ndarray) -> None:
        effective, dimensions = 1 / (weights @ weights), self._points.shape[1]
        parts = int(
            np.clip(effective // (3 * dimensions + dimensions**2), 1, 4 + len(self._proposals))
        )
        rows = np.flatnonzero(weights > 0.05 / effective)
        mixture = Mixture.fit(
            self._points[rows], weights[rows] / weights[rows].sum(), parts, self._rng
        )
        points, mixture = mixture.draw(self._count, self._rng)
        self._proposals.append(mixture)
        log_priors = _log_prior(points)
        proposed = np.exp(log_priors) + sum(one.density(points) for one in self._proposals)
        self._proposed = np.r_[self._proposed + mixture.density(self._points), proposed]
        self._log_priors = np.r_[self._log_priors, log_priors]
        self._points = np.concatenate([self._points, points])
        self._logs = np.concatenate([self._logs, self._score(points)], axis=1)

    def posterior(self, target: int = 0, prior: Normal | None = None) -> Sample:
        """Draw until the target is resolved, or until the rounds run out.

        Another `prior`, no wider than the sampler's own, reuses the candidates drawn so far.
        """
        while True:
            points = self._unwhitened(self._points)
            base, logs = self._log_priors - np.log(self._proposed), self._logs[target]
            if prior is not None:
                logs = logs + prior.log_density(points) - self._prior.log_density(points)
            weights = _normalised(base + logs)
            converged = bool(
                weights @ weights * self._wanted <= 1
                and weights.max() * self._wanted <= _LARGEST_SHARE
            )
            if converged or len(self._proposals) >= _MOST_ROUNDS:
                best = weights.argmax()
                log_evidence = base[best] + logs[best] - np.log(weights[best] * self._count)
                return Sample(points, weights, float(log_evidence), converged)
            self._add_round(self._tempered(base, logs))
