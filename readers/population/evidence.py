"""The population's part of a model's evidence, by the Laplace-Metropolis estimator (Lewis and Raftery, 1997).

The posterior of the population's parameters φ is taken to be normal, in coordinates that make it nearly so.
Bayes' rule holds at any point, and is applied at a point φ* in the middle of that posterior:

    log p(data) = log p(data | φ*) + log p(φ*) - log p(φ* | data)

The first term is a sum over players. The other two are the log of the Occam factor, which is the price that a
model pays for its population's parameters.
"""

from typing import NamedTuple

import numpy as np

from readers.population.model import (
    Population,
    log_covariance_prior,
    log_mean_prior,
    log_session_sd_prior,
)
from readers.sampling.normal import Normal

# A session SD's coordinate is this power of it. That is about normal even where the posterior piles up at zero,
# as the cube root of a chi-square is (Wilson and Hilferty, 1931). Its logarithm would then have a long left tail.
_SESSION_SD_POWER = 2 / 3


class LaplacePoint(NamedTuple):
    population: Population  # φ*, as a single draw
    log_occam_factor: float

    def toward_priors(self, weight: float) -> "LaplacePoint":
        """The plug-in's priors have no free parameters, and so no price."""
        return LaplacePoint(
            self.population.toward_priors(weight), (1 - weight) * self.log_occam_factor
        )


def laplace_point(population: Population) -> LaplacePoint:
    if not population.is_fitted:
        return LaplacePoint(population, 0.0)
    # The covariance's coordinates are those of its Cholesky factor, with the diagonal as logarithms.
    traits = population.mean.shape[1]
    roots = np.linalg.cholesky(population.covariance)
    log_diagonals = np.log(np.diagonal(roots, axis1=1, axis2=2))
    coordinates = np.hstack(
        [population.mean, log_diagonals, roots[:, *np.tril_indices(traits, -1)]]
    )
    centre = coordinates.mean(axis=0)

    mean = population.mean.mean(axis=0)
    diagonal = np.exp(log_diagonals.mean(axis=0))
    root = np.tril(roots.mean(axis=0), -1) + np.diag(diagonal)
    covariance = root @ root.T
    # From those coordinates to the covariance, the Jacobian is 2^d times the product of diagonal[k] ** (d + 1 - k).
    log_jacobian = traits * np.log(2) + np.arange(traits + 1, 1, -1) @ np.log(diagonal)
    log_prior = log_mean_prior(mean) + log_covariance_prior(covariance) + log_jacobian

    # Players' records are scored at the posterior mean of the session variances, so φ* has those too.
    session_sd = np.sqrt(np.diag(population.session_covariance))
    if population.has_session_effects:
        coordinates = np.hstack([coordinates, population.session_sd**_SESSION_SD_POWER])
        centre = np.concatenate([centre, session_sd**_SESSION_SD_POWER])
        jacobians = session_sd ** (1 - _SESSION_SD_POWER) / _SESSION_SD_POWER
        log_prior += log_session_sd_prior(session_sd) + np.log(jacobians).sum()

    log_posterior = Normal.fitted(coordinates).log_density(centre)
    return LaplacePoint(
        Population(mean[None], covariance[None], session_sd[None]),
        float(log_prior - log_posterior),
    )
