"""How the effects of sessions enter the utilities of offers, and what the choices say back about them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from readers.choices.hierarchy import Nesting
from readers.choices.offers import Offers
from readers.choices.random_effects import RandomEffect


class OptionPairs(NamedTuple):
    """Each owner, a player or a session, and each option that they were offered."""

    owner: np.ndarray
    option: np.ndarray
    of_row: np.ndarray
    first_row: np.ndarray

    @classmethod
    def of(cls, owner: np.ndarray, option: np.ndarray) -> Self:
        options = option.max() + 1
        keys, first, of_row = np.unique(
            owner * options + option, return_index=True, return_inverse=True
        )
        return cls(keys // options, keys % options, of_row, first)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, values, len(self.owner))


class JointBlock:
    """A few effects, which may be correlated, for each session and player."""

    def __init__(self, offers: Offers, effects: Sequence[RandomEffect]) -> None:
        self._offers, size = offers, len(effects)
        self.values = z = sparse.hstack(
            [sparse.csc_array(e.values(offers)[:, None]) for e in effects]
        ).tocsr()
        firsts = np.flatnonzero(np.diff(offers.session, prepend=-1))
        columns = z.indices + size * np.repeat(offers.session, np.diff(z.indptr))
        self.matrix = sparse.csr_array(
            (z.data, columns, z.indptr), (z.shape[0], len(firsts) * size)
        )
        self.nesting = Nesting(offers.player[firsts], np.zeros(offers.player[-1] + 1, int))

    def expected(self, p: np.ndarray) -> sparse.csr_array:
        """Each decision's expected values of the effects' terms."""
        bounds = np.r_[self._offers.starts, len(p)]
        return sparse.csr_array((p, np.arange(len(p)), bounds)) @ self.values

    def evidence(
        self, p: np.ndarray, surplus: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each session's information and score. `weight` is for each decision."""
        offers, size = self._offers, self.values.shape[1]
        mean = self.expected(p * np.sqrt(weight)[offers.decision])
        columns = mean.indices + size * np.repeat(
            offers.session[offers.starts], np.diff(mean.indptr)
        )
        by_session = sparse.csr_array(
            (mean.data, columns, mean.indptr), (mean.shape[0], self.matrix.shape[1])
        )
        squares = self.matrix.T @ (sparse.diags_array(p * weight[offers.decision]) @ self.values)
        information = squares.toarray() - (by_session.T @ mean).toarray()
        return information.reshape(-1, size, size), (self.matrix.T @ surplus).reshape(-1, size)


class OptionBlock:
    """Random intercepts for many options, each estimated alone, as a population of its own.

    An intercept is relative to the option's usual rivals, whose own mirror part of it. `loading`
    is the part that is left to the option itself: a half if it has one rival, and nearly all if many.
    """

    def __init__(self, offers: Offers, loading: np.ndarray) -> None:
        self._sessions, self._decision = (
            OptionPairs.of(offers.session, offers.option),
            offers.decision,
        )
        rows, players = len(offers.option), OptionPairs.of(offers.player, offers.option)
        self.matrix = sparse.csr_array(
            (loading[offers.option], self._sessions.of_row, np.arange(rows + 1))
        )
        self.nesting = Nesting(players.of_row[self._sessions.first_row], players.option)

    def evidence(
        self, p: np.ndarray, surplus: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        information = self._sessions.total(p * (1 - p) * weight[self._decision])
        return information[:, None, None], self._sessions.total(surplus)[:, None]
