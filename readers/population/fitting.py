"""Fitting the population.

Each *pass* makes every player's sites under the last estimate of the population, and runs a short Gibbs chain on
them for the next estimate. Sites are only exact near the population that they were made under, so passes go on
until the estimate stops moving. A long chain on the last sites then gives the posterior.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from infra.progress import note
from readers.population.gibbs import PopulationChain
from readers.population.model import SESSION_SCALE, Population
from readers.population.sites import MOST_SITES, CavityWidening, Sites, player_sites
from readers.sampling.chains import effective_sample_sizes
from readers.sampling.likelihood import Likelihood, PlayerRecord

# Session effects are modelled once there are this many sessions that are not a player's first.
_LEAST_RETURNS = 5

_MOST_PASSES = 6
_FIRST_PASS_PLAYERS = 150  # the first pass only has to come near the population
_STEPS_PER_PASS = 150
# The estimate has settled when a pass moves it by less than this Kullback-Leibler divergence, in nats.
_SETTLED_DIVERGENCE = 0.1
# With few players a short chain is noisy, so this many more nats, divided by the players, are allowed.
_NOISE_DIVERGENCE = 2

# Every cavity is widened by this share of a typical session's posterior covariance under the plug-in's priors.
# Sites that were made under a narrow estimate would otherwise rule out wider populations that the data allow.
_MARGIN = 0.3
_FIRST_MARGIN = 0.05  # a share of the priors' covariance, for use before any posterior is known

# The last chain runs in blocks, until every parameter has this many effective draws or the blocks run out.
_LEAST_EFFECTIVE_DRAWS = 100
_STEPS_PER_BLOCK = 1500
_MOST_BLOCKS = 4
# With fewer effective draws than this, the ends of a 90% interval are too rough to report without a warning.
_USABLE_EFFECTIVE_DRAWS = 25
STORED_DRAWS = 500


class Contribution(NamedTuple):
    """What one player gives to a pass."""

    sites: Sites
    session_uncertainty: np.ndarray  # the posterior covariance of one of their sessions, on average


# Gives `contribution_of` for the first so many players, under a population and a margin.
Contributions = Callable[[Population, np.ndarray, int], Sequence[Contribution | None]]


class PopulationFit(NamedTuple):
    population: Population
    players: int = 0  # who contributed to it
    # The chain's least effective sample size over all parameters. None if nothing was fitted.
    effective_draws: float | None = None


def can_fit_session_effects(session_counts: Sequence[int]) -> bool:
    """Whether players with these numbers of sessions return often enough. Of a few players, half will do."""
    returns = sum(session_counts) - len(session_counts)
    return returns > 0 and returns >= min(_LEAST_RETURNS, len(session_counts) / 2)


def contribution_of(
    model: Likelihood, population: Population, margin: np.ndarray, record: PlayerRecord
) -> Contribution | None:
    """None if the sampler did not converge for this player."""
    if population.has_session_effects:
        # Sessions that shared a site would understate how sessions vary, so any beyond the limit are left out.
        record = record.first_sessions(MOST_SITES)
    widening = CavityWidening(first=margin, updated=margin)
    player = player_sites(model, population, record, widening, is_tilted=True)
    if not player.converged:
        return None
    covariances = [posterior.moments.covariance for posterior in player.separate_posteriors]
    return Contribution(player.mixtures, np.mean(covariances, axis=0))


def chain_on(
    contributions: Sequence[Contribution],
    start: Population,
    rng: np.random.Generator,
    predictors: np.ndarray | None = None,
) -> PopulationChain:
    sites = Sites.joined([one.sites for one in contributions])
    counts = [len(one.sites.noise) for one in contributions]
    return PopulationChain(sites, np.cumsum([0, *counts[:-1]]), start, rng, predictors)


def _has_settled(new: Population, old: Population, margin: np.ndarray, players: int) -> bool:
    allowed = _SETTLED_DIVERGENCE + _NOISE_DIVERGENCE / players
    of_player = new.new_player.widened(margin).divergence_from(old.new_player.widened(margin))
    of_session = new.new_session.widened(margin).divergence_from(old.new_session.widened(margin))
    return max(of_player, of_session) < allowed


def _least_effective_draws(population: Population) -> float:
    parameters = [population.mean, population.player_sd, population.correlations]
    if population.has_session_effects:
        parameters.append(population.session_sd)
    return float(effective_sample_sizes(np.hstack(parameters)).min())


def _posterior(
    contributions: Sequence[Contribution], start: Population, rng: np.random.Generator
) -> PopulationFit:
    chain = chain_on(contributions, start, rng)
    blocks = []
    for _ in range(_MOST_BLOCKS):
        blocks.append(chain.draw(_STEPS_PER_BLOCK))
        population = Population(*map(np.concatenate, zip(*blocks, strict=True)))
        effective_draws = _least_effective_draws(population)
        if effective_draws >= _LEAST_EFFECTIVE_DRAWS:
            break
    if effective_draws < _USABLE_EFFECTIVE_DRAWS:
        note(
            f"Warning: the population's chain has only {effective_draws:.0f} effective draws of one parameter, "
            "so the population's intervals are rough. The choices may say little about one of the traits."
        )
    return PopulationFit(population.thinned(STORED_DRAWS), len(contributions), effective_draws)


def fit_population(
    contributions_under: Contributions, session_counts: Sequence[int], traits: int, seed: int
) -> PopulationFit:
    """The posterior of the population of players who have these numbers of sessions."""
    players = len(session_counts)
    session_sd = SESSION_SCALE if can_fit_session_effects(session_counts) else 0.0
    estimate = Population.of_priors(traits, session_sd)
    if players < 2 and not estimate.has_session_effects:
        return PopulationFit(estimate)

    rng = np.random.default_rng(seed)
    margin = _FIRST_MARGIN * np.eye(traits)
    for number in range(_MOST_PASSES):
        is_first = number == 0
        used = min(_FIRST_PASS_PLAYERS, players) if is_first else players
        contributions = [one for one in contributions_under(estimate, margin, used) if one]
        if not contributions:
            return PopulationFit(estimate)
        previous = estimate
        estimate = chain_on(contributions, previous, rng).draw(_STEPS_PER_PASS)
        if is_first:
            margin = _MARGIN * np.mean([one.session_uncertainty for one in contributions], axis=0)
        elif _has_settled(estimate, previous, margin, players):
            break
    else:
        note(
            f"Warning: the population was still moving after {_MOST_PASSES} passes. Check the priors' ranges."
        )
    left_out = players - len(contributions)
    if left_out:
        note(
            f"The population leaves out {left_out:,} players for whom the sampler did not converge."
        )
    return _posterior(contributions, estimate, rng)


def fit_to_records(model: Likelihood, records: Sequence[PlayerRecord], seed: int) -> PopulationFit:
    """The same, for records that are in memory, and in this process."""

    def contributions(
        population: Population, margin: np.ndarray, players: int
    ) -> list[Contribution | None]:
        return [contribution_of(model, population, margin, record) for record in records[:players]]

    session_counts = [len(record.sessions) for record in records]
    return fit_population(contributions, session_counts, len(model.priors), seed)
