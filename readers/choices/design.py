"""The fixed effects: the terms of an option's utility whose weights all players share."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from readers.choices.covariates import (
    FIRST_CODE,
    LOWER_TAIL,
    NOT_EXTREME,
    UPPER_TAIL,
    Covariate,
    NumericCovariate,
    commonest,
)
from readers.choices.offers import Offers

_BINS = 8  # of equal counts, in which a numeric covariate may depart from its straight line
_MOST_WEIGHTS = 200_000  # of one term, which bounds the optimiser's memory
# A category that is met by fewer players than this, on average, is confounded with their random effects.
_FEW_PLAYERS = 10
# A value gets a weight once it occurs this often. A number needs more, since most numbers are not categories.
# Some are, such as the number of a level.
_LEAST_COUNT_OF_TEXT = 2
_LEAST_COUNT_OF_NUMBER = 10

# Weakly informative prior standard deviations, in log odds.
_CONSTANT_SD = 2.5
_SLOPE_SD = 5.0  # for one standard deviation of an attribute
_EXTREME_SD = 10.0  # an extreme value may all but rule an option out


class Encoding(NamedTuple):
    """A term's entry in each row of the design matrix. A single number stands for every row."""

    level: np.ndarray | int = 0  # which of the term's weights applies
    value: np.ndarray | float = 1.0  # what multiplies that weight


class FixedEffect(NamedTuple):
    """One term of the design. Its weights are independent and normal in the prior, with one variance."""

    levels: int
    by: (
        str | None
    )  # `option` or `kind`, if the term interacts with that, so that each has its own weights
    encode: Callable[[Offers], Encoding]
    prior_sd: float | None = None  # estimated from the data if it is not given
    is_deferred: bool = False  # whether it is left out until the random effects are in the model


def _recurring_values(covariate: Covariate, offers: Offers) -> pa.Array:
    """The values that can be given a weight, the commonest first.

    A weight for a value that only one player or session has would take the place of their random effect.
    """
    values = offers.rows[covariate.key]
    owner = offers.session if covariate.varies_within_players else offers.player
    pairs = pa.table({"owner": owner, "value": values}).group_by(["owner", "value"]).aggregate([])
    shared = commonest(pairs["value"], least=min(2, owner.max() + 1))
    if covariate.role == "state":
        values = values.take(offers.starts)  # it counts once for each decision
    is_numeric = isinstance(covariate, NumericCovariate)
    frequent = commonest(values, _LEAST_COUNT_OF_NUMBER if is_numeric else _LEAST_COUNT_OF_TEXT)
    return frequent.filter(pc.is_in(frequent, shared))


def _categorical(
    covariate: Covariate, levels: pa.Array, offers: Offers, by: str | None
) -> FixedEffect:
    """A weight for each of the levels, and one more for all other values and missing ones.

    The term is deferred if players meet several values and few players meet each. If it were fitted first, it would
    take the differences between players for its own.
    """
    met = pa.table({"player": offers.player, "value": offers.rows[covariate.key]}).drop_null()
    by_value = met.group_by("value").aggregate([("player", "count_distinct")])
    players_per_value = by_value["player_count_distinct"].to_numpy().mean()
    few = min(_FEW_PLAYERS, (offers.player[-1] + 1) / 2)
    is_deferred = covariate.varies_within_players and players_per_value < few

    def encode(offers: Offers) -> Encoding:
        level = pc.index_in(offers.rows[covariate.key], levels).fill_null(len(levels))
        return Encoding(level=level.to_numpy())

    return FixedEffect(len(levels) + 1, by, encode, is_deferred=is_deferred)


def _curve(covariate: NumericCovariate, offers: Offers, by: str | None) -> Iterator[FixedEffect]:
    """A straight line, and a piecewise linear departure from it: a height and a slope in each bin."""
    values = covariate.winsorised(offers)
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    bins_hold_several = len(distinct) > _BINS
    lower_edges = distinct
    if bins_hold_several:
        lower_edges = np.unique(np.quantile(values, np.arange(_BINS) / _BINS))
    bin_of_missing = len(lower_edges)
    bin_count = bin_of_missing + 1

    def bin_of(values: np.ndarray) -> np.ndarray:
        bins = np.searchsorted(lower_edges[1:], values, "right")
        return np.where(np.isnan(values), bin_of_missing, bins)

    bins = bin_of(values)
    bin_sizes = np.bincount(bins, minlength=bin_count)
    bin_means = np.bincount(bins, values, bin_count) / bin_sizes.clip(1)
    spread = values.std() or covariate.unit

    def line(offers: Offers) -> Encoding:
        return Encoding(value=covariate.standardised(offers))

    def heights(offers: Offers) -> Encoding:
        return Encoding(level=bin_of(covariate.winsorised(offers)))

    def slopes(offers: Offers) -> Encoding:
        values = covariate.winsorised(offers)
        bins = bin_of(values)
        return Encoding(bins, np.nan_to_num((values - bin_means[bins]) / spread))

    yield FixedEffect(1, by, line, prior_sd=None if by else _SLOPE_SD)
    yield FixedEffect(bin_count, by, heights)
    if bins_hold_several and covariate.role != "when":
        yield FixedEffect(bin_count, by, slopes)


def _extremes(covariate: NumericCovariate, offers: Offers, by: str | None) -> Iterator[FixedEffect]:
    """A height for each code and each tail, and a slope along each tail. Other rows have a value of zero."""

    def heights(offers: Offers) -> Encoding:
        category = covariate.extreme_category(offers)
        return Encoding(category.clip(LOWER_TAIL), category != NOT_EXTREME)

    def slopes(offers: Offers) -> Encoding:
        tail = covariate.extreme_category(offers).clip(LOWER_TAIL, UPPER_TAIL)
        return Encoding(tail, covariate.log_excess(offers))

    if np.any(heights(offers).value):
        yield FixedEffect(covariate.extreme_categories, by, heights, _EXTREME_SD)
    if np.any(slopes(offers).value):
        yield FixedEffect(FIRST_CODE, by, slopes, _CONSTANT_SD)


def _constant(offers: Offers) -> Encoding:
    return Encoding()


def _previous_choice(offers: Offers) -> Encoding:
    return Encoding(value=offers.rows["previous"].to_numpy())


class Design:
    """The terms that a log calls for.

    Each option has a constant, its own response to the state, and its own trend over a session and over a player's
    sessions. Attributes, and having been the previous choice, weigh alike for all the options of one kind.

    Attributes:
        term_of: The position in `terms` of each weight's term.
        lumped: For each categorical covariate, how many of its values have no weight of their own.
    """

    def __init__(self, offers: Offers, covariates: Sequence[Covariate], options: int) -> None:
        self.lumped: dict[str, int] = {}
        self._options = options
        self.terms = list(self._terms(offers, covariates))
        sizes = [term.levels * self._copies(term.by) for term in self.terms]
        self._first_weights = np.cumsum([0, *sizes[:-1]])
        self.term_of = np.repeat(np.arange(len(sizes)), sizes)

    def _copies(self, by: str | None) -> int:
        """How many sets of weights a term has. A kind's code is that of its first option, so both need as many."""
        return self._options if by else 1

    def _terms(self, offers: Offers, covariates: Sequence[Covariate]) -> Iterator[FixedEffect]:
        # What weighs alike for all options has a main effect, and an interaction with the kind if there are several.
        has_kinds = pc.count_distinct(offers.rows["kind"]).as_py() > 1
        across_options: list[str | None] = [None, "kind"] if has_kinds else [None]
        yield FixedEffect(1, "option", _constant, _CONSTANT_SD)
        for by in across_options:
            yield FixedEffect(1, by, _previous_choice, prior_sd=None if by else _CONSTANT_SD)
        for covariate in covariates:
            for by in across_options if covariate.role == "attr" else ["option"]:
                yield from self._terms_of(covariate, offers, by)

    def _terms_of(
        self, covariate: Covariate, offers: Offers, by: str | None
    ) -> Iterator[FixedEffect]:
        if covariate.role == "when":
            if isinstance(covariate, NumericCovariate) and covariate.usual.interquartile:
                yield from _curve(covariate, offers, by)
            return
        levels = _recurring_values(covariate, offers)[: _MOST_WEIGHTS // self._copies(by)]
        distinct = pc.count_distinct(offers.rows[covariate.key]).as_py()
        if isinstance(covariate, NumericCovariate):
            yield from _curve(covariate, offers, by)
            yield from _extremes(covariate, offers, by)
            if distinct <= _BINS:  # each value already has a bin of its own
                return
        else:
            self.lumped[covariate.key] = distinct - len(levels)
        if len(levels):
            yield _categorical(covariate, levels, offers, by)

    def matrix(self, offers: Offers) -> sparse.csr_array:
        """The design matrix, as rows × weights. Each row has one entry for each term."""
        rows = len(offers.taken)
        copy_of_row = {"option": offers.option, "kind": offers.rows["kind"].to_numpy(), None: 0}
        columns = []
        values = []
        for term, first_weight in zip(self.terms, self._first_weights, strict=True):
            encoding = term.encode(offers)
            column = first_weight + encoding.level + term.levels * copy_of_row[term.by]
            columns.append(np.broadcast_to(column, rows))
            values.append(np.broadcast_to(encoding.value, rows))
        row_starts = np.arange(rows + 1) * len(self.terms)
        return sparse.csr_array(
            (np.column_stack(values).ravel(), np.column_stack(columns).ravel(), row_starts),
            shape=(rows, len(self.term_of)),
        )
