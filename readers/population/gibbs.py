"""A Gibbs sampler for the population, given every session's site.

Each trait's standard deviation, between players or between sessions, has an auxiliary *scale* with a normal prior.
Given the scales, the variances have conjugate priors, and with the scales integrated out the standard deviations
are half-t (Gelman, 2006; Huang and Wand, 2013).

Each step draws the population twice (interweaving; Yu and Meng, 2011). The *centred* draw holds the players'
traits fixed, and mixes well when those are measured well. The *non-centred* draw holds fixed the raw effects,
which are the effects divided by their scales, and mixes well when they are measured poorly.
"""

from typing import NamedTuple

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


def _draw_from_precision(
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


def _draw_scales(
    precisions: np.ndarray, freedom: int, prior_sd: float, rng: np.random.Generator
) -> np.ndarray:
    """The auxiliary scales, given the diagonal of the precision matrix whose inverse Wishart prior they scale."""
    rates = FREEDOM * precisions + prior_sd**-2
    return np.sqrt(rng.chisquare(freedom + 1, len(rates)) / rates)


class _RawEffects(NamedTuple):
    """The effects of one level of the model, divided by their scales."""

    values: np.ndarray  # sites × traits
    covariance: np.ndarray
    scale_prior_sd: float


class PopulationChain:
    """One Markov chain, which is warmed up when it is made.

    Args:
        first_sites: For each player, the row of their first site.
        start: The population that the sites were made under. The chain has session effects if this has.
        predictors: Players × standardised variables, on which each player's mean depends linearly. Each slope has
            the prior that the mean has.
    """

    def __init__(
        self,
        sites: Sites,
        first_sites: np.ndarray,
        start: Population,
        rng: np.random.Generator,
        predictors: np.ndarray | None = None,
    ) -> None:
        self._sites = sites
        self._first_sites = first_sites
        self._rng = rng
        self._has_session_effects = start.has_session_effects
        self._traits = sites.values.shape[2]
        self._noise_precision = np.linalg.inv(sites.noise)

        self._components = rng.integers(COMPONENTS, size=len(sites.noise))
        self._design = np.ones((len(first_sites), 1))
        if predictors is not None:
            self._design = np.hstack([self._design, predictors])
        # The first row is the population's mean, and the others are the slopes on the predictors.
        self._coefficients = np.zeros((self._design.shape[1], self._traits))
        self._coefficients[0], self._covariance = start.new_player
        self._session_sd = np.sqrt(np.diag(start.session_covariance))
        for _ in range(_WARM_UP_STEPS):
            self._step()

    def _centred_means(self, players: np.ndarray, prior_variance: np.ndarray) -> np.ndarray:
        """Draw the coefficients of a regression of the players' traits, and give each player's mean."""
        player_precision = np.linalg.inv(self._covariance)
        precision = np.kron(self._design.T @ self._design, player_precision)
        weighted = (self._design.T @ players @ player_precision).ravel()
        drawn = _draw_from_precision(precision + np.diag(1 / prior_variance), weighted, self._rng)
        return self._design @ drawn.reshape(self._coefficients.shape)

    def _centred_players(self, effects: np.ndarray, player_of_site: np.ndarray) -> _RawEffects:
        """Draw the scales and the covariance between players, given their deviations from the mean."""
        freedom = FREEDOM + self._traits - 1
        precisions = np.diag(np.linalg.inv(self._covariance))
        raw = effects / _draw_scales(precisions, freedom, PLAYER_SCALE, self._rng)
        scatter = FREEDOM * np.eye(self._traits) + raw.T @ raw
        covariance = _draw_inverse_wishart(freedom + len(raw), scatter, self._rng)
        return _RawEffects(raw[player_of_site], covariance, PLAYER_SCALE)

    def _centred_sessions(self, effects: np.ndarray) -> _RawEffects:
        """Draw the scales and the variances between sessions, given the session effects."""
        raw = effects / _draw_scales(self._session_sd**-2, FREEDOM, SESSION_SCALE, self._rng)
        variances = _draw_t_variances((raw**2).sum(axis=0), len(raw), self._rng)
        return _RawEffects(raw, np.diag(variances), SESSION_SCALE)

    def _non_centred(
        self,
        measurements: np.ndarray,
        fixed: np.ndarray,
        levels: list[_RawEffects],
        mean_variance: np.ndarray,
    ) -> np.ndarray:
        """Regress the measurements on `fixed`, which is each site's row of the design, and on the raw effects.

        The rows of the result are the coefficients, and then each level's scales.
        """
        for_each_trait = np.repeat(fixed[:, :, None], self._traits, axis=2)
        design = np.concatenate([for_each_trait, *(one.values[:, None] for one in levels)], axis=1)
        scale_sds = np.repeat([one.scale_prior_sd for one in levels], self._traits)
        prior_variance = np.concatenate([mean_variance, scale_sds**2])
        precision = np.einsum("nki,nij,nlj->kilj", design, self._noise_precision, design)
        precision = precision.reshape(len(prior_variance), -1) + np.diag(1 / prior_variance)
        weighted = np.einsum("nki,ni->ki", design, matvec(self._noise_precision, measurements))
        return _draw_from_precision(precision, weighted.ravel(), self._rng).reshape(
            -1, self._traits
        )

    def _step(self) -> None:
        rng = self._rng
        # 1. The sites' components and the players' traits, given the population.
        means = self._design @ self._coefficients
        state = PopulationState(means, np.linalg.cholesky(self._covariance), self._session_sd)
        conditionals = Conditionals(self._sites, self._first_sites, state)
        self._components = conditionals.draw_components(self._components, rng)
        players = conditionals.draw_players(self._components, rng)

        # 2. The centred draw of the population. It is not kept: its purpose is to redefine the raw effects.
        squares = (self._coefficients.ravel() / MEAN_SCALE) ** 2
        mean_variance = MEAN_SCALE**2 * _draw_t_variances(squares, 1, rng)
        player_effects = players - self._centred_means(players, mean_variance)
        levels = [self._centred_players(player_effects, conditionals.player_of_site)]
        if self._has_session_effects:
            session_effects = conditionals.draw_session_effects(self._components, players, rng)
            levels.append(self._centred_sessions(session_effects))

        # 3. The non-centred draw, given those raw effects, which is the chain's next state.
        measurements = conditionals.measurements(self._components).astype(float)
        fixed = self._design[conditionals.player_of_site]
        drawn = self._non_centred(measurements, fixed, levels, mean_variance)
        self._coefficients, scales = np.split(drawn, [len(self._coefficients)])
        self._covariance = levels[0].covariance * np.outer(scales[0], scales[0])
        if self._has_session_effects:
            self._session_sd = np.abs(scales[1]) * np.sqrt(np.diag(levels[1].covariance))

    def draw(self, steps: int) -> Population:
        """The next so many states."""
        states = []
        for _ in range(steps):
            self._step()
            states.append((self._coefficients[0], self._covariance, self._session_sd))
        return Population(*map(np.array, zip(*states, strict=True)))

    def draw_slopes(self, steps: int) -> np.ndarray:
        """The next so many slopes, in residual standard deviations, as steps × predictors × traits."""
        slopes = []
        for _ in range(steps):
            self._step()
            slopes.append(self._coefficients[1:] / np.sqrt(np.diag(self._covariance)))
        return np.array(slopes)
