"""The Gibbs updates below the population: each site's component, each player's traits and each session effect.

Given its component, a site is a normal measurement of the session's traits, so the last two are conjugate.
"""

from typing import NamedTuple

import numpy as np

from readers.population.sites import COMPONENTS, Sites

# A component is redrawn from among itself and this many random others, which is far cheaper than from all.
_PROPOSED_COMPONENTS = 5
# Components and players are updated this many times for each update of the population, which costs more.
_SWEEPS = 2


def matvec(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", matrices, vectors)


def _posterior_root(prior_root: np.ndarray, data_precision: np.ndarray) -> np.ndarray:
    """A square root of the posterior covariance, from one of the prior's. The prior may be singular."""
    whitened = np.eye(prior_root.shape[-1]) + prior_root.mT @ data_precision @ prior_root
    return prior_root @ np.linalg.inv(np.linalg.cholesky(whitened)).mT


def _draw_from_covariance_root(
    root: np.ndarray, precision_mean: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """From the normal whose covariance is C = root root', and whose mean is C times `precision_mean`."""
    return matvec(root, matvec(root.mT, precision_mean) + rng.standard_normal(precision_mean.shape))


class PopulationState(NamedTuple):
    """The population's parameters at one step of the chain."""

    mean: np.ndarray  # one for everyone, or players × traits
    root: np.ndarray  # a square root of the covariance between players
    session_sd: np.ndarray


class Conditionals:
    """The full conditionals under one state of the population.

    Args:
        first_sites: For each player, the row of their first site. A player's sites are adjacent.

    Attributes:
        player_of_site: For each site, the player whom it belongs to.
    """

    def __init__(self, sites: Sites, first_sites: np.ndarray, population: PopulationState) -> None:
        self._sites = sites
        self._first_sites = first_sites
        self._population = population
        self._rows = np.arange(len(sites.noise))
        self.player_of_site = np.searchsorted(first_sites, self._rows, "right") - 1
        self._player_means = np.broadcast_to(
            population.mean, (len(first_sites), len(population.root))
        )
        self._site_means = self._player_means[self.player_of_site]
        # A site's value differs from its player's traits by the site's noise and the session effect.
        self._site_precision = np.linalg.inv(sites.noise + np.diag(population.session_sd**2))
        self._player_root = _posterior_root(population.root, self._by_player(self._site_precision))

    def _by_player(self, of_sites: np.ndarray) -> np.ndarray:
        return np.add.reduceat(of_sites, self._first_sites)

    def measurements(self, components: np.ndarray) -> np.ndarray:
        """Each site's value at its component."""
        return self._sites.values[self._rows, components]

    def draw_players(self, components: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each player's traits, with their session effects integrated out."""
        weighted = matvec(self._site_precision, self.measurements(components) - self._site_means)
        return self._player_means + _draw_from_covariance_root(
            self._player_root, self._by_player(weighted), rng
        )

    def _redraw_around(
        self,
        components: np.ndarray,
        centres: np.ndarray,
        precision: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """One step of iterated sampling-importance-resampling, where each site's value is normal about a centre."""
        proposed = rng.integers(COMPONENTS, size=(_PROPOSED_COMPONENTS, *components.shape))
        candidates = np.concatenate([components[None], proposed])
        residuals = self.measurements(candidates) - centres
        squares = np.einsum("...d,...d->...", residuals, matvec(precision, residuals))
        log_weights = self._sites.log_weights[self._rows, candidates] - squares / 2
        # The largest, after adding Gumbel noise, is a draw in proportion to the weights.
        chosen = (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=0)
        return candidates[chosen, self._rows]

    def draw_components(self, components: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        _, root, session_sd = self._population
        if len(self._first_sites) == len(components):
            # With one site each, the players' traits can be integrated out, and the chain mixes much faster.
            covariance = self._sites.noise + (root @ root.T + np.diag(session_sd**2))
            return self._redraw_around(components, self._site_means, np.linalg.inv(covariance), rng)
        for _ in range(_SWEEPS):
            players = self.draw_players(components, rng)
            components = self._redraw_around(
                components, players[self.player_of_site], self._site_precision, rng
            )
        return components

    def draw_session_effects(
        self, components: np.ndarray, players: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        precision = np.linalg.inv(self._sites.noise)
        residuals = self.measurements(components) - players[self.player_of_site]
        root = _posterior_root(np.diag(self._population.session_sd), precision)
        return _draw_from_covariance_root(root, matvec(precision, residuals), rng)
