"""A Gibbs sampler for the population, given every session's site.

Each random effect is written as a *scale* times a *raw effect*. The scale has a normal prior, and the raw effects'
variance a conjugate one. This parameter expansion (Gelman, 2006) gives the standard deviations their half-t
priors, and keeps the chain moving when one of them is near zero.
"""

import numpy as np

from readers.population.conditionals import Conditionals, PopulationState, matvec
from readers.population.model import (
    FREEDOM,
    MEAN_SCALE,
    PLAYER_SCALE,
    SESSION_SCALE,
    Population,
)
from readers.population.sites import COMPONENTS, Sites

# The chain starts from the last estimate of the population, so it needs only a short warm-up.
_WARM_UP_STEPS = 100


def _draw_normal(
    precision: np.ndarray, precision_mean: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    noise = np.linalg.cholesky(precision) @ rng.standard_normal(len(precision_mean))
    return np.linalg.solve(precision, precision_mean + noise)


def _draw_inverse_wishart(freedom: int, scale: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By Bartlett's decomposition, which takes a twentieth of the time that SciPy takes for one draw."""
    size = len(scale)
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(freedom - np.arange(size))))
    root = np.linalg.solve(bartlett, np.linalg.cholesky(scale).T).T
    return root @ root.T


def _draw_t_variances(squares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Student's t is a normal with a random variance. This draws that variance, given a sum of `count` squares."""
    return (FREEDOM + squares) / rng.chisquare(FREEDOM + count, len(squares))


class PopulationChain:
    """One Markov chain, which is warmed up when it is made.

    Args:
        first_sites: For each player, the row of their first site.
        start: The population that the sites were made under. The chain has session effects if this has.
    """

    def __init__(
        self, sites: Sites, first_sites: np.ndarray, start: Population, rng: np.random.Generator
    ) -> None:
        self._sites = sites
        self._first_sites = first_sites
        self._rng = rng
        self._has_session_effects = start.has_session_effects
        self._traits = sites.values.shape[2]
        self._noise_precision = np.linalg.inv(sites.noise)

        self._components = rng.integers(COMPONENTS, size=len(sites.noise))
        self._mean, self._raw_covariance = start.new_player
        self._player_scale = np.ones(self._traits)
        self._raw_session_variance = np.ones(self._traits)
        self._session_scale = np.sqrt(np.diag(start.session_covariance))
        for _ in range(_WARM_UP_STEPS):
            self._step()

    @property
    def _covariance(self) -> np.ndarray:
        return self._raw_covariance * np.outer(self._player_scale, self._player_scale)

    @property
    def _session_sd(self) -> np.ndarray:
        return np.abs(self._session_scale) * np.sqrt(self._raw_session_variance)

    def _draw_mean(self, players: np.ndarray, prior_variance: np.ndarray) -> np.ndarray:
        player_precision = np.linalg.inv(self._covariance)
        precision = len(players) * player_precision + np.diag(1 / prior_variance)
        return _draw_normal(precision, player_precision @ players.sum(axis=0), self._rng)

    def _draw_raw_covariance(self, raw_players: np.ndarray) -> np.ndarray:
        freedom = FREEDOM + self._traits - 1 + len(raw_players)
        scatter = FREEDOM * np.eye(self._traits) + raw_players.T @ raw_players
        return _draw_inverse_wishart(freedom, scatter, self._rng)

    def _draw_mean_and_scales(
        self, measurements: np.ndarray, raw_effects: list[np.ndarray], mean_variance: np.ndarray
    ) -> np.ndarray:
        """Regress the measurements on the raw effects. The rows are the intercept, and then each effect's scale."""
        design = np.stack([np.ones_like(measurements), *raw_effects], axis=1)
        prior_sds = np.repeat([PLAYER_SCALE, SESSION_SCALE][: len(raw_effects)], self._traits)
        prior_variance = np.concatenate([mean_variance, prior_sds**2])
        precision = np.einsum("nki,nij,nlj->kilj", design, self._noise_precision, design)
        precision = precision.reshape(len(prior_variance), -1) + np.diag(1 / prior_variance)
        weighted = np.einsum("nki,ni->ki", design, matvec(self._noise_precision, measurements))
        return _draw_normal(precision, weighted.ravel(), self._rng).reshape(-1, self._traits)

    def _step(self) -> None:
        rng = self._rng
        root = self._player_scale[:, None] * np.linalg.cholesky(self._raw_covariance)
        state = PopulationState(self._mean, root, self._session_sd)
        conditionals = Conditionals(self._sites, self._first_sites, state)
        self._components = conditionals.draw_components(self._components, rng)
        players = conditionals.draw_players(self._components, rng)

        # The mean is drawn twice (interweaving; Yu and Meng, 2011). Here it is given the players' traits, which
        # mixes well when they are measured well. Below it is given their raw effects, which mixes well otherwise.
        mean_variance = MEAN_SCALE**2 * _draw_t_variances((self._mean / MEAN_SCALE) ** 2, 1, rng)
        raw_players = (players - self._draw_mean(players, mean_variance)) / self._player_scale
        self._raw_covariance = self._draw_raw_covariance(raw_players)
        raw_effects = [raw_players[conditionals.player_of_site]]
        if self._has_session_effects:
            sessions = conditionals.draw_session_effects(self._components, players, rng)
            raw_sessions = sessions / self._session_scale
            squares = (raw_sessions**2).sum(axis=0)
            self._raw_session_variance = _draw_t_variances(squares, len(raw_sessions), rng)
            raw_effects.append(raw_sessions)

        measurements = conditionals.measurements(self._components).astype(float)
        coefficients = self._draw_mean_and_scales(measurements, raw_effects, mean_variance)
        self._mean, self._player_scale = coefficients[:2]
        if self._has_session_effects:
            self._session_scale = coefficients[2]

    def draw(self, steps: int) -> Population:
        """The next so many states."""
        states = []
        for _ in range(steps):
            self._step()
            states.append((self._mean, self._covariance, self._session_sd))
        return Population(*map(np.array, zip(*states, strict=True)))
