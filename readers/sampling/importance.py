"""Adaptive multiple importance sampling (Cornuet, Marin, Mira and Robert, 2012), with tempering.

It samples a posterior that has a normal prior, and a likelihood that can be evaluated at many points at once.
The first round draws from the prior. While too few points carry the weight, a mixture is fitted to a tempered
posterior, and the next round draws from that. Every point is kept, and is weighted against the sum of all the
proposals so far.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from readers.sampling.normal import Normal
from readers.sampling.proposals import StudentMixture, random_rotation, sobol_points

# The effective sample size at which sampling stops. It puts a mean within about 0.04 posterior SDs.
EFFECTIVE_DRAWS = 500
_MOST_ROUNDS = 40
# No single point may carry the weight of more than this many effective draws.
_HEAVIEST_POINT = 10
# The likelihood's exponent is lowered by this factor until enough points carry weight to fit a mixture to.
_TEMPERING_FACTOR = 0.7
_LEAST_EXPONENT = 1e-9
# A point with less than this share of one effective draw's weight is left out of that fit, to save time.
_NEGLIGIBLE_DRAW = 0.05
# The first mixture has at most this many components, and each later one may have one more.
_FIRST_COMPONENTS = 4


class WeightedSample(NamedTuple):
    """Points with importance weights, which stand for one posterior."""

    points: np.ndarray  # points × dimensions
    weights: np.ndarray  # they sum to 1
    log_evidence: float  # the log of the marginal likelihood
    converged: bool

    @property
    def effective_draws(self) -> float:
        return _effective_draws(self.weights)

    @property
    def moments(self) -> Normal:
        return Normal.fitted(self.points, self.weights)

    def resampled(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Equally weighted points in random order, by systematic resampling."""
        quantiles = (np.arange(count) + rng.random()) / count
        rows = np.searchsorted(np.cumsum(self.weights), quantiles).clip(max=len(self.weights) - 1)
        return self.points[rng.permutation(rows)]


def _effective_draws(weights: np.ndarray) -> float:
    """Kish's effective sample size, for weights that sum to 1."""
    return float(1 / (weights @ weights))


def _normalised(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _log_standard_normal(points: np.ndarray) -> np.ndarray:
    return -(np.einsum("nd,nd->n", points, points) + points.shape[1] * np.log(2 * np.pi)) / 2


def _points_per_round(dimensions: int) -> int:
    """Powers of two, at which a Sobol sequence is balanced."""
    if dimensions <= 8:
        return 1024
    return 2048 if dimensions <= 14 else 4096


def _draws_for_a_mixture(dimensions: int) -> int:
    """The effective draws that any mixture needs. They grow with the entries of a covariance matrix."""
    return 20 + 8 * dimensions + dimensions**2 // 2


def _draws_for_a_component(dimensions: int) -> int:
    """Two effective draws for each parameter of a normal distribution."""
    return 3 * dimensions + dimensions**2


class ImportanceSampler:
    """Samples one or more posteriors that have the same prior, and reuses its points among them.

    Args:
        log_likelihoods: Maps points × dimensions to targets × points. A target is one likelihood.
    """

    def __init__(
        self,
        log_likelihoods: Callable[[np.ndarray], np.ndarray],
        prior: Normal,
        rng: np.random.Generator,
        effective_draws: int = EFFECTIVE_DRAWS,
    ) -> None:
        self._evaluate = log_likelihoods
        self._prior = prior
        self._prior_root = prior.root
        self._rng = rng
        self._wanted_draws = effective_draws
        self._dimensions = len(prior.mean)
        self._round_size = _points_per_round(self._dimensions)
        self._proposals: list[StudentMixture] = []

        # Points are kept whitened, in coordinates in which the prior is standard normal.
        standard = sobol_points(self._round_size, self._dimensions).normal
        self._points = standard @ random_rotation(self._dimensions, rng)
        self._log_priors = _log_standard_normal(self._points)
        self._summed_proposals = np.exp(self._log_priors)  # each point's density, over all rounds
        self._log_likelihoods = self._evaluate(self._unwhitened(self._points))

    def _unwhitened(self, points: np.ndarray) -> np.ndarray:
        return self._prior.mean + points @ self._prior_root.T

    def _tempered_weights(self, log_ratios: np.ndarray, log_likelihoods: np.ndarray) -> np.ndarray:
        """The weights under the highest power of the likelihood that leaves enough draws to fit to."""
        exponent = 1.0
        while True:
            weights = _normalised(log_ratios + exponent * log_likelihoods)
            exponent *= _TEMPERING_FACTOR
            is_enough = _effective_draws(weights) >= _draws_for_a_mixture(self._dimensions)
            if is_enough or exponent < _LEAST_EXPONENT:
                return weights

    def _next_proposal(self, weights: np.ndarray) -> StudentMixture:
        effective_draws = _effective_draws(weights)
        supported = effective_draws // _draws_for_a_component(self._dimensions)
        components = int(np.clip(supported, 1, _FIRST_COMPONENTS + len(self._proposals)))
        kept = weights > _NEGLIGIBLE_DRAW / effective_draws
        return StudentMixture.fit(
            self._points[kept], weights[kept] / weights[kept].sum(), components, self._rng
        )

    def _add_round(self, proposal: StudentMixture) -> None:
        points, proposal = proposal.draw(self._round_size, self._rng)
        self._proposals.append(proposal)
        log_priors = _log_standard_normal(points)
        at_old_points = self._summed_proposals + proposal.density(self._points)
        at_new_points = np.exp(log_priors) + sum(one.density(points) for one in self._proposals)
        log_likelihoods = self._evaluate(self._unwhitened(points))

        self._summed_proposals = np.concatenate([at_old_points, at_new_points])
        self._log_priors = np.concatenate([self._log_priors, log_priors])
        self._points = np.concatenate([self._points, points])
        self._log_likelihoods = np.concatenate([self._log_likelihoods, log_likelihoods], axis=1)

    def posterior(self, target: int = 0, prior: Normal | None = None) -> WeightedSample:
        """Draw until the target has enough effective draws, or until the rounds run out.

        Args:
            prior: Replaces the sampler's own, by reweighting. It should be narrower or of like width, since the
                first points were drawn from the sampler's own.
        """
        while True:
            points = self._unwhitened(self._points)
            log_ratios = self._log_priors - np.log(self._summed_proposals)
            log_likelihoods = self._log_likelihoods[target]
            if prior is not None:
                log_likelihoods = (
                    log_likelihoods + prior.log_density(points) - self._prior.log_density(points)
                )
            log_weights = log_ratios + log_likelihoods
            weights = _normalised(log_weights)
            converged = bool(
                _effective_draws(weights) >= self._wanted_draws
                and weights.max() * self._wanted_draws <= _HEAVIEST_POINT
            )
            if converged or len(self._proposals) >= _MOST_ROUNDS:
                # The largest weight is the share of the total that the largest term makes up.
                log_total = log_weights.max() - np.log(weights.max())
                log_evidence = float(log_total - np.log(self._round_size))
                return WeightedSample(points, weights, log_evidence, converged)
            self._add_round(
                self._next_proposal(self._tempered_weights(log_ratios, log_likelihoods))
            )
