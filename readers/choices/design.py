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
    by: str | None  # `option` or `kind`, if each has weights of its own
    encode: Callable[[pa.Table], tuple[np.ndarray, np.ndarray | float]]
    prior_sd: float | None = None  # learned if not given


def _commonest(column: pa.ChunkedArray, most: int) -> pa.Array:
    counts = pc.value_counts(column.drop_null())
    order = np.argsort(-counts.field("counts").to_numpy(), kind="stable")[:most]
    return counts.field("values").take(order)


def _columns(rows: pa.Table, *roles: str) -> Iterator[tuple[str, str, pa.ChunkedArray]]:
    """The role, whole name and values of each column in those roles that has any."""
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if (role := name.partition(" ")[0]) in roles and column.null_count < len(column):
            yield role, name, column


def _standardised(values: np.ndarray, centre: float, spread: float) -> np.ndarray:
    return np.nan_to_num((values - centre) / spread).clip(-_FARTHEST_Z, _FARTHEST_Z)


def _categories(name: str, column: pa.ChunkedArray, by: str | None) -> Term:
    """The commonest values. The rest, and gaps, share one level."""
    common = _commonest(column, _LEVELS)

    def encode(rows: pa.Table) -> tuple[np.ndarray, float]:
        return pc.index_in(rows[name], common).fill_null(len(common)).to_numpy(), 1.0

    return Term(len(common) + 1, by, encode)


def _slope(name: str, values: np.ndarray, by: str | None) -> Term:
    centre, spread = values.mean(), values.std() or 1.0

    def encode(rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(rows), int), _standardised(rows[name].to_numpy(), centre, spread)

    return Term(1, by, encode, None if by else 5.0)


def _pieces(name: str, values: np.ndarray, by: str | None) -> Iterator[Term]:
    """What a straight line misses: a height for each bin, and a slope in each that holds several values."""
    cuts = distinct = np.unique(values)
    if len(cuts) > _BINS:
        cuts = np.unique(np.quantile(values, np.arange(_BINS) / _BINS))

    def bin_of(values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), len(cuts), np.searchsorted(cuts[1:], values, "right"))

    size, bins, spread = len(cuts) + 1, bin_of(values), values.std()
    centres = np.bincount(bins, values, size) / np.bincount(bins, None, size).clip(1)

    def within(rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        bins = bin_of(values := rows[name].to_numpy())
        return bins, _standardised(values - centres[bins], 0, spread)

    yield Term(size, by, lambda rows: (bin_of(rows[name].to_numpy()), 1.0))
    if len(distinct) > _BINS and not name.startswith("when"):
        yield Term(size, by, within)


def _terms(rows: pa.Table) -> Iterator[Term]:
    alike = [None, *["kind"] * (pc.count_distinct(rows["kind"]).as_py() > 1)]
    yield Term(1, "option", lambda rows: (np.zeros(len(rows), int), 1.0), 2.5)
    for by in alike:
        yield Term(
            1,
            by,
            lambda rows: (np.zeros(len(rows), int), rows["previous"].to_numpy()),
            None if by else 2.5,
        )
    for role, name, column in _columns(rows, "when", "state", "attr"):
        for by in alike if role == "attr" else ["option"]:
            if not pa.types.is_floating(column.type):
                yield _categories(name, column, by)
            elif role != "when" or np.ptp(column):
                yield _slope(name, values := column.drop_null().to_numpy(), by)
                yield from _pieces(name, values, by)


class Design:
    """The shared terms. Each option has a constant and its own response to the state.

    It also changes over a session, and over a player's sessions. Attributes, and having been the previous
    choice, weigh alike for all options of a kind.
    """

    def __init__(self, offers: Offers, options: int) -> None:
        self.terms = list(_terms(offers.rows))
        sizes = [term.levels * (options if term.by else 1) for term in self.terms]
        self._offsets = np.cumsum([0, *sizes])
        self.term_of = np.repeat(np.arange(len(sizes)), sizes)

    def matrix(self, offers: Offers) -> sparse.csr_array:
        count, columns, values = len(offers.taken), [], []
        groups = {"option": offers.option, "kind": offers.rows["kind"].to_numpy(), None: 0}
        for term, offset in zip(self.terms, self._offsets, strict=False):
            level, value = term.encode(offers.rows)
            columns.append(offset + level + term.levels * groups[term.by])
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


def _varies_for_players(column: pa.ChunkedArray, offers: Offers) -> bool:
    """A response to what never changes for a player, such as their platform, would only be their leaning."""
    values = (
        pa.table({"player": offers.player, "value": column})
        .group_by("player")
        .aggregate([("value", "count_distinct")])
    )
    return bool(np.mean(values["value_count_distinct"].to_numpy() > 1) > 0.1)


def personal_effects(offers: Offers, options: int) -> list[Effect]:
    """Leanings if there are few options, then the previous choice, attributes and state, while there is room."""
    responses: dict[str, list[Effect]] = {"attr": [], "state": []}
    for role, name, column in _columns(offers.rows, *responses):
        responses[role] += _responses(name, column) if _varies_for_players(column, offers) else []
    common = _commonest(pa.chunked_array([offers.option]), _RESPONDING_OPTIONS).to_pylist()
    effects = itertools.chain(
        (Effect(None, option) for option in range(options) if options <= MOST_JOINT_OPTIONS),
        [Effect("previous"), *responses["attr"]],
        (effect._replace(option=option) for option in common for effect in responses["state"]),
    )
    return list(itertools.islice(effects, _MOST_EFFECTS))
