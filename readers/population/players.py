"""One player's posterior under a fitted population.

It is sampled from the exact likelihood. Sites serve here only as proposals for the session effects.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from readers.population.model import Population
from readers.population.sites import CavityWidening, PlayerSites, Sites, player_sites
from readers.sampling.importance import ImportanceSampler, WeightedSample
from readers.sampling.likelihood import Likelihood, PlayerRecord, record_log_likelihoods
from readers.sampling.normal import Normal
from readers.sampling.proposals import sobol_points

# Of a site's components, a proposal uses this many. The importance weights correct it, so a few will do.
_PROPOSAL_COMPONENTS = 128
# A draw of a session's traits is resampled from this many proposals, which are already close to the posterior.
_PROPOSALS_PER_DRAW = 16
_POPULATION_DRAWS = 100  # that a player's posterior is averaged over
_NEGLIGIBLE_WEIGHT = 1e-6
# A proposal should be wider than its target, so cavities get this share of the population's covariance added.
_MARGIN = 0.05

# The prior probability that a player is an outlier, whose traits come from the plug-in's priors.
# A normal population has such thin tails that it would otherwise pull an outlier far from their own choices.
_OUTLIER_PROBABILITY = 0.01
# The odds of that are first estimated roughly, from this many points under each hypothesis.
_SCREENING_POINTS = 512
_NEGLIGIBLE_ODDS = 0.01


class _MixtureAtPoints(NamedTuple):
    log_densities: np.ndarray  # up to a constant
    cumulative_shares: np.ndarray  # points × components


class _ProposedSessions(NamedTuple):
    traits: np.ndarray
    log_ratios: np.ndarray  # of their density given the player, over the proposal's


def _drawn_from(cumulative_shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random column for each row, where the row holds the columns' cumulative probabilities."""
    return (cumulative_shares[:, :-1] < rng.random((len(cumulative_shares), 1))).sum(axis=1)


class _SessionProposal:
    """Proposes a session's traits given the player's, from their posterior with the site as the likelihood."""

    def __init__(self, sites: Sites, row: int, session_covariance: np.ndarray) -> None:
        self._values = sites.values[row, :_PROPOSAL_COMPONENTS].astype(float)
        self._log_weights = sites.log_weights[row, :_PROPOSAL_COMPONENTS]
        self._noise = sites.noise[row]
        self._noise_about_player = self._noise + session_covariance
        # Given a component, this is a Kalman update of the player's traits by the component's value.
        self._gain = session_covariance @ np.linalg.inv(self._noise_about_player)
        self._posterior_root = np.linalg.cholesky(self._gain @ self._noise)

    def _mixture_at(self, points: np.ndarray, noise: np.ndarray) -> _MixtureAtPoints:
        """The site's mixture with this noise."""
        kernel = Normal(self._values.mean(axis=0), noise)
        # For a point x and a value v, both less the kernel's mean, and the kernel's precision P:
        #     -(x - v)' P (x - v) / 2 = -x' P x / 2 - v' P v / 2 + x' P v
        # Only the last term needs every pair, and it is one matrix product.
        of_points = kernel.log_density(points) - kernel.log_density(kernel.mean)
        of_components = self._log_weights + kernel.log_density(self._values)
        products = (points - kernel.mean) @ kernel.precision @ (self._values - kernel.mean).T
        log_terms = products + of_components
        largest = log_terms.max(axis=1, keepdims=True)
        totals = np.exp((log_terms - largest).astype(np.float32)).cumsum(axis=1)
        log_densities = np.log(totals[:, -1]) + largest[:, 0] + of_points
        return _MixtureAtPoints(log_densities, totals / totals[:, -1:])

    def draw(self, players: np.ndarray, rng: np.random.Generator) -> _ProposedSessions:
        """One session for each row of `players`."""
        # Pick one of the site's components, by how well the player's traits explain its value.
        at_players = self._mixture_at(players, self._noise_about_player)
        components = _drawn_from(at_players.cumulative_shares, rng)

        # Given that component, the session's traits are normal, between the player's and the component's value.
        means = players + (self._values[components] - players) @ self._gain.T
        sessions = means + rng.standard_normal(players.shape) @ self._posterior_root.T

        # The proposal is p(session | player) × site(session) / site(player), where site(player) has the session
        # effect integrated out. So p(session | player) over the proposal is site(player) / site(session).
        at_sessions = self._mixture_at(sessions, self._noise)
        return _ProposedSessions(sessions, at_players.log_densities - at_sessions.log_densities)


def _session_proposals(player: PlayerSites, population: Population) -> list[_SessionProposal]:
    return [
        _SessionProposal(player.mixtures, row, population.session_covariance)
        for row in range(len(player.records))
    ]


def _session_given_player(
    model: Likelihood,
    record: PlayerRecord,
    proposal: _SessionProposal,
    players: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """A posterior draw of the session's traits for each row of `players`, by importance resampling."""
    proposed = proposal.draw(np.repeat(players, _PROPOSALS_PER_DRAW, axis=0), rng)
    log_weights = record_log_likelihoods(model, record)(proposed.traits)[0] + proposed.log_ratios
    weights = softmax(log_weights.reshape(len(players), _PROPOSALS_PER_DRAW), axis=1)
    first_rows = np.arange(len(players)) * _PROPOSALS_PER_DRAW
    return proposed.traits[first_rows + _drawn_from(weights.cumsum(axis=1), rng)]


class PlayerPosterior(NamedTuple):
    """A player's traits, sampled with `population.new_player` as their prior, and reweighted for each use."""

    sites: PlayerSites
    population: Population
    sample: WeightedSample

    def _reweighted_to(self, population: Population) -> tuple[np.ndarray, np.ndarray]:
        """The points that carry weight, and their log-weights under each draw, as draws × points."""
        kept = self.sample.weights > _NEGLIGIBLE_WEIGHT
        points, log_weights = self.sample.points[kept], np.log(self.sample.weights[kept])
        without_prior = log_weights - self.population.new_player.log_density(points)
        return points, without_prior + population.log_densities(points)

    def traits(self, is_new: bool = False) -> WeightedSample:
        """The posterior averaged over draws of the population, so that it includes their uncertainty.

        Args:
            is_new: Whether the population was fitted without this player. If so, their record has yet to
                update it, and each draw is weighted by how well it predicts them.
        """
        points, log_weights = self._reweighted_to(self.population.thinned(_POPULATION_DRAWS))
        if is_new:
            # Normalise over all draws together, so that a draw that predicts the player counts for more.
            weights = softmax(log_weights).sum(axis=0)
        else:
            # Normalise within each draw, so that all draws count alike.
            within_draws = softmax(log_weights, axis=1)
            weights = within_draws.sum(axis=0)
        return self.sample._replace(points=points, weights=weights / weights.sum())

    def log_evidence(self, population: Population) -> float:
        """The log-probability of the player's record under a population that has one draw."""
        _, log_weights = self._reweighted_to(population)
        return self.sample.log_evidence + float(logsumexp(log_weights))

    def session_draws(self, model: Likelihood, count: int, rng: np.random.Generator) -> np.ndarray:
        """Posterior draws of each session's traits, as draws × sessions × traits."""
        players = self.traits().resampled(count, rng)
        by_site = [players]
        if self.population.has_session_effects:
            proposals = _session_proposals(self.sites, self.population)
            by_site = [
                _session_given_player(model, record, proposal, players, rng)
                for record, proposal in zip(self.sites.records, proposals, strict=True)
            ]
        sessions_per_site = [len(record.sessions) for record in self.sites.records]
        return np.repeat(np.stack(by_site, axis=1), sessions_per_site, axis=1)


def player_posterior(
    model: Likelihood, population: Population, record: PlayerRecord
) -> PlayerPosterior:
    """Session effects are integrated out by importance sampling squared (Tran and others, 2013).

    That is, each point's likelihood is itself an unbiased estimate, from one proposed effect for each session.
    """
    margin = _MARGIN * population.new_player.covariance
    # The first cavity is not widened, since the posteriors under it are reported for single sessions.
    widening = CavityWidening(first=np.zeros_like(margin), updated=margin)
    sites = player_sites(model, population, record, widening, follows_ridge=model.is_redundant)
    if not population.has_session_effects:
        return PlayerPosterior(sites, population, sites.separate_posteriors[0])
    rng = np.random.default_rng(record.seed)
    proposals = _session_proposals(sites, population)
    likelihoods = [record_log_likelihoods(model, one) for one in sites.records]

    def estimated_log_likelihoods(players: np.ndarray) -> np.ndarray:
        total = np.zeros((1, len(players)))
        for proposal, log_likelihood in zip(proposals, likelihoods, strict=True):
            sessions = proposal.draw(players, rng)
            total += log_likelihood(sessions.traits) + sessions.log_ratios
        return total

    sample = ImportanceSampler(estimated_log_likelihoods, population.new_player, rng).posterior()
    return PlayerPosterior(sites, population, sample)


class PlayerReading(NamedTuple):
    """A player may be a member of the population, or an outlier."""

    traits: WeightedSample  # the mixture of the two posteriors, which a profile summarises
    as_member: PlayerPosterior
    as_likelier_kind: PlayerPosterior  # as a member or as an outlier, whichever is more probable


def _may_be_an_outlier(model: Likelihood, population: Population, record: PlayerRecord) -> bool:
    """A rough test, which spares most players a second posterior."""
    member = population.new_player
    from_priors = sobol_points(_SCREENING_POINTS, len(model.priors)).normal
    from_population = member.mean + from_priors @ member.root.T
    points = np.concatenate([from_priors, from_population])
    log_likelihoods = record_log_likelihoods(model, record)(points)
    as_outlier, as_member = logsumexp(log_likelihoods.reshape(2, -1), axis=1)
    log_odds = np.log(_OUTLIER_PROBABILITY) + as_outlier - as_member
    return bool(log_odds > np.log(_NEGLIGIBLE_ODDS))


def read_player(
    model: Likelihood, population: Population, record: PlayerRecord, is_new: bool = False
) -> PlayerReading:
    """The player's traits as a member and as an outlier, mixed by the posterior probability of each."""
    member = player_posterior(model, population, record)
    as_member = member.traits(is_new)
    if not _may_be_an_outlier(model, population, record):
        return PlayerReading(as_member, member, member)
    outlier = player_posterior(model, population.toward_priors(1), record)
    as_outlier = outlier.traits()
    log_odds = np.log(_OUTLIER_PROBABILITY) + as_outlier.log_evidence - as_member.log_evidence
    probability = expit(log_odds)
    likelier = outlier if log_odds > 0 else member
    mixture = likelier.sample._replace(
        points=np.concatenate([as_member.points, as_outlier.points]),
        weights=np.concatenate(
            [(1 - probability) * as_member.weights, probability * as_outlier.weights]
        ),
    )
    return PlayerReading(mixture, member, likelier)
