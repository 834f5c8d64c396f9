"""The terms of an option's utility: those that all players share, and those in which they may differ."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from readers.choices.offers import Offers

_LEVELS, _BINS, _FARTHEST_Z = 30, 8, 6.0
MOST_JOINT_OPTIONS = 12  # with more, leanings are estimated one option at a time
_MOST_EFFECTS, _PERSONAL_LEVELS, _RESPONDING_OPTIONS = 32, 6, 6


class Term(NamedTuple):
    """Its weights share one prior variance. `encode` gives each row's level and value."""

    levels: int
    by_option: bool
    encode: Callable[[pa.Table], tuple[np.ndarray, np.ndarray | float]]
    prior_sd: float | None = None  # learned if not given


def _commonest(column: pa.ChunkedArray, most: int) -> pa.Array:
    counts = pc.value_counts(column.drop_null())
    order = np.argsort(-counts.field("counts").to_numpy(), kind="stable")[:most]
    return counts.field("values").take(order)


def _columns(rows: pa.Table) -> Iterator[tuple[str, str, pa.ChunkedArray]]:
    """The role, whole name and values of each column of state or attributes that has any."""
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if (role := name.partition(" ")[0]) in ("state", "attr") and column.null_count < len(
            column
        ):
            yield role, name, column


def _standardised(values: np.ndarray, centre: float, spread: float) -> np.ndarray:
    return np.nan_to_num((values - centre) / spread).clip(-_FARTHEST_Z, _FARTHEST_Z)


def _categories(name: str, column: pa.ChunkedArray, by_option: bool) -> Term:
    """The commonest values. The rest, and gaps, share one level."""
    common = _commonest(column, _LEVELS)

    def encode(rows: pa.Table) -> tuple[np.ndarray, float]:
        return pc.index_in(rows[name], common).fill_null(len(common)).to_numpy(), 1.0

    return Term(len(common) + 1, by_option, encode)


def _slope(name: str, values: np.ndarray, by_option: bool) -> Term:
    centre, spread = values.mean(), values.std() or 1.0

    def encode(rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(rows), int), _standardised(rows[name].to_numpy(), centre, spread)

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
    yield Term(1, False, lambda rows: (np.zeros(len(rows), int), rows["previous"].to_numpy()), 2.5)
    for role, name, column in _columns(rows):
        if pa.types.is_floating(column.type):
            values = column.drop_null().to_numpy()
            yield from (form(name, values, role == "state") for form in (_slope, _bins))
        else:
            yield _categories(name, column, role == "state")


class Design:
    """The shared terms. Each option has a constant and its own response to the state.

    Attributes, and having been the previous choice, weigh alike for all options.
    """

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


class Effect(NamedTuple):
    """One term whose weight is each player's own."""

    column: str | None  # None for a leaning toward `option`
    option: int | None = None  # the one that it applies to, if not to all
    level: str | None = None  # the category, in a column of text
    centre: float = 0.0
    unit: float = 1.0

    def values(self, offers: Offers) -> np.ndarray:
        applies = (
            np.full(len(offers.option), True)
            if self.option is None
            else offers.option == self.option
        )
        if self.column is None:
            return applies.astype(float)
        column = offers.rows[self.column]
        if self.level is not None:
            column = pc.equal(column, self.level).fill_null(False)
        return applies * _standardised(column.to_numpy().astype(float), self.centre, self.unit)


def _responses(name: str, column: pa.ChunkedArray) -> list[Effect]:
    if pa.types.is_floating(column.type):
        values = column.drop_null().to_numpy()
        return [Effect(name, centre=values.mean(), unit=values.std())] if np.ptp(values) else []
    levels = _commonest(column, _PERSONAL_LEVELS).to_pylist()
    shares = [pc.sum(pc.equal(column, level)).as_py() / len(column) for level in levels]
    return [
        Effect(name, None, level, share)
        for level, share in zip(levels, shares, strict=True)
        if share < 1
    ]


def personal_effects(offers: Offers, options: int) -> list[Effect]:
    """Leanings if there are few options, then the previous choice, attributes and state, while there is room."""
    responses: dict[str, list[Effect]] = {"attr": [], "state": []}
    for role, name, column in _columns(offers.rows):
        responses[role] += _responses(name, column)
    common = _commonest(pa.chunked_array([offers.option]), _RESPONDING_OPTIONS).to_pylist()
    effects = itertools.chain(
        (Effect(None, option) for option in range(options) if options <= MOST_JOINT_OPTIONS),
        [Effect("previous"), *responses["attr"]],
        (effect._replace(option=option) for option in common for effect in responses["state"]),
    )
    return list(itertools.islice(effects, _MOST_EFFECTS))
