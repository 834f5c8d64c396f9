"""Fitting a candidate by variational EM, with natural-gradient steps (Khan and Lin, 2017).

Each pass draws a few points from every person's normal posterior, and averages the gradient and the Fisher
information of their log-likelihood over those points. That gives a new quadratic, which is blended with the last.
Averaging over the posterior, rather than expanding at its mode, avoids most of the bias that Laplace's method has
when records are short.
"""

from typing import NamedTuple, Self

import numpy as np

from infra.digests import derive_seed
from readers.discovery.candidates import Candidate
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.probabilities import ProbabilityBlock, probability_blocks
from readers.discovery.fitting.quadratics import (
    IndependentPopulation,
    PersonPosteriors,
    Quadratics,
    improved_population,
    longest_steps,
)

# The step of the numerical derivatives, which is large enough for single precision.
_DIFFERENCE = 0.001
# At a choice that is confidently mispredicted, the Fisher information vanishes and the gradient does not, so a
# Newton step would be huge. This share of the empirical information, which has the same expectation, bounds it.
_EMPIRICAL_SHARE = 0.25
# Each pass draws antithetic pairs of points. A short record has a less normal posterior and is cheaper, so it gets
# more: as many pairs as make about this many decisions, within these limits.
_DECISIONS_FOR_PAIRS = 200
_LEAST_PAIRS, _MOST_PAIRS = 2, 6
_NEW_SHARE = 0.6  # of a blend, while the fit is still moving. Larger shares can oscillate.
_SETTLED_GAIN = 0.5  # the fit has stopped moving when a step gains fewer nats than this
_MOST_MOVING_PASSES = 12
# The last passes weigh all their quadratics equally, which averages away the noise of the draws.
_AVERAGING_SHARES = (1 / 3, 1 / 4, 1 / 5)
_SCREENING_STEPS = 2


def standard_draws(model: Candidate, people: int, values: int, purpose: object) -> np.ndarray:
    """People × values × parameters.

    A parameter has the same draws in every candidate, so most of their noise cancels in a comparison.
    """
    draws = np.empty((people, values, len(model.parameters)))
    for column, name in enumerate(model.parameter_names):
        rng = np.random.default_rng(derive_seed(name, purpose))
        draws[..., column] = rng.standard_normal((people, values))
    return draws


class CandidateFit(NamedTuple):
    model: Candidate
    population: IndependentPopulation
    quadratics: Quadratics
    centres: np.ndarray  # people × parameters: the means of their posteriors

    @classmethod
    def at_population(
        cls, model: Candidate, population: IndependentPopulation, people: int
    ) -> Self:
        """Before anything is known of the people."""
        count = len(model.parameters)
        flat = Quadratics(np.zeros((people, count)), np.zeros((people, count, count)))
        return cls(model, population, flat, np.tile(population.mean, (people, 1)))

    @classmethod
    def of_chance(cls, people: int) -> Self:
        return cls.at_population(
            Candidate(), IndependentPopulation(np.empty(0), np.empty(0)), people
        )

    def carried_to(self, model: Candidate) -> "CandidateFit":
        """A start for another candidate. Shared parameters keep their values, and new ones are at their starts."""
        shared = [one for one in model.parameters if one in self.model.parameters]
        new = np.array([model.parameters.index(one) for one in shared], int)
        old = np.array([self.model.parameters.index(one) for one in shared], int)
        mean = np.array([parameter.prior_mean for parameter in model.parameters])
        sd = np.zeros_like(mean)
        mean[new], sd[new] = self.population.mean[old], self.population.sd[old]
        is_trait = np.isin(model.parameter_names, model.traits)
        population = IndependentPopulation(mean, sd * is_trait)

        start = CandidateFit.at_population(model, population, len(self.centres))
        start.centres[:, new] = np.where(is_trait[new], self.centres[:, old], mean[new])
        start.quadratics.information[:, new[:, None], new] = self.quadratics.information[
            :, old[:, None], old
        ]
        return start


def _summed_outer_products(block: ProbabilityBlock, panel: ChoicePanel, draws: int) -> np.ndarray:
    """For each session, the sum of p × Δlog p × Δlog pᵀ over its decisions, options and draws."""
    steps, slots, sessions, _ = block.log_probabilities.shape
    by_session = np.moveaxis(block.log_probabilities, 2, 0).reshape(
        sessions, steps, slots, draws, -1
    )
    at_point, nudged = by_session[..., :1], by_session[..., 1:]
    is_response = panel.responses[block.batch.decisions.T, None] == np.arange(slots)
    shares = (1 - _EMPIRICAL_SHARE) * np.exp(at_point)
    shares[is_response] += _EMPIRICAL_SHARE
    roots = (nudged - at_point) * np.sqrt(shares)
    roots = roots.reshape(sessions, steps * slots * draws, nudged.shape[-1])
    return roots.mT @ roots


def _expansion(
    model: Candidate, panel: ChoicePanel, centres: np.ndarray, points: np.ndarray
) -> tuple[Quadratics, np.ndarray]:
    """Quadratics about the centres, and log-likelihoods, each averaged over a person's points."""
    people, draws, count = points.shape
    # Each point is followed by one that is nudged in each parameter.
    nudges = np.vstack([np.zeros(count), _DIFFERENCE * np.eye(count)])
    nudged = (points[:, :, None] + nudges).reshape(people, draws * (count + 1), count)
    totals = np.zeros((people, draws * (count + 1)))
    information = np.zeros((people, count, count))
    for block in probability_blocks(model, panel, nudged):
        np.add.at(totals, block.batch.people, block.of_responses(panel).sum(axis=0, dtype=float))
        np.add.at(information, block.batch.people, _summed_outer_products(block, panel, draws))

    means = totals.reshape(people, draws, count + 1).mean(axis=1)
    information /= draws * _DIFFERENCE**2
    # A forward difference gives the slope half a step on. Left so, the error would push a fit along any ridge.
    gradients = (means[:, 1:] - means[:, :1]) / _DIFFERENCE
    gradients += _DIFFERENCE / 2 * np.diagonal(information, axis1=1, axis2=2)
    return Quadratics.expanded_at(centres, gradients, information), means[:, 0]


def _with_new_quadratics(
    fit: CandidateFit, panel: ChoicePanel, number: int, share: float
) -> CandidateFit:
    posteriors = PersonPosteriors(fit.quadratics, fit.population)
    affordable = _DECISIONS_FOR_PAIRS * panel.people // len(panel.chosen)
    pairs = min(max(affordable, _LEAST_PAIRS), _MOST_PAIRS)
    draws = standard_draws(fit.model, panel.people, pairs, number)
    offsets = fit.population.sd * posteriors.spread(draws)
    points = fit.centres[:, None] + np.concatenate([offsets, -offsets], axis=1)
    quadratics, _ = _expansion(fit.model, panel, fit.centres, points)
    return fit._replace(quadratics=fit.quadratics.toward(quadratics, share))


def _recentred(fit: CandidateFit) -> CandidateFit:
    wanted = PersonPosteriors(fit.quadratics, fit.population).parameter_means
    longest = longest_steps(fit.model)
    return fit._replace(centres=wanted.clip(fit.centres - longest, fit.centres + longest))


def _passed(
    fit: CandidateFit, panel: ChoicePanel, number: int, share: float
) -> tuple[CandidateFit, float]:
    fit = _with_new_quadratics(fit, panel, number, share)
    population, gain = improved_population(fit.model, fit.population, fit.quadratics)
    return _recentred(fit._replace(population=population)), gain


def fitted(model: Candidate, panel: ChoicePanel, start: CandidateFit) -> CandidateFit:
    """The same arguments always give the same fit."""
    fit, _ = _passed(start.carried_to(model), panel, number=0, share=1.0)
    for number in range(1, _MOST_MOVING_PASSES):
        fit, gain = _passed(fit, panel, number, _NEW_SHARE)
        if gain < _SETTLED_GAIN:
            break
    for number, share in enumerate(_AVERAGING_SHARES, _MOST_MOVING_PASSES):
        fit, _ = _passed(fit, panel, number, share)
    return fit


def posterior_means(
    model: Candidate, population: IndependentPopulation, panel: ChoicePanel
) -> np.ndarray:
    """Each person's parameters from their own record alone, under a population that stays as it is."""
    fit = CandidateFit.at_population(model, population, panel.people)
    shares = [1.0, *[_NEW_SHARE] * (_MOST_MOVING_PASSES // 2), *_AVERAGING_SHARES]
    for number, share in enumerate(shares):
        fit = _recentred(_with_new_quadratics(fit, panel, number, share))
    return fit.centres


def screening_score(model: Candidate, panel: ChoicePanel, start: CandidateFit) -> float:
    """A rough log marginal likelihood, from one expansion at the start's centres, as in Rao's score test."""
    _, population, _, centres = start.carried_to(model)
    quadratics, log_likelihoods = _expansion(model, panel, centres, centres[:, None])
    for _ in range(_SCREENING_STEPS):
        population, _gain = improved_population(model, population, quadratics)
    at_mean = log_likelihoods + quadratics.at(population.mean) - quadratics.at(centres)
    return float((at_mean + PersonPosteriors(quadratics, population).log_normalisers).sum())
