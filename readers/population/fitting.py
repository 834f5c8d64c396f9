"""Fitting the population: sites are made under the last estimate, until the estimate stops moving."""

from collections.abc import Callable, Sequence

import numpy as np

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

# The sites of the first so many players under a population. A player whom the model cannot read has none.
SitesUnder = Callable[[Population, int], Sequence[Sites | None]]


def has_returns(sessions: Sequence[int]) -> bool:
    """Whether players with these numbers of sessions return often enough to show session effects."""
    returns = sum(sessions) - len(sessions)
    return returns > 0 and returns >= min(_LEAST_RETURNS, len(sessions) / 2)


def sites_for_fitting(model: Likelihood, population: Population, person: Person) -> Sites | None:
    """Sessions are not merged here, since that would understate how they vary."""
    if population.has_session_effects:
        person = person._replace(
            sessions=person.sessions[:MOST_SITES], names=person.names[:MOST_SITES]
        )
    record = record_of(model, population, person)
    return record.sites if record.converged else None


def _divergence(new: Normal, old: Normal) -> float:
    """Kullback and Leibler's."""
    gap, ratio = new.mean - old.mean, old.precision @ new.covariance
    spread = np.trace(ratio) - len(gap) - np.linalg.slogdet(ratio).logabsdet
    return float(spread + gap @ old.precision @ gap) / 2


def _has_settled(new: Population, old: Population, players: int) -> bool:
    pairs = (new.new_player, old.new_player), (new.new_session, old.new_session)
    return all(
        _divergence(*pair) < _SETTLED_DIVERGENCE + _NOISE_ALLOWED / players for pair in pairs
    )


def fit_population(
    sites_under: SitesUnder, sessions: Sequence[int], traits: int, seed: int
) -> Population:
    """The posterior of the population of players who have these numbers of sessions."""
    rng = np.random.default_rng(seed)
    population = Population.of_priors(traits, SESSION_SCALE if has_returns(sessions) else 0.0)
    if len(sessions) < 2 and not population.has_session_effects:
        return population
    for number in range(1, _MOST_PASSES + 1):
        players = min(_TRIAL_PLAYERS, len(sessions)) if number == 1 else len(sessions)
        if not (found := [one for one in sites_under(population, players) if one is not None]):
            return population
        sites = Sites.joined(found)
        starts = np.cumsum([0, *(len(one.noise) for one in found[:-1])])
        before, population = (
            population,
            sample_population(sites, starts, population, _TRIAL_DRAWS, rng),
        )
        if number > 1 and _has_settled(population, before, players):
            break
    return sample_population(sites, starts, population, DRAWS * _THINNING, rng).thinned(DRAWS)
