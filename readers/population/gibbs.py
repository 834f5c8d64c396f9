"""Sampling the population from everyone's sites.

Each effect is a coefficient times a raw effect with a conjugate prior. This parameter expansion
(Gelman, 2006) gives the half-t priors, and lets the chain move freely when a variance is near zero.
"""

import numpy as np

from readers.population.effects import Conditionals, times
from readers.population.model import (
    FREEDOM,
    MEAN_SCALE,
    PLAYER_SCALE,
    SESSION_SCALE,
    Population,
)
from readers.population.sites import COMPONENTS, Sites

_WARM_UP = 100


def _normal(precision: np.ndarray, shift: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    noise = np.linalg.cholesky(precision) @ rng.standard_normal(len(shift))
    return np.linalg.solve(precision, shift + noise)


def _inverse_wishart(freedom: int, scale: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By Bartlett's decomposition, in a twentieth of the time that SciPy's takes for one draw."""
    size = len(scale)
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(freedom - np.arange(size))))
    root = np.linalg.solve(bartlett, np.linalg.cholesky(scale).T).T
    return root @ root.T


def _t_variances(squares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The variances that make standard normals into Student's t, given sums of `count` squares."""
    return (FREEDOM + squares) / rng.chisquare(FREEDOM + count, len(squares))


class _Chain:
    def __init__(
        self, sites: Sites, starts: np.ndarray, start: Population, rng: np.random.Generator
    ) -> None:
        self._sites, self._starts, self._rng = sites, starts, rng
        self._has_session_effects = start.has_session_effects
        self._traits = traits = sites.values.shape[2]
        self._precision = np.linalg.inv(sites.noise)
        self._components = rng.integers(COMPONENTS, size=len(sites.noise))
        self.mean, self._raw_covariance = start.new_player
        self._player_scale = np.ones(traits)
        self._session_scale = np.sqrt(np.diag(start.session_covariance))
        self._raw_session_variance = np.ones(traits)

    @property
    def covariance(self) -> np.ndarray:
        return self._raw_covariance * np.outer(self._player_scale, self._player_scale)

    @property
    def session_sd(self) -> np.ndarray:
        return np.abs(self._session_scale) * np.sqrt(self._raw_session_variance)

    def _coefficients(
        self, values: np.ndarray, raw_effects: list[np.ndarray], mean_variance: np.ndarray
    ) -> np.ndarray:
        """The mean and each effect's scale, a row each, by regressing the sites' values on the raw effects."""
        design = np.stack([np.ones_like(values), *raw_effects], axis=1)
        scales = [PLAYER_SCALE, SESSION_SCALE][: len(raw_effects)]
        prior_variance = np.r_[mean_variance, np.repeat(scales, self._traits) ** 2]
        precision = np.einsum("nki,nij,nlj->kilj", design, self._precision, design)
        precision = precision.reshape(len(prior_variance), -1) + np.diag(1 / prior_variance)
        shift = np.einsum("nki,ni->ki", design, times(self._precision, values)).ravel()
        return _normal(precision, shift, self._rng).reshape(-1, self._traits)

    def step(self) -> None:
        rng, traits = self._rng, self._traits
        root = self._player_scale[:, None] * np.linalg.cholesky(self._raw_covariance)
        given = Conditionals(self._sites, self._starts, self.mean, root, self.session_sd)
        self._components, players = given.update(self._components, rng)

        # The mean is drawn twice: given the players' traits, which mixes well when they are measured
        # well, and given their raw effects, which does when they are not (Yu and Meng, 2011).
        mean_variance = MEAN_SCALE**2 * _t_variances((self.mean / MEAN_SCALE) ** 2, 1, rng)
        between = np.linalg.inv(self.covariance)
        precision = len(players) * between + np.diag(1 / mean_variance)
        mean = _normal(precision, between @ players.sum(axis=0), rng)

        raw_players = (players - mean) / self._player_scale
        raw_effects = [raw_players[given.owners]]
        squares = FREEDOM * np.eye(traits) + raw_players.T @ raw_players
        self._raw_covariance = _inverse_wishart(FREEDOM + traits - 1 + len(players), squares, rng)
        if self._has_session_effects:
            raw = given.session_effects(self._components, players, rng) / self._session_scale
            self._raw_session_variance = _t_variances((raw**2).sum(axis=0), len(raw), rng)
            raw_effects.append(raw)

        values = given.values(self._components).astype(float)
        coefficients = self._coefficients(values, raw_effects, mean_variance)
        self.mean, self._player_scale = coefficients[:2]
        if self._has_session_effects:
            self._session_scale = coefficients[2]


def sample_population(
    sites: Sites, starts: np.ndarray, start: Population, draws: int, rng: np.random.Generator
) -> Population:
    """Successive draws of one chain. It has session effects if `start` has.

    Args:
        starts: Where each player's sites begin.
        start: The population that the sites were made under.
    """
    chain, kept = _Chain(sites, starts, start, rng), []
    for _ in range(_WARM_UP + draws):
        chain.step()
        kept.append((chain.mean, chain.covariance, chain.session_sd))
    return Population(*map(np.array, zip(*kept[_WARM_UP:], strict=True)))
