"""Whether a trait holds from one session to the next, and whether it can be recovered from records like these."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.probabilities import choice_probabilities
from readers.discovery.fitting.variational import CandidateFit, posterior_means

# Traits are tested across sessions if at least half of the people have returned, or this many.
_ENOUGH_RETURNING = 30
# The probability that people who are alike, but whose sessions differ, get any trait. It is half of the 5% that is
# promised, since Spearman's p-value is only approximate that far into the tail.
_LEVEL = 0.025


class SplitHalf(NamedTuple):
    """Spearman's correlation between people's estimates from their odd sessions and from their even ones."""

    rho: float | None  # None if everyone has the same estimate
    is_clear: bool


def returning_people(panel: ChoicePanel) -> np.ndarray:
    """Those with more than one session, or nobody if they are too few to test anything on."""
    returning = np.flatnonzero(np.bincount(panel.owners) > 1)
    is_enough = len(returning) >= min(_ENOUGH_RETURNING, panel.people / 2)
    return returning if is_enough else returning[:0]


def split_half_reliability(fit: CandidateFit, panel: ChoicePanel) -> dict[str, SplitHalf]:
    """For each trait. It is empty if too few people have returned.

    The candidates have no session effects, so the mean of a person's would pass for a trait. They are
    independent between sessions, and so add nothing to this correlation.
    """
    model, returning = fit.model, returning_people(panel)
    if not (len(returning) and model.traits):
        return {}
    halves = 2 * panel.owners + np.arange(len(panel.owners)) % 2
    means = posterior_means(
        model, fit.population, replace(panel, people=2 * panel.people, owners=halves)
    )
    level = _LEVEL / sum(parameter.can_vary for parameter in model.parameters)
    found = {}
    for trait in model.traits:
        column = model.parameter_names.index(trait)
        odd, even = means[2 * returning, column], means[2 * returning + 1, column]
        if fit.population.sd[column] > 0 and np.ptp(odd) > 0 and np.ptp(even) > 0:
            test = stats.spearmanr(odd, even, alternative="greater")
            found[trait] = SplitHalf(float(test.statistic), bool(test.pvalue < level))
        else:
            found[trait] = SplitHalf(None, False)
    return found


def recovery_trials(
    fit: CandidateFit, panel: ChoicePanel, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The true and the estimated parameters of simulated people, as people × parameters on the link scale.

    A log cannot say what another choice would have paid. So each simulated person meets a real person's offers,
    learns from that person's choices and results, and at each decision says what they would have chosen.
    """
    rng = np.random.default_rng(seed)
    truth = rng.normal(fit.population.mean, fit.population.sd, fit.centres.shape)
    probabilities = choice_probabilities(fit.model, panel, truth)
    # The largest of the probabilities, each divided by an exponential draw, is a draw from them.
    responses = (probabilities / rng.exponential(size=probabilities.shape)).argmax(axis=1)
    return truth, posterior_means(fit.model, fit.population, replace(panel, responses=responses))
