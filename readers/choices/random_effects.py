"""The random effects: the terms of an option's utility whose weights are each player's own."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.choices.covariates import Covariate, NumericCovariate, commonest
from readers.choices.offers import Offers

MOST_EFFECTS = 32  # in the joint block, since each session holds a matrix of this size squared
# These keep the intercepts, or any one covariate, from taking all of that room.
MOST_JOINT_OPTIONS = 12  # with more, random intercepts are estimated one option at a time
MOST_LEVELS = 6  # of a categorical covariate that get a random slope
MOST_RESPONDING_OPTIONS = 6  # that get a random slope on one column of state
LEAST_ROWS = (
    5  # for a category to have a random slope, since fewer could show no difference between players
)


class RandomEffect(NamedTuple):
    """A random slope on a covariate or on one of its categories. With no covariate, it is a random intercept."""

    covariate: Covariate | None
    option: int | None = None  # the one that it applies to, if not to all
    level: str | None = None  # the category, of a categorical covariate
    # A category of extreme values. Its effect keeps them from bending the player's slope, and is not reported.
    extreme: int | None = None
    centre: float = 0.0  # a level's share of the rows

    @property
    def unit(self) -> float:
        """What one unit of `values` is, in the column's own units."""
        return self.covariate.unit if isinstance(self.covariate, NumericCovariate) else 1.0

    def _uncentred(self, offers: Offers) -> np.ndarray:
        covariate = self.covariate
        if covariate is None:
            return np.ones(len(offers.option))
        if isinstance(covariate, NumericCovariate):
            if self.extreme is None:
                return covariate.standardised(offers)
            return covariate.extreme_category(offers) == self.extreme
        if self.level is None:  # the flag for the previous choice
            return offers.rows[covariate.key].to_numpy()
        return pc.equal(offers.rows[covariate.key], self.level).fill_null(False).to_numpy()

    def values(self, offers: Offers) -> np.ndarray:
        """What the effect multiplies in each row."""
        centred = self._uncentred(offers) - self.centre
        if self.option is None:
            return centred
        return np.where(offers.option == self.option, centred, 0.0)

    def varies(self, offers: Offers) -> bool:
        """Whether the slope is identified.

        One for all options must differ within some decision. One for a single option must differ between its offers.
        """
        values = self.values(offers)
        if self.option is None:
            return bool(offers.differences_within_decisions(values).any())
        return bool(np.ptp(values[offers.option == self.option]))


def _slopes_on(covariate: Covariate, offers: Offers) -> list[RandomEffect]:
    if isinstance(covariate, NumericCovariate):
        counts = covariate.extreme_counts(covariate.extreme_category(offers))
        categories = np.flatnonzero(counts >= LEAST_ROWS).tolist()
        of_extremes = [RandomEffect(covariate, extreme=category) for category in categories]
        return [RandomEffect(covariate), *of_extremes]
    values = offers.rows[covariate.key]
    slopes = []
    for level in commonest(values, LEAST_ROWS)[:MOST_LEVELS].to_pylist():
        share = pc.sum(pc.equal(values, level)).as_py() / len(values)
        slopes.append(RandomEffect(covariate, level=level, centre=share))
    return slopes


def responding_options(covariate: Covariate, offers: Offers) -> list[int]:
    """The options that are ever offered with a value of that column of state, the commonest first."""
    has_value = offers.rows[covariate.key].is_valid().to_numpy()
    return commonest(pa.chunked_array([offers.option[has_value]])).to_pylist()


def possible_slopes(covariate: Covariate, offers: Offers) -> list[RandomEffect]:
    """The covariate's random slopes if there were room for all, in order of priority."""
    # A slope on what never changes for a player would only be their random intercept.
    if covariate.role == "when" or not covariate.varies_within_players:
        return []
    slopes = _slopes_on(covariate, offers)
    if (
        covariate.role == "state"
    ):  # it is the same for all options, so it acts through each one's own slope
        options = responding_options(covariate, offers)[:MOST_RESPONDING_OPTIONS]
        slopes = [slope._replace(option=option) for slope in slopes for option in options]
    return [slope for slope in slopes if slope.varies(offers)]


def joint_effects(
    repeating: RandomEffect, slopes: Sequence[Sequence[RandomEffect]], options: int
) -> list[RandomEffect]:
    """The effects of the joint block: intercepts if there are few options, the previous choice, and slopes.

    `slopes` has a list for each covariate. No covariate gets a second slope before all have a first.
    """
    effects = []
    if options <= MOST_JOINT_OPTIONS:
        effects += [RandomEffect(None, option) for option in range(options)]
    effects.append(repeating)
    for turn in itertools.zip_longest(*slopes):
        effects += [slope for slope in turn if slope is not None]
    return effects[:MOST_EFFECTS]
