"""The hierarchical model, when each person's log-likelihood is a quadratic in their parameters θ.

On the link scale, θ = mean + sd × ε, with ε standard normal. A constant is a parameter whose SD is 0. Working in ε
keeps every formula defined there. The population is fitted by Fisher scoring, as in a linear mixed model.
"""

from typing import NamedTuple, Self

import numpy as np

from readers.discovery.candidates import Candidate

# A quadratic holds only near where it was made, so one step moves a mean by at most this share of its prior's SD.
_STEP_SHARE = 1 / 3
# An SD between people has a half-normal prior. Its scale, and its longest step, are this share of the mean's.
_SD_SHARE = 1 / 2


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


class Quadratics(NamedTuple):
    """Each person's log-likelihood as slope · θ − θ · information · θ / 2, plus a constant."""

    slopes: np.ndarray  # people × parameters
    information: np.ndarray  # people × parameters × parameters

    @classmethod
    def expanded_at(
        cls, centres: np.ndarray, gradients: np.ndarray, information: np.ndarray
    ) -> Self:
        return cls(gradients + _times(information, centres), information)

    def at(self, parameters: np.ndarray) -> np.ndarray:
        """Each person's value, at parameters that are the same for all or are people × parameters."""
        return ((self.slopes - _times(self.information, parameters) / 2) * parameters).sum(axis=1)

    def toward(self, other: "Quadratics", share: float) -> "Quadratics":
        pairs = zip(self, other, strict=True)
        return Quadratics(*((1 - share) * mine + share * theirs for mine, theirs in pairs))

    def only(self, people: np.ndarray) -> "Quadratics":
        return Quadratics(self.slopes[people], self.information[people])

    def tempered(self, exponent: float) -> "Quadratics":
        return Quadratics(exponent * self.slopes, exponent * self.information)


class IndependentPopulation(NamedTuple):
    """Each array has a value for each parameter. It may instead have a row of them for each person."""

    mean: np.ndarray
    sd: np.ndarray

    def at(self, deviations: np.ndarray) -> np.ndarray:
        """θ for values of ε that are people × values × parameters."""
        return self.mean[..., None, :] + self.sd[..., None, :] * deviations


class PersonPosteriors:
    """Each person's normal posterior for ε, given their quadratic and the population.

    Attributes:
        slopes, information: The quadratic as a function of ε, less its value at 0.
    """

    def __init__(self, quadratics: Quadratics, population: IndependentPopulation) -> None:
        self._quadratics, self._population = quadratics, population
        sd = population.sd
        self._gradients = quadratics.slopes - _times(quadratics.information, population.mean)
        self.slopes = sd * self._gradients
        self.information = sd[..., :, None] * quadratics.information * sd[..., None, :]
        self._precisions = self.information + np.eye(sd.shape[-1])
        self.covariances = np.linalg.inv(self._precisions)
        self.means = _times(self.covariances, self.slopes)

    @property
    def parameter_means(self) -> np.ndarray:
        """The posterior means of θ."""
        return self._population.mean + self._population.sd * self.means

    def spread(self, standard: np.ndarray) -> np.ndarray:
        """Turn standard normal draws, as people × values × parameters, into draws of ε less its mean."""
        return standard @ np.linalg.cholesky(self.covariances).mT

    @property
    def log_normalisers(self) -> np.ndarray:
        """The log of the mean of exp(the quadratic in ε), over the population."""
        log_determinants = np.linalg.slogdet(self._precisions).logabsdet
        return ((self.slopes * self.means).sum(axis=1) - log_determinants) / 2

    def marginal_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the information of each person's log marginal likelihood, in the population's mean."""
        information = self._quadratics.information
        weighted = information * self._population.sd
        gradients = self._gradients - _times(weighted, self.means)
        return gradients, information - weighted @ self.covariances @ weighted.mT


def longest_steps(model: Candidate) -> np.ndarray:
    return _STEP_SHARE * np.array([parameter.prior_sd for parameter in model.parameters])


def _newton_step(information: np.ndarray, gradient: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    step = np.zeros_like(gradient)
    step[is_free] = np.linalg.solve(information[np.ix_(is_free, is_free)], gradient[is_free])
    return step


def improved_population(
    model: Candidate, population: IndependentPopulation, quadratics: Quadratics
) -> tuple[IndependentPopulation, float]:
    """One step of Fisher scoring for the means and then the variances, and about how many nats it gains."""
    gradients, information = PersonPosteriors(quadratics, population).marginal_derivatives()
    parameters, longest = model.parameters, longest_steps(model)
    prior_mean = np.array([parameter.prior_mean for parameter in parameters])
    prior_sd = np.array([parameter.prior_sd for parameter in parameters])

    # The term in `longest` damps the step along any ridge that the data leave flat (Levenberg, 1944).
    mean_gradient = gradients.sum(axis=0) - (population.mean - prior_mean) / prior_sd**2
    mean_information = information.sum(axis=0) + np.diag(prior_sd**-2 + longest**-2)
    has_free_mean = np.array([parameter.has_free_mean for parameter in parameters], bool)
    mean_step = _newton_step(mean_information, mean_gradient, has_free_mean)
    mean_step /= np.max(np.abs(mean_step) / longest, initial=1)

    gradients = gradients - _times(information, mean_step)
    variance, sd_step = population.sd**2, _SD_SHARE * longest
    variance_gradient = (gradients**2 - np.diagonal(information, axis1=1, axis2=2)).sum(axis=0) / 2
    variance_gradient -= (_SD_SHARE * prior_sd) ** -2 / 2
    variance_information = (information**2).sum(axis=0) / 2 + np.diag(longest**-4)
    can_move = np.isin(model.parameter_names, model.traits) & (
        (variance > 0) | (variance_gradient > 0)
    )
    wanted = variance + _newton_step(variance_information, variance_gradient, can_move)
    sd = np.sqrt(wanted.clip(0)).clip(population.sd - sd_step, population.sd + sd_step)

    gain = (mean_gradient @ mean_step + variance_gradient @ (sd**2 - variance)) / 2
    return IndependentPopulation(population.mean + mean_step, sd), float(gain)
