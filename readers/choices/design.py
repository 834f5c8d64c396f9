"""The fixed effects: the terms of an option's utility whose weights all players share."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from readers.choices.covariates import Covariate, NumericCovariate, commonest
from readers.choices.offers import Offers

_BINS = 8
_FEW_PLAYERS = 10
_MOST_WEIGHTS = 200_000  # of one term, which bounds the optimiser's memory
_LEAST_RECURRENCES = 10  # for a number to be taken as a category too, as a level's number is
# Prior standard deviations in log odds. An extreme value may all but rule an option out.
_CONSTANT_SD, _SLOPE_SD, _EXTREME_SD = 2.5, 5.0, 10.0


class FixedEffect(NamedTuple):
    """Its weights share one prior variance. `encode` gives each row's level and value."""

    levels: int
    by: str | None  # `option` or `kind`, if each has weights of its own
    encode: Callable[[Offers], tuple[np.ndarray | int, np.ndarray | float]]
    prior_sd: float | None = None  # learned if not given
    waits: bool = False  # whether it is fitted only beside the random effects


def _recurring(column: Covariate, offers: Offers) -> pa.Array:
    """The values that can be given a weight, the commonest first.

    A weight for one that only one player or session has would take the place of their random effect.
    """
    values = offers.rows[column.key]
    owner = offers.session if column.varies_for_players else offers.player
    pairs = pa.table({"owner": owner, "value": values}).group_by(["owner", "value"]).aggregate([])
    shared = commonest(pairs["value"], min(2, owner.max() + 1))
    if column.role == "state":
        values = values.take(offers.starts)
    frequent = commonest(values, _LEAST_RECURRENCES if isinstance(column, NumericCovariate) else 2)
    return frequent.filter(pc.is_in(frequent, shared))


def _categories(column: Covariate, levels: pa.Array, offers: Offers, by: str | None) -> FixedEffect:
    """Any other value, and a gap, share one more level.

    If players meet several values, and few players meet each, the term waits for the random effects.
    Fitted first, it would take the differences between players for its own.
    """
    met = pa.table({"player": offers.player, "value": offers.rows[column.key]}).drop_null()
    players = met.group_by("value").aggregate([("player", "count_distinct")])
    few = min(_FEW_PLAYERS, (offers.player[-1] + 1) / 2)
    waits = column.varies_for_players and players["player_count_distinct"].to_numpy().mean() < few

    def encode(offers: Offers) -> tuple[np.ndarray, float]:
        return pc.index_in(offers.rows[column.key], levels).fill_null(len(levels)).to_numpy(), 1.0

    return FixedEffect(len(levels) + 1, by, encode, waits=waits)


def _curve(column: NumericCovariate, offers: Offers, by: str | None) -> Iterator[FixedEffect]:
    """A slope, and what it misses: a height for each bin, and a slope in each that holds several values."""
    yield FixedEffect(
        1, by, lambda offers: (0, column.standardised(offers)), None if by else _SLOPE_SD
    )
    values = column.winsorised(offers)
    values = values[~np.isnan(values)]
    cuts = distinct = np.unique(values)
    if len(cuts) > _BINS:
        cuts = np.unique(np.quantile(values, np.arange(_BINS) / _BINS))

    def bin_of(values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), len(cuts), np.searchsorted(cuts[1:], values, "right"))

    size, bins, spread = len(cuts) + 1, bin_of(values), values.std() or column.unit
    centres = np.bincount(bins, values, size) / np.bincount(bins, None, size).clip(1)

    def within(offers: Offers) -> tuple[np.ndarray, np.ndarray]:
        values = column.winsorised(offers)
        bins = bin_of(values)
        return bins, np.nan_to_num((values - centres[bins]) / spread)

    yield FixedEffect(size, by, lambda offers: (bin_of(column.winsorised(offers)), 1.0))
    if len(distinct) > _BINS and column.role != "when":
        yield FixedEffect(size, by, within)


def _extremes(column: NumericCovariate, offers: Offers, by: str | None) -> Iterator[FixedEffect]:
    """A height for each code and each tail, and a slope along each tail."""

    def heights(offers: Offers) -> tuple[np.ndarray, np.ndarray]:
        category = column.extreme_category(offers)
        return category.clip(0), category >= 0

    def slopes(offers: Offers) -> tuple[np.ndarray, np.ndarray]:
        return column.extreme_category(offers).clip(0, 1), column.log_excess(offers)

    if heights(offers)[1].any():
        yield FixedEffect(column.extreme_categories, by, heights, _EXTREME_SD)
    if column.log_excess(offers).any():
        yield FixedEffect(2, by, slopes, _CONSTANT_SD)


class Design:
    """Each option has a constant and its own response to the state.

    It also changes over a session, and over a player's sessions. Attributes, and having been the previous
    choice, weigh alike for all options of a kind.
    """

    def __init__(self, offers: Offers, columns: Sequence[Covariate], options: int) -> None:
        # For each column of text, how many of its values have no weight of their own.
        self.lumped: dict[str, int] = {}
        self._options = options
        self.terms = list(self._terms(offers, columns))
        sizes = [term.levels * (options if term.by else 1) for term in self.terms]
        self._offsets = np.cumsum([0, *sizes])
        self.term_of = np.repeat(np.arange(len(sizes)), sizes)

    def _terms(self, offers: Offers, columns: Sequence[Covariate]) -> Iterator[FixedEffect]:
        alike: list[str | None] = [None]
        if pc.count_distinct(offers.rows["kind"]).as_py() > 1:
            alike.append("kind")
        yield FixedEffect(1, "option", lambda offers: (0, 1.0), _CONSTANT_SD)
        for by in alike:
            prior_sd = None if by else _CONSTANT_SD
            yield FixedEffect(
                1, by, lambda offers: (0, offers.rows["previous"].to_numpy()), prior_sd
            )
        for column in columns:
            for by in alike if column.role == "attr" else ["option"]:
                yield from self._of_column(column, offers, by)

    def _of_column(
        self, column: Covariate, offers: Offers, by: str | None
    ) -> Iterator[FixedEffect]:
        if column.role == "when":
            if isinstance(column, NumericCovariate) and column.usual.interquartile:
                yield from _curve(column, offers, by)
            return
        levels = _recurring(column, offers)[: _MOST_WEIGHTS // (self._options if by else 1)]
        distinct = pc.count_distinct(offers.rows[column.key]).as_py()
        if isinstance(column, NumericCovariate):
            yield from _curve(column, offers, by)
            yield from _extremes(column, offers, by)
            if distinct <= _BINS:  # each has its bin
                return
        else:
            self.lumped[column.key] = distinct - len(levels)
        if len(levels):
            yield _categories(column, levels, offers, by)

    def matrix(self, offers: Offers) -> sparse.csr_array:
        count, columns, values = len(offers.taken), [], []
        groups = {"option": offers.option, "kind": offers.rows["kind"].to_numpy(), None: 0}
        for term, offset in zip(self.terms, self._offsets, strict=False):
            level, value = term.encode(offers)
            columns.append(np.broadcast_to(offset + level + term.levels * groups[term.by], count))
            values.append(np.broadcast_to(value, count))
        bounds = np.arange(count + 1) * len(self.terms)
        cells = np.column_stack(values).ravel(), np.column_stack(columns).ravel(), bounds
        return sparse.csr_array(cells, (count, len(self.term_of)))
