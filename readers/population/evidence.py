"""The population's part of a model's evidence, by the Laplace-Metropolis estimator (Lewis and Raftery, 1997).

The posterior of the population's parameters φ is taken to be normal in unconstrained coordinates. At its mean φ*:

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

    session_sd = np.sqrt(np.diag(population.session_covariance))
    if population.has_session_effects:
        coordinates = np.hstack([coordinates, np.log(population.session_sd)])
        centre = np.concatenate([centre, np.log(session_sd)])
        log_prior += log_session_sd_prior(session_sd) + np.log(session_sd).sum()

    log_posterior = Normal.fitted(coordinates).log_density(centre)
    return LaplacePoint(
        Population(mean[None], covariance[None], session_sd[None]),
        float(log_prior - log_posterior),
    )
