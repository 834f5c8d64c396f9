"""Effects that vary between players, and again between each player's sessions, all normally.

A *cell* is a session's value of a block of effects, a *unit* is a player's, and a *group* is the
population's. What a session's choices say about its cell comes in as a Gaussian: an information matrix,
and that matrix times the value that they point to.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

_USUAL_VARIANCE = 0.05  # one player's worth of this keeps a variance from collapsing to nothing
_NO_VARIANCE = 1e-6


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nj->ni", matrices, vectors)


def _covariance(information: np.ndarray, precision: np.ndarray) -> np.ndarray:
    total = information + precision[:, :, None] * np.eye(size := precision.shape[1])
    return 1 / total if size == 1 else np.linalg.inv(total)


def _root(covariance: np.ndarray) -> np.ndarray:
    return np.sqrt(covariance) if covariance.shape[1] == 1 else np.linalg.cholesky(covariance)


def _passed_on(pull: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """What the uncertainty of a parent adds to the variance of a child's departure from it."""
    slack = pull - np.eye(pull.shape[1])
    return ((slack @ covariance) * slack).sum(axis=2)


def _summed(values: np.ndarray, owner: np.ndarray, owners: int) -> np.ndarray:
    members = sparse.csr_array(
        (np.ones(len(owner)), (owner, np.arange(len(owner)))), (owners, len(owner))
    )
    return (members @ values.reshape(len(owner), -1)).reshape(owners, *values.shape[1:])


def _learnt_variance(
    old: np.ndarray, group: np.ndarray, departure: np.ndarray, doubt: np.ndarray
) -> np.ndarray:
    """MacKay's (1992) update. Each group borrows two players' worth from all groups."""
    squares = _summed(departure**2, group, len(old))
    known = _summed((1 - doubt / old[group]).clip(0), group, len(old))
    overall = (squares.sum(axis=0) + _USUAL_VARIANCE) / (known.sum(axis=0) + 1)
    return (squares + 2 * overall) / (known + 2)


class Nesting(NamedTuple):
    unit: np.ndarray  # of each cell
    group: np.ndarray  # of each unit


@dataclass
class Population:
    """Each is groups × effects."""

    mean: np.ndarray
    between_players: np.ndarray
    between_sessions: np.ndarray
    mean_covariance: np.ndarray
    has_moods: bool  # whether enough players have several sessions to learn `between_sessions`

    @classmethod
    def guessed(cls, groups: int, effects: int, has_moods: bool) -> Self:
        ones = np.ones((groups, effects))
        mood = _USUAL_VARIANCE if has_moods else _NO_VARIANCE
        return cls(
            0 * ones, 0.2 * ones, mood * ones, np.zeros((groups, effects, effects)), has_moods
        )


class Posterior:
    """Every cell and unit, given the evidence on each cell. With `learn`, the population moves a step too."""

    def __init__(
        self,
        population: Population,
        nesting: Nesting,
        information: np.ndarray,
        shift: np.ndarray,
        learn: bool = False,
    ) -> None:
        (unit, group), groups = nesting, len(population.mean)
        precision = 1 / population.between_sessions[group[unit]]
        self._unit, self._within = unit, _covariance(information, precision)
        self._pull = self._within * precision[:, None, :]
        cell = _times(self._within, shift)
        information = _summed(self._pull.swapaxes(1, 2) @ information, unit, len(group))
        shift = _summed(precision * cell, unit, len(group))

        precision = 1 / population.between_players[group]
        self.covariance = _covariance(information, precision)
        self._shrinkage = self.covariance * precision[:, None, :]
        own = _times(self.covariance, shift)
        if learn:
            total = _summed(self._shrinkage.swapaxes(1, 2) @ information, group, groups)
            population.mean_covariance = _covariance(total, np.ones_like(population.mean))
            population.mean = _times(
                population.mean_covariance, _summed(precision * own, group, groups)
            )
        self._mean_covariance = population.mean_covariance[group]
        self.units = own + _times(self._shrinkage, population.mean[group])
        self.departures = self.units - population.mean[group]
        self.cells = cell + _times(self._pull, self.units[unit])
        if learn:
            self._teach(population, group)

    def _teach(self, population: Population, group: np.ndarray) -> None:
        doubt = self.covariance.diagonal(0, 1, 2) + _passed_on(
            self._shrinkage, self._mean_covariance
        )
        population.between_players = _learnt_variance(
            population.between_players, group, self.departures, doubt
        )
        if population.has_moods:
            doubt = self._within.diagonal(0, 1, 2) + _passed_on(
                self._pull, self.covariance[self._unit]
            )
            moods = self.cells - self.units[self._unit]
            population.between_sessions = _learnt_variance(
                population.between_sessions, group[self._unit], moods, doubt
            )

    @property
    def whole_covariance(self) -> np.ndarray:
        """Of the units, allowing for the population's mean being uncertain too."""
        return self.covariance + self._shrinkage @ self._mean_covariance @ self._shrinkage.swapaxes(
            1, 2
        )

    def errors(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws of how far the cells may be from their means, as cells × effects × draws."""
        of_units = _root(self.covariance) @ rng.standard_normal((*self.units.shape, count))
        return self._pull @ of_units[self._unit] + _root(self._within) @ rng.standard_normal(
            (*self.cells.shape, count)
        )
