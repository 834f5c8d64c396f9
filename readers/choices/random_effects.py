"""The random effects: the terms of an option's utility whose weights are each player's own."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.choices.covariates import Covariate, NumericCovariate, commonest
from readers.choices.offers import Offers

MOST_JOINT_OPTIONS = 12  # with more, random intercepts are estimated one option at a time
MOST_EFFECTS = 32  # each session holds a matrix of this size squared
MOST_LEVELS = 6  # of a column of text
MOST_RESPONDING_OPTIONS = 6  # to a column of state
LEAST_ROWS = 5  # for a category to have a random slope


class RandomEffect(NamedTuple):
    """A random slope on a column or on one of its categories, or with no column a random intercept."""

    column: Covariate | None
    option: int | None = None  # the one that it applies to, if not to all
    level: str | None = None  # the category, in a column of text
    # A category of extreme values. It keeps them from bending the player's slope, and is not reported.
    extreme: int | None = None
    centre: float = 0.0  # a category's share of the rows

    @property
    def unit(self) -> float:
        """What one of `values` is, in the column's own units."""
        return self.column.unit if isinstance(self.column, NumericCovariate) else 1.0

    def values(self, offers: Offers) -> np.ndarray:
        if self.column is None:
            values = np.ones(len(offers.option))
        elif isinstance(self.column, NumericCovariate):
            values = (
                self.column.standardised(offers)
                if self.extreme is None
                else self.column.extreme_category(offers) == self.extreme
            )
        elif self.level is None:
            values = offers.rows[self.column.key].to_numpy()
        else:
            values = pc.equal(offers.rows[self.column.key], self.level).fill_null(False).to_numpy()
        centred = values - self.centre
        return centred if self.option is None else centred * (offers.option == self.option)

    def varies(self, offers: Offers) -> bool:
        """Whether it ever differs within a decision, or if it is for one option, between that one's offers."""
        values = self.values(offers)
        if self.option is None:
            return bool(np.diff(values)[np.diff(offers.decision) == 0].any())
        return bool(np.ptp(values[offers.option == self.option]))


def _of_column(column: Covariate, offers: Offers) -> list[RandomEffect]:
    if isinstance(column, NumericCovariate):
        counts = np.bincount(column.extreme_category(offers) + 1)[1:]
        categories = np.flatnonzero(counts >= LEAST_ROWS).tolist()
        return [RandomEffect(column), *(RandomEffect(column, extreme=one) for one in categories)]
    values = offers.rows[column.key]
    return [
        RandomEffect(
            column, level=level, centre=pc.sum(pc.equal(values, level)).as_py() / len(values)
        )
        for level in commonest(values, LEAST_ROWS)[:MOST_LEVELS].to_pylist()
    ]


def responding_options(column: Covariate, offers: Offers) -> list[int]:
    """The options that are ever offered with a value of that column of state, the commonest first."""
    given = offers.option[offers.rows[column.key].is_valid().to_numpy()]
    return commonest(pa.chunked_array([given])).to_pylist()


def possible_slopes(column: Covariate, offers: Offers) -> list[RandomEffect]:
    """The column's random slopes if there were room for all, the first to be kept first."""
    # A slope on what never changes for a player would only be their random intercept.
    if column.role == "when" or not column.varies_for_players:
        return []
    slopes = _of_column(column, offers)
    if column.role == "state":
        options = responding_options(column, offers)[:MOST_RESPONDING_OPTIONS]
        slopes = [slope._replace(option=option) for slope in slopes for option in options]
    return [slope for slope in slopes if slope.varies(offers)]


def _in_turn(slopes: Sequence[Sequence[RandomEffect]]) -> Iterator[RandomEffect]:
    for turn in itertools.zip_longest(*slopes):
        yield from filter(None, turn)


def random_effects(
    repeating: RandomEffect, slopes: Sequence[Sequence[RandomEffect]], options: int
) -> list[RandomEffect]:
    """Intercepts if there are few options, the previous choice, and then each column's slopes in turn.

    `slopes` has a list for each column. None gets a second slope before all have a first.
    """
    intercepts = [
        RandomEffect(None, one) for one in range(options) if options <= MOST_JOINT_OPTIONS
    ]
    return [*intercepts, repeating, *_in_turn(slopes)][:MOST_EFFECTS]
