"""How the effects of sessions enter the utilities of offers, and what the choices say back about them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from readers.choices.design import Effect
from readers.choices.hierarchy import Nesting
from readers.choices.offers import Offers


class Pairs(NamedTuple):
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
    """A few effects, whose estimates may be correlated. A cell is a session, and a unit a player."""

    def __init__(self, offers: Offers, effects: Sequence[Effect]) -> None:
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
        """Each cell's information and score. `weight` is for each decision."""
        offers, size = self._offers, self.values.shape[1]
        mean = self.expected(p * np.sqrt(weight)[offers.decision])
        columns = mean.indices + size * np.repeat(
            offers.session[offers.starts], np.diff(mean.indptr)
        )
        by_cell = sparse.csr_array(
            (mean.data, columns, mean.indptr), (mean.shape[0], self.matrix.shape[1])
        )
        squares = self.matrix.T @ (sparse.diags_array(p * weight[offers.decision]) @ self.values)
        information = squares.toarray() - (by_cell.T @ mean).toarray()
        return information.reshape(-1, size, size), (self.matrix.T @ surplus).reshape(-1, size)


class OptionBlock:
    """Leanings toward many options, each estimated alone. A cell is a session and an option.

    A leaning is relative to the option's usual rivals, whose own leanings mirror part of it. `loading`
    is the part that is left to the option itself: a half if it has one rival, and nearly all if many.
    """

    def __init__(self, offers: Offers, loading: np.ndarray) -> None:
        self._cells, self._decision = Pairs.of(offers.session, offers.option), offers.decision
        rows, units = len(offers.option), Pairs.of(offers.player, offers.option)
        self.matrix = sparse.csr_array(
            (loading[offers.option], self._cells.of_row, np.arange(rows + 1))
        )
        self.nesting = Nesting(units.of_row[self._cells.first_row], units.option)

    def evidence(
        self, p: np.ndarray, surplus: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        information = self._cells.total(p * (1 - p) * weight[self._decision])
        return information[:, None, None], self._cells.total(surplus)[:, None]
