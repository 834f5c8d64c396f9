"""Normal random effects: correlated ones for each player, and independent ones for each of their sessions.

What a session's choices say about its effects comes in as a Gaussian: an information matrix, and that
matrix times the value that they point to, which is called the shift. Several populations may be held at
once, such as one for each option's random intercept.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

_USUAL_VARIANCE = 0.05  # one player's worth of this keeps a variance from collapsing to nothing
_FIRST_VARIANCE = 0.2  # between players, where fitting starts
_NO_VARIANCE = 1e-6


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nj->ni", matrices, vectors)


def _inverse(matrices: np.ndarray) -> np.ndarray:
    return 1 / matrices if matrices.shape[1] == 1 else np.linalg.inv(matrices)


def _root(covariance: np.ndarray) -> np.ndarray:
    return np.sqrt(covariance) if covariance.shape[1] == 1 else np.linalg.cholesky(covariance)


def _diagonal(matrices: np.ndarray) -> np.ndarray:
    return matrices.diagonal(0, 1, 2)


def _as_diagonal(vectors: np.ndarray) -> np.ndarray:
    return vectors[:, :, None] * np.eye(vectors.shape[1])


def _sandwich(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    return outer @ inner @ outer.swapaxes(1, 2)


def _summed(values: np.ndarray, owner: np.ndarray, owners: int) -> np.ndarray:
    members = sparse.csr_array(
        (np.ones(len(owner)), (owner, np.arange(len(owner)))), (owners, len(owner))
    )
    return (members @ values.reshape(len(owner), -1)).reshape(owners, *values.shape[1:])


def _learnt_variances(squares: np.ndarray, known: np.ndarray) -> np.ndarray:
    """MacKay's (1992) update: the squared departures over the number that the data determine.

    Each population borrows two members' worth from all populations.
    """
    overall = (squares.sum(axis=0) + _USUAL_VARIANCE) / (known.sum(axis=0) + 1)
    return (squares + 2 * overall) / (known + 2)


def _learnt_covariance(old: np.ndarray, scatter: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """MacKay's update of the variances given the correlations, and then of the correlations.

    `scatter` sums the outer products of the players' departures, and `explained` is its expectation under
    `old`. Imagined players, one for each effect, have no correlations. They shrink the learnt ones toward
    zero, as an inverse Wishart prior does, and keep the matrix positive definite.
    """
    precision, imagined = _inverse(old), old.shape[1]
    variances = _learnt_variances(
        (_diagonal(old) * _diagonal(precision @ scatter)).clip(0),
        _diagonal(precision @ explained).clip(0),
    )
    root = _root(old)
    whiten = _inverse(root)
    known, directions = np.linalg.eigh(_sandwich(whiten, explained))
    per_player = _sandwich(directions, _as_diagonal((known.clip(0) + imagined) ** -0.5))
    new = _sandwich(root @ per_player @ whiten, scatter + imagined * _as_diagonal(variances))
    return _sandwich(_as_diagonal(np.sqrt(variances / _diagonal(new))), new)


class Nesting(NamedTuple):
    player: np.ndarray  # of each session
    population: np.ndarray  # of each player


@dataclass
class EffectDistribution:
    """The first axis of each array is for the populations, and the others are for the effects."""

    mean: np.ndarray
    between_players: np.ndarray  # covariances
    between_sessions: np.ndarray  # variances
    mean_covariance: np.ndarray
    has_session_effects: bool  # whether enough players return for `between_sessions` to be learnt

    @classmethod
    def guessed(cls, populations: int, effects: int, has_session_effects: bool) -> Self:
        ones = np.ones((populations, effects))
        return cls(
            0 * ones,
            _as_diagonal(_FIRST_VARIANCE * ones),
            (_USUAL_VARIANCE if has_session_effects else _NO_VARIANCE) * ones,
            _as_diagonal(0 * ones),
            has_session_effects,
        )


class EffectPosterior:
    """Every session and player, given each session's evidence. With `learn`, the population moves a step too."""

    def __init__(
        self,
        population: EffectDistribution,
        nesting: Nesting,
        information: np.ndarray,
        shift: np.ndarray,
        learn: bool = False,
    ) -> None:
        self._population, self._nesting = population, nesting
        player, member_of = nesting
        precision = 1 / population.between_sessions[member_of[player]]
        self._within = _inverse(information + _as_diagonal(precision))
        self._pull = self._within * precision[:, None, :]
        session = _times(self._within, shift)
        # The evidence on each player, with their session effects integrated out.
        self._information = _summed(self._pull.swapaxes(1, 2) @ information, player, len(member_of))
        self._shift = _summed(precision * session, player, len(member_of))

        precision = _inverse(population.between_players)[member_of]
        self.covariance = _inverse(self._information + precision)
        self._shrinkage = self.covariance @ precision
        if learn:
            self._learn_mean()
        self._mean = population.mean[member_of]
        self._mean_covariance = population.mean_covariance[member_of]
        self.players = _times(self.covariance, self._shift) + _times(self._shrinkage, self._mean)
        self.departures = self.players - self._mean
        self.sessions = session + _times(self._pull, self.players[player])
        if learn:
            self._learn_spreads()

    def _learn_mean(self) -> None:
        """Its prior is standard normal, since it is only what the fixed effects have left."""
        population, passed = self._population, self._shrinkage.swapaxes(1, 2)
        information, shift = (
            _summed(one, self._nesting.population, len(population.mean))
            for one in (passed @ self._information, _times(passed, self._shift))
        )
        population.mean_covariance = _inverse(information + np.eye(shift.shape[1]))
        population.mean = _times(population.mean_covariance, shift)

    def _learn_spreads(self) -> None:
        """The posterior variance of a departure includes what its parent's uncertainty passes on."""
        population, (player, member_of) = self._population, self._nesting
        identity, populations = np.eye(self.players.shape[1]), len(population.mean)
        covariance = self.covariance + _sandwich(self._shrinkage - identity, self._mean_covariance)
        scatter = self.departures[:, :, None] * self.departures[:, None, :]
        explained = population.between_players[member_of] - covariance
        population.between_players = _learnt_covariance(
            population.between_players,
            _summed(scatter, member_of, populations),
            _summed(explained, member_of, populations),
        )
        if population.has_session_effects:
            slack, owner = self._pull - identity, member_of[player]
            passed_on = ((slack @ self.covariance[player]) * slack).sum(axis=2)
            known = 1 - (_diagonal(self._within) + passed_on) / population.between_sessions[owner]
            population.between_sessions = _learnt_variances(
                _summed((self.sessions - self.players[player]) ** 2, owner, populations),
                _summed(known.clip(0), owner, populations),
            )

    @property
    def whole_covariance(self) -> np.ndarray:
        """Of the players, allowing for the population's mean being uncertain too."""
        return self.covariance + _sandwich(self._shrinkage, self._mean_covariance)

    def uncorrelated(self) -> tuple[np.ndarray, np.ndarray]:
        """The players' departures and covariances, if no effect could borrow from a correlated one.

        They are under the population's latest variances, so a covariance never exceeds those.
        """
        variances = _diagonal(self._population.between_players)[self._nesting.population]
        covariance = _inverse(self._information + _as_diagonal(1 / variances))
        return _times(covariance, self._shift - _times(self._information, self._mean)), covariance

    def errors(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws of how far the sessions may be from their means, as sessions × effects × draws."""
        of_players = _root(self.covariance) @ rng.standard_normal((*self.players.shape, count))
        of_sessions = _root(self._within) @ rng.standard_normal((*self.sessions.shape, count))
        return self._pull @ of_players[self._nesting.player] + of_sessions
