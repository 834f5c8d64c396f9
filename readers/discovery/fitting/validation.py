"""Cross-validation over people: how well a candidate predicts each person from a population of the others.

A person's score is their log marginal likelihood. It equals the sum of the log-probabilities of their choices,
each predicted from their own earlier ones. It is computed from the true likelihood, by importance sampling.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import stats
from scipy.special import logsumexp

from readers.discovery.candidates import Candidate
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.probabilities import log_likelihoods
from readers.discovery.fitting.quadratics import (
    IndependentPopulation,
    PersonPosteriors,
    Quadratics,
    improved_population,
)
from readers.discovery.fitting.variational import CandidateFit, fitted, standard_draws

FOLDS = 5
LEVEL = 0.05  # the probability of keeping anything that is of no use, at one step of a search
_STEPS_PER_FOLD = 2  # from the fit to everyone, which is already near
# The proposal is an equal mixture of the normal posteriors under these powers of a person's quadratic. The flatter
# ones bound the weights where the true posterior has heavier tails (Hesterberg, 1995). The last is the population
# itself, which limits the harm if a person's quadratic is far off.
_EXPONENTS = (1.0, 0.7, 0.45, 0.2, 0.0)
_DRAWS_PER_EXPONENT = 40


def log_marginal_likelihoods(
    model: Candidate, population: IndependentPopulation, quadratics: Quadratics, panel: ChoicePanel
) -> np.ndarray:
    """One for each person. The quadratics only guide the sampling."""
    count = _DRAWS_PER_EXPONENT if population.sd.any() else 1
    proposals = [PersonPosteriors(quadratics.tempered(one), population) for one in _EXPONENTS]
    deviations = np.concatenate(
        [
            one.means[:, None] + one.spread(standard_draws(model, panel.people, count, exponent))
            for one, exponent in zip(proposals, _EXPONENTS, strict=True)
        ],
        axis=1,
    )
    # A proposal's density over the population's is exp(its quadratic), normalised.
    whole = proposals[_EXPONENTS.index(1.0)]
    heights = ((whole.slopes[:, None] - deviations @ whole.information / 2) * deviations).sum(
        axis=2
    )
    log_ratios = [
        exponent * heights - one.log_normalisers[:, None]
        for one, exponent in zip(proposals, _EXPONENTS, strict=True)
    ]
    log_weights = log_likelihoods(model, panel, population.at(deviations))
    log_weights -= logsumexp(log_ratios, axis=0)
    return logsumexp(log_weights, axis=1) - np.log(count)


def cross_validated_scores(fit: CandidateFit, panel: ChoicePanel) -> np.ndarray:
    """Each fold's population is fitted again to the quadratics of the people outside it."""
    folds = np.arange(panel.people) % FOLDS
    held_out = IndependentPopulation(np.empty_like(fit.centres), np.empty_like(fit.centres))
    for fold in range(FOLDS):
        population, others = fit.population, fit.quadratics.only(folds != fold)
        for _ in range(_STEPS_PER_FOLD):
            population, _gain = improved_population(fit.model, population, others)
        held_out.mean[folds == fold], held_out.sd[folds == fold] = population
    return log_marginal_likelihoods(fit.model, held_out, fit.quadratics, panel)


class ScoredFit(NamedTuple):
    fit: CandidateFit
    scores: np.ndarray  # each person's cross-validated log marginal likelihood

    @property
    def model(self) -> Candidate:
        return self.fit.model


def scored_fit(model: Candidate, panel: ChoicePanel, start: CandidateFit) -> ScoredFit:
    fit = fitted(model, panel, start)
    return ScoredFit(fit, cross_validated_scores(fit, panel))


class PredictiveGain(NamedTuple):
    """How much better one model predicts than another, in nats, summed over people."""

    nats: float
    standard_error: float
    needed: float  # the least gain that would be clear

    @classmethod
    def of(cls, better: ScoredFit, worse: ScoredFit, tried: int) -> Self:
        """A clear gain passes two tests.

        The first is the split likelihood-ratio test (Wasserman, Ramdas and Balakrishnan, 2020), with Bonferroni's
        correction for the number of changes that were `tried`. It assumes that the worse model is right. The
        second is a paired t-test over people, which does not, and which one odd person cannot pass alone.
        """
        differences = better.scores - worse.scores
        people = len(differences)
        standard_error = float(differences.std(ddof=1) * np.sqrt(people))
        needed = max(np.log(tried / LEVEL), stats.t.isf(LEVEL, people - 1) * standard_error)
        return cls(float(differences.sum()), standard_error, float(needed))

    @property
    def is_clear(self) -> bool:
        return self.nats >= self.needed
