"""One player's posterior under a fitted population, from the exact likelihood."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from readers.likelihood.fitting import Likelihood, Person, log_likelihoods_of
from readers.likelihood.mixtures import even_points
from readers.likelihood.normal import Normal
from readers.likelihood.sampler import Sample, Sampler
from readers.population.model import Population
from readers.population.sites import Record, Sites, record_of

_PROPOSAL_COMPONENTS = 128  # of a site. They only propose, so a few will do.
_POPULATION_DRAWS = 100
_NEGLIGIBLE_WEIGHT = 1e-6
# The prior probability that a player is not of the population, and comes from the plug-in's priors.
# A normal population has such thin tails that it would otherwise drag an outlier far from their own choices.
_OUTLIER_SHARE = 0.01
_SCREENING_POINTS = 512  # from each of the two
_NEGLIGIBLE_ODDS = 0.01


class _SessionProposal:
    """Draws a session's traits given the player's, from the session's site."""

    def __init__(self, sites: Sites, place: int, session_covariance: np.ndarray) -> None:
        self._values = sites.values[place, :_PROPOSAL_COMPONENTS].astype(float)
        self._log_weights = sites.log_weights[place, :_PROPOSAL_COMPONENTS]
        self._noise = sites.noise[place]
        self._around_player = self._noise + session_covariance
        self._gain = session_covariance @ np.linalg.inv(self._around_player)
        self._root = np.linalg.cholesky(self._gain @ self._noise)

    def _mixture(self, points: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The site's log-density at each point with this noise, and its components' cumulative shares there."""
        kernel = Normal(self._values.mean(axis=0), covariance)
        # Expanding the squared distances leaves one matrix product.
        logs = (points - kernel.mean) @ kernel.precision @ (self._values - kernel.mean).T
        logs += self._log_weights + kernel.log_density(self._values)
        largest = logs.max(axis=1, keepdims=True)
        totals = np.exp((logs - largest).astype(np.float32)).cumsum(axis=1)
        own = kernel.log_density(points) - kernel.log_density(kernel.mean)
        return np.log(totals[:, -1]) + largest[:, 0] + own, totals / totals[:, -1:]

    def draw(self, players: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The session's traits for each player, and the log of their prior density over the proposal's."""
        log_marginal, shares = self._mixture(players, self._around_player)
        components = (shares < rng.random((len(players), 1))).sum(axis=1)
        sessions = players + (self._values[components] - players) @ self._gain.T
        sessions += rng.standard_normal(players.shape) @ self._root.T
        return sessions, log_marginal - self._mixture(sessions, self._noise)[0]


class PlayerPosterior(NamedTuple):
    record: Record
    population: Population
    sample: Sample  # of the player's traits, under the normal prior `population.new_player`

    def _log_weights(self, population: Population) -> tuple[np.ndarray, np.ndarray]:
        """The points that matter, and their log-weights under each draw of a population."""
        kept = self.sample.weights > _NEGLIGIBLE_WEIGHT
        points = self.sample.points[kept]
        sampled = np.log(self.sample.weights[kept]) - self.population.new_player.log_density(points)
        return points, sampled + population.log_densities(points)

    def traits(self, is_new: bool = False) -> Sample:
        """Averaged over draws of the population, and so with its uncertainty.

        The record of a player who `is_new` has not shaped those draws yet, so it reweighs them too.
        """
        points, logs = self._log_weights(self.population.thinned(_POPULATION_DRAWS))
        weights = softmax(logs, axis=None if is_new else 1).sum(axis=0)
        return self.sample._replace(points=points, weights=weights / weights.sum())

    def log_evidence(self, centre: Population) -> float:
        """The log-probability of the player's record, at one draw of the population."""
        return self.sample.log_evidence + float(logsumexp(self._log_weights(centre)[1]))

    def session_draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws × sessions × traits."""
        players, parts = self.traits().resampled(count, rng), self.record.parts
        by_part = [players]
        if self.population.has_session_effects:
            by_part = [
                one.draw(players, rng)[0] for one in _proposals(self.record, self.population)
            ]
        return np.repeat(np.stack(by_part, axis=1), [len(part.sessions) for part in parts], axis=1)


def _proposals(record: Record, population: Population) -> list[_SessionProposal]:
    return [
        _SessionProposal(record.sites, place, population.session_covariance)
        for place in range(len(record.parts))
    ]


def player_posterior(model: Likelihood, population: Population, person: Person) -> PlayerPosterior:
    """Session effects are integrated out by importance sampling within the sampler (Tran and others, 2013)."""
    record = record_of(model, population, person)
    if not population.has_session_effects:
        return PlayerPosterior(record, population, record.alone[0])
    rng, proposals = np.random.default_rng(person.seed), _proposals(record, population)
    likelihoods = [log_likelihoods_of(model, part) for part in record.parts]

    def log_likelihoods(players: np.ndarray) -> np.ndarray:
        total = np.zeros((1, len(players)))
        for proposal, likelihood in zip(proposals, likelihoods, strict=True):
            sessions, log_ratios = proposal.draw(players, rng)
            total += likelihood(sessions) + log_ratios
        return total

    sample = Sampler(log_likelihoods, population.new_player, rng).posterior()
    return PlayerPosterior(record, population, sample)


class PlayerReading(NamedTuple):
    traits: Sample
    as_member: PlayerPosterior  # of the population
    likelier: PlayerPosterior  # that, or the one as an outlier


def _may_be_an_outlier(model: Likelihood, population: Population, person: Person) -> bool:
    """By a rough estimate of the odds, which spares most players a second posterior."""
    member, standard = population.new_player, even_points(_SCREENING_POINTS, len(model.priors))[0]
    points = np.concatenate([standard, member.mean + standard @ member.root.T])
    as_outlier, as_member = logsumexp(
        log_likelihoods_of(model, person)(points).reshape(2, -1), axis=1
    )
    return bool(np.log(_OUTLIER_SHARE) + as_outlier - as_member > np.log(_NEGLIGIBLE_ODDS))


def read_player(
    model: Likelihood, population: Population, person: Person, is_new: bool = False
) -> PlayerReading:
    """The player's traits, as a member of the population or as an outlier, in proportion to the evidence."""
    member = player_posterior(model, population, person)
    own = member.traits(is_new)
    if not _may_be_an_outlier(model, population, person):
        return PlayerReading(own, member, member)
    outlier = player_posterior(model, population.toward_priors(1), person)
    other = outlier.traits()
    share = expit(np.log(_OUTLIER_SHARE) + other.log_evidence - own.log_evidence)
    likelier = outlier if share > 0.5 else member
    mixed = likelier.sample._replace(
        points=np.concatenate([own.points, other.points]),
        weights=np.r_[(1 - share) * own.weights, share * other.weights],
    )
    return PlayerReading(mixed, member, likelier)
