"""Fitting the population: sites are made under the last estimate, until the estimate stops moving."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from infra.progress import note
from readers.likelihood.fitting import Likelihood, Person
from readers.likelihood.normal import Normal
from readers.population.gibbs import sample_population
from readers.population.model import SESSION_SCALE, Population
from readers.population.sites import MOST_SITES, Sites, record_of

DRAWS = 500  # that are kept
_THINNING = 3
_TRIAL_DRAWS = 150  # for a pass that only looks for the population
_TRIAL_PLAYERS = 150  # in the first pass, which only has to come near it
_MOST_PASSES = 6
# In nats, between the distribution that the sites were made under and the one that they then give.
_SETTLED_DIVERGENCE = 0.1
_NOISE_ALLOWED = 2  # further nats, divided by the players: with few, a short chain is noisy
_LEAST_RETURNS = 5
# A cavity's covariance is at least this share of a session's posterior covariance under the plug-in's priors. In a
# narrow population, what a session says would otherwise be lost in sampling noise, and its site would not
# reach the wider populations that the data still allow.
_MARGIN = 0.3
_FIRST_MARGIN = 0.05  # times the priors' covariance, before any posterior is known


class Contribution(NamedTuple):
    """What one player gives to the fit."""

    sites: Sites
    uncertainty: np.ndarray  # the mean posterior covariance of their sessions, each read alone


# For the first so many players, under a population and a margin. None for one whom the sampler failed on.
Contributions = Callable[[Population, np.ndarray, int], Sequence[Contribution | None]]


def has_returns(sessions: Sequence[int]) -> bool:
    """Whether players with these numbers of sessions return often enough to show session effects."""
    returns = sum(sessions) - len(sessions)
    return returns > 0 and returns >= min(_LEAST_RETURNS, len(sessions) / 2)


def contribution_of(
    model: Likelihood, population: Population, margin: np.ndarray, person: Person
) -> Contribution | None:
    """Sessions are not merged here, since that would understate how they vary."""
    if population.has_session_effects:
        person = person._replace(
            sessions=person.sessions[:MOST_SITES], names=person.names[:MOST_SITES]
        )
    record = record_of(model, population, person, margin)
    uncertainty = np.mean([sample.moments.covariance for sample in record.alone], axis=0)
    return Contribution(record.sites, uncertainty) if record.converged else None


def _divergence(new: Normal, old: Normal) -> float:
    """Kullback and Leibler's."""
    gap, ratio = new.mean - old.mean, old.precision @ new.covariance
    spread = np.trace(ratio) - len(gap) - np.linalg.slogdet(ratio).logabsdet
    return float(spread + gap @ old.precision @ gap) / 2


def _has_settled(new: Population, old: Population, margin: np.ndarray, players: int) -> bool:
    allowed = _SETTLED_DIVERGENCE + _NOISE_ALLOWED / players
    pairs = (new.new_player, old.new_player), (new.new_session, old.new_session)
    return all(_divergence(a.widened(margin), b.widened(margin)) < allowed for a, b in pairs)


def fit_population(
    contributions: Contributions, sessions: Sequence[int], traits: int, seed: int
) -> Population:
    """The posterior of the population of players who have these numbers of sessions."""
    rng, margin = np.random.default_rng(seed), _FIRST_MARGIN * np.eye(traits)
    population = Population.of_priors(traits, SESSION_SCALE if has_returns(sessions) else 0.0)
    if len(sessions) < 2 and not population.has_session_effects:
        return population
    for number in range(1, _MOST_PASSES + 1):
        players = min(_TRIAL_PLAYERS, len(sessions)) if number == 1 else len(sessions)
        found = [one for one in contributions(population, margin, players) if one]
        if not found:
            return population
        sites = Sites.joined([one.sites for one in found])
        starts = np.cumsum([0, *(len(one.sites.noise) for one in found[:-1])])
        before = population
        population = sample_population(sites, starts, before, _TRIAL_DRAWS, rng)
        if number == 1:
            margin = _MARGIN * np.mean([one.uncertainty for one in found], axis=0)
        elif _has_settled(population, before, margin, players):
            break
    else:
        note(
            f"Warning: the population was still moving after {_MOST_PASSES} passes. Check the priors' ranges."
        )
    if len(found) < len(sessions):
        note(
            f"The population leaves out {len(sessions) - len(found):,} players who did not converge."
        )
    return sample_population(sites, starts, population, DRAWS * _THINNING, rng).thinned(DRAWS)
