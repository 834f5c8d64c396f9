"""Sampling players' and sessions' traits from their sites, given the population."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from readers.likelihood.mixtures import even_points
from readers.likelihood.normal import Normal
from readers.population.model import Population
from readers.population.sites import COMPONENTS, Sites

_RIVALS = 3  # components that are proposed against the present one, in each update
_POPULATIONS, _CHAINS_EACH, _SWEEPS = 100, 8, 8  # for one player's posterior
_EVIDENCE_POINTS = 256
_PROPOSAL_INFLATION = 1.5  # of the covariance, so that importance weights stay bounded


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", matrices, vectors)


def _diagonal(values: np.ndarray) -> np.ndarray:
    return values[..., None] * np.eye(values.shape[-1])


def _posterior_root(root: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """A square root of the covariance that is left when data of this precision meet a prior of this root.

    The prior is never inverted, so it may be singular.
    """
    whitened = np.eye(root.shape[-1]) + root.mT @ precision @ root
    return root @ np.linalg.inv(np.linalg.cholesky(whitened)).mT


def _drawn(root: np.ndarray, shift: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From the normal with this root of its covariance, whose mean is that covariance times `shift`."""
    return times(root, times(root.mT, shift) + rng.standard_normal(shift.shape))


class Conditionals:
    """The Gibbs updates below the population. Leading axes of its parameters are separate chains.

    Args:
        starts: Where each player's sites begin.
        mean, root, session_sd: The population's, each with an axis of length 1 for the players.
            `root` is a square root of the covariance.
    """

    def __init__(
        self,
        sites: Sites,
        starts: np.ndarray,
        mean: np.ndarray,
        root: np.ndarray,
        session_sd: np.ndarray,
    ) -> None:
        self._sites, self._starts, self._mean, self._session_sd = sites, starts, mean, session_sd
        self._rows = np.arange(len(sites.noise))
        self.owners = np.searchsorted(starts, self._rows, "right") - 1
        # Of a site's value around its player's traits.
        self._precision = np.linalg.inv(sites.noise + _diagonal(session_sd**2))
        self._root = _posterior_root(root, np.add.reduceat(self._precision, starts, axis=-3))

    def values(self, components: np.ndarray) -> np.ndarray:
        return self._sites.values[self._rows, components]

    def players(self, components: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shifts = times(self._precision, self.values(components) - self._mean)
        return self._mean + _drawn(self._root, np.add.reduceat(shifts, self._starts, axis=-2), rng)

    def components(
        self, components: np.ndarray, players: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """One step of iterated sampling-importance-resampling."""
        rivals = rng.integers(COMPONENTS, size=(_RIVALS, *components.shape))
        candidates = np.concatenate([components[None], rivals])
        gaps = self.values(candidates) - players[..., self.owners, :]
        squares = np.einsum("...d,...d->...", gaps, times(self._precision, gaps))
        logits = self._sites.log_weights[self._rows, candidates] - squares / 2
        chosen = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
        return np.take_along_axis(candidates, chosen[None], axis=0)[0]

    def session_effects(
        self, components: np.ndarray, players: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        precision = np.linalg.inv(self._sites.noise)
        gaps = self.values(components) - players[..., self.owners, :]
        root = _posterior_root(_diagonal(self._session_sd), precision)
        return _drawn(root, times(precision, gaps), rng)


class PlayerDraws(NamedTuple):
    player: np.ndarray  # draws × traits
    sessions: np.ndarray  # draws × sites × traits


def draw_player(sites: Sites, population: Population, rng: np.random.Generator) -> PlayerDraws:
    """One player's posterior. Short chains run under many draws of the population, to carry its uncertainty."""
    mean, covariance, session_sd = (
        draws[:, None, None] for draws in population.thinned(_POPULATIONS)
    )
    given = Conditionals(sites, np.array([0]), mean, np.linalg.cholesky(covariance), session_sd)
    count, _, traits = sites.values.shape
    components = rng.integers(COMPONENTS, size=(_POPULATIONS, _CHAINS_EACH, count))
    for _ in range(_SWEEPS):
        players = given.players(components, rng)
        components = given.components(components, players, rng)
    sessions = players + given.session_effects(components, players, rng)
    return PlayerDraws(players.reshape(-1, traits), sessions.reshape(-1, count, traits))


def log_evidence(sites: Sites, population: Population, posterior: Normal) -> float:
    """The log-probability of one player's record under a population of one draw, by importance sampling.

    `posterior` has the moments of the player's traits.
    """
    proposal = Normal(posterior.mean, _PROPOSAL_INFLATION * posterior.covariance)
    players = proposal.mean + even_points(_EVIDENCE_POINTS, len(proposal.mean))[0] @ proposal.root.T
    logs = population.new_player.log_density(players) - proposal.log_density(players)
    for values, log_weights, noise, log_scale in zip(*sites, strict=True):
        # The cross term of each squared distance is one matrix product.
        around = Normal(posterior.mean, noise + population.session_covariance)
        cross = (players - around.mean) @ around.precision @ (values - around.mean).T
        components = logsumexp(cross + log_weights + around.log_density(values), axis=1)
        logs += (
            log_scale + components + around.log_density(players) - around.log_density(around.mean)
        )
    return float(logsumexp(logs) - np.log(_EVIDENCE_POINTS))
