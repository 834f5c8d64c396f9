"""The two levels of normal random effects, and their exact posterior under a normal likelihood.

    a player's effects   ~ Normal(mean, between_players)
    a session's effects  ~ Normal(the player's effects, diag(between_sessions))

Each session's likelihood is given in canonical form: an *information* matrix, and a *shift*, which is that matrix
times the effects at which the likelihood peaks. Several independent populations can be held at once, such as one
for each option's random intercept.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from readers.choices.matrices import (
    as_diagonal,
    cholesky,
    diagonal,
    inverse,
    sandwich,
    summed_by,
    times,
    transposed,
)
from readers.choices.variance_updates import USUAL_VARIANCE, updated_covariance, updated_variances

# In squared log odds. Fitting starts with players further apart than the sessions of one player.
_INITIAL_PLAYER_VARIANCE = 0.2
# A model with no session effects has this variance between sessions, since zero could not be inverted.
_NEGLIGIBLE_VARIANCE = 1e-6


class Nesting(NamedTuple):
    """Sessions within players, and players within populations."""

    player: np.ndarray  # of each session
    population: np.ndarray  # of each player


@dataclass
class EffectDistribution:
    """The population-level parameters of the random effects. Fitting changes them in place."""

    mean: np.ndarray  # populations × effects
    between_players: np.ndarray  # covariances, as populations × effects × effects
    between_sessions: np.ndarray  # variances, as populations × effects
    mean_covariance: np.ndarray  # the posterior covariance of `mean`
    has_session_effects: (
        bool  # whether enough players return for `between_sessions` to be estimated
    )

    @classmethod
    def initial(cls, populations: int, effects: int, has_session_effects: bool) -> Self:
        shape = (populations, effects)
        session_variance = USUAL_VARIANCE if has_session_effects else _NEGLIGIBLE_VARIANCE
        return cls(
            mean=np.zeros(shape),
            between_players=as_diagonal(np.full(shape, _INITIAL_PLAYER_VARIANCE)),
            between_sessions=np.full(shape, session_variance),
            mean_covariance=as_diagonal(np.zeros(shape)),
            has_session_effects=has_session_effects,
        )


class EffectPosterior:
    """The joint normal posterior of all players and sessions, by one pass up the hierarchy and one down.

    With `learn`, the distribution's mean is estimated between the two passes, and its variances take one
    empirical Bayes step after them.

    Attributes:
        players: The posterior means, as players × effects.
        deviations: Those less their population's mean.
        covariance: Each player's posterior covariance, given their population's mean.
        sessions: The posterior means, as sessions × effects. Each includes its player's effects.
    """

    def __init__(
        self,
        distribution: EffectDistribution,
        nesting: Nesting,
        information: np.ndarray,
        shift: np.ndarray,
        learn: bool = False,
    ) -> None:
        self._distribution = distribution
        self._nesting = nesting
        player_count = len(nesting.population)

        # Given its player's effects, a session's posterior mean is `from_own_choices` + `_session_shrinkage` @ those.
        session_precision = 1 / distribution.between_sessions[nesting.population[nesting.player]]
        self._session_covariance = inverse(information + as_diagonal(session_precision))
        self._session_shrinkage = self._session_covariance * session_precision[:, None, :]
        from_own_choices = times(self._session_covariance, shift)

        # Each player's likelihood, with their session effects integrated out.
        passed_up = transposed(self._session_shrinkage) @ information
        self._information = summed_by(nesting.player, player_count, passed_up)
        self._shift = summed_by(nesting.player, player_count, session_precision * from_own_choices)

        player_precision = inverse(distribution.between_players)[nesting.population]
        self.covariance = inverse(self._information + player_precision)
        self._shrinkage = self.covariance @ player_precision
        if learn:
            self._update_mean()

        self._mean = distribution.mean[nesting.population]
        self._mean_covariance = distribution.mean_covariance[nesting.population]
        self.players = times(self.covariance, self._shift) + times(self._shrinkage, self._mean)
        self.deviations = self.players - self._mean
        from_player = times(self._session_shrinkage, self.players[nesting.player])
        self.sessions = from_own_choices + from_player
        if learn:
            self._update_player_covariance()
        if learn and distribution.has_session_effects:
            self._update_session_variances()

    def _summed_by_population(self, population: np.ndarray, values: np.ndarray) -> np.ndarray:
        return summed_by(population, len(self._distribution.mean), values)

    def _update_mean(self) -> None:
        """Its prior is standard normal, since it is only what the fixed effects have left over."""
        distribution = self._distribution
        population = self._nesting.population
        passed_up = transposed(self._shrinkage)
        information = self._summed_by_population(population, passed_up @ self._information)
        shift = self._summed_by_population(population, times(passed_up, self._shift))
        distribution.mean_covariance = inverse(information + np.eye(shift.shape[1]))
        distribution.mean = times(distribution.mean_covariance, shift)

    def _update_player_covariance(self) -> None:
        """The posterior covariance of a player's deviation includes the uncertainty of the population's mean."""
        distribution = self._distribution
        population = self._nesting.population
        by_mean = self._shrinkage - np.eye(self.players.shape[1])  # the deviation's derivative
        deviation_covariance = self.covariance + sandwich(by_mean, self._mean_covariance)
        scatter = self.deviations[:, :, None] * self.deviations[:, None, :]
        explained = distribution.between_players[population] - deviation_covariance
        distribution.between_players = updated_covariance(
            distribution.between_players,
            self._summed_by_population(population, scatter),
            self._summed_by_population(population, explained),
        )

    def _update_session_variances(self) -> None:
        """The posterior variance of a session effect includes the uncertainty of its player's effects."""
        distribution = self._distribution
        player = self._nesting.player
        population = self._nesting.population[player]
        by_player = self._session_shrinkage - np.eye(self.players.shape[1])  # its derivative
        from_player = ((by_player @ self.covariance[player]) * by_player).sum(axis=2)
        variance = diagonal(self._session_covariance) + from_player
        explained_share = 1 - variance / distribution.between_sessions[population]
        squares = (self.sessions - self.players[player]) ** 2
        distribution.between_sessions = updated_variances(
            self._summed_by_population(population, squares),
            self._summed_by_population(population, explained_share.clip(0)),
        )

    @property
    def marginal_covariance(self) -> np.ndarray:
        """Each player's posterior covariance, including the uncertainty of their population's mean."""
        return self.covariance + sandwich(self._shrinkage, self._mean_covariance)

    def uncorrelated(self) -> tuple[np.ndarray, np.ndarray]:
        """The players' deviations and covariances under a prior with the correlations set to zero.

        That prior has the distribution's latest variances, so no posterior variance exceeds those.
        """
        variances = diagonal(self._distribution.between_players)[self._nesting.population]
        covariance = inverse(self._information + as_diagonal(1 / variances))
        deviations = times(covariance, self._shift - times(self._information, self._mean))
        return deviations, covariance

    def errors(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Joint posterior draws of the sessions' effects less their means, as sessions × effects × draws."""
        of_players = cholesky(self.covariance) @ rng.standard_normal((*self.players.shape, count))
        standard = rng.standard_normal((*self.sessions.shape, count))
        of_sessions = cholesky(self._session_covariance) @ standard
        return self._session_shrinkage @ of_players[self._nesting.player] + of_sessions
