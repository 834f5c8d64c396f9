"""The terms of an option's utility that all players share."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from readers.choices.offers import Offers

_LEVELS, _BINS, _FARTHEST_Z = 30, 8, 6.0


class Term(NamedTuple):
    """Its weights share one prior variance. `encode` gives each row's level and value."""

    levels: int
    by_option: bool
    encode: Callable[[pa.Table], tuple[np.ndarray, np.ndarray | float]]
    prior_sd: float | None = None  # learned if not given


def _categories(name: str, column: pa.ChunkedArray, by_option: bool) -> Term:
    """The commonest values. The rest, and gaps, share one level."""
    counts = pc.value_counts(column.drop_null())
    order = np.argsort(-counts.field("counts").to_numpy(), kind="stable")[:_LEVELS]
    common = counts.field("values").take(order)

    def encode(rows: pa.Table) -> tuple[np.ndarray, float]:
        return pc.index_in(rows[name], common).fill_null(len(common)).to_numpy(), 1.0

    return Term(len(common) + 1, by_option, encode)


def _slope(name: str, values: np.ndarray, by_option: bool) -> Term:
    centre, spread = values.mean(), values.std() or 1.0

    def encode(rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        z = np.nan_to_num((rows[name].to_numpy() - centre) / spread)
        return np.zeros(len(z), int), z.clip(-_FARTHEST_Z, _FARTHEST_Z)

    return Term(1, by_option, encode, None if by_option else 5.0)


def _bins(name: str, values: np.ndarray, by_option: bool) -> Term:
    """What a straight line misses."""
    cuts = np.unique(values)
    if len(cuts) > _BINS:
        cuts = np.unique(np.quantile(values, np.arange(_BINS) / _BINS))

    def encode(rows: pa.Table) -> tuple[np.ndarray, float]:
        values = rows[name].to_numpy()
        return np.where(
            np.isnan(values), len(cuts), np.searchsorted(cuts[1:], values, "right")
        ), 1.0

    return Term(len(cuts) + 1, by_option, encode)


def _terms(rows: pa.Table) -> Iterator[Term]:
    yield Term(1, True, lambda rows: (np.zeros(len(rows), int), 1.0), 2.5)
    for name in rows.column_names:
        role, column = name.partition(" ")[0], rows[name]
        if role not in ("state", "attr") or column.null_count == len(column):
            continue
        if pa.types.is_floating(column.type):
            values = column.drop_null().to_numpy()
            yield from (form(name, values, role == "state") for form in (_slope, _bins))
        else:
            yield _categories(name, column, role == "state")


class Design:
    """Each option has a constant and its own response to the state. Attributes weigh alike for all."""

    def __init__(self, offers: Offers, options: int) -> None:
        self.terms = list(_terms(offers.rows))
        sizes = [term.levels * (options if term.by_option else 1) for term in self.terms]
        self._offsets = np.cumsum([0, *sizes])
        self.term_of = np.repeat(np.arange(len(sizes)), sizes)

    def matrix(self, offers: Offers) -> sparse.csr_array:
        count, columns, values = len(offers.taken), [], []
        for term, offset in zip(self.terms, self._offsets, strict=False):
            level, value = term.encode(offers.rows)
            columns.append(offset + level + term.by_option * term.levels * offers.option)
            values.append(np.broadcast_to(value, count))
        bounds = np.arange(count + 1) * len(self.terms)
        cells = np.column_stack(values).ravel(), np.column_stack(columns).ravel(), bounds
        return sparse.csr_array(cells, (count, len(self.term_of)))
