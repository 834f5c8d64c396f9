"""The columns of a log, as covariates that a utility can be linear in."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.choices.offers import Offers
from readers.extremes import UsualRange

# These turn robust measures of spread into standard deviations. For standard normal values, they are the
# interquartile range and the median distance between two.
_NORMAL_INTERQUARTILE = 1.349
_NORMAL_DISTANCE = 0.954
# An extreme value may be a code if it occurs this often, and is this share of the column's extreme values.
# A long tail seldom repeats one value so much.
_LEAST_CODE_COUNT = 10
_LEAST_CODE_SHARE = 0.1
# A covariate describes the player, and not the decision, unless over this share of players meet several values.
_LEAST_VARYING_SHARE = 0.1

# The categories of extreme values. Each code has one of its own, from `FIRST_CODE` on.
NOT_EXTREME = -1
LOWER_TAIL = 0
UPPER_TAIL = 1
FIRST_CODE = 2


def commonest(values: pa.ChunkedArray, least: int = 1) -> pa.Array:
    """The values that occur at least that often, the commonest first."""
    counted = pc.value_counts(values.drop_null())
    counts = counted.field("counts").to_numpy()
    order = np.argsort(-counts, kind="stable")
    return counted.field("values").take(order[counts[order] >= least])


class Covariate:
    """A column of `Offers.rows`. It is categorical unless it is a `NumericCovariate`.

    Attributes:
        key: Its role and its name, such as `attr price`.
        role: `attr` for an attribute of an option, `state` for the situation, `when` for the passing of time, or
            `previous` for whether the option was the previous choice.
    """

    def __init__(self, key: str, offers: Offers) -> None:
        self.key = key
        self.role, _, self.name = key.partition(" ")
        table = pa.table({"player": offers.player, "value": offers.rows[key]})
        by_player = table.group_by("player").aggregate([("value", "count_distinct")])
        meets_several = by_player["value_count_distinct"].to_numpy() > 1
        self.varies_within_players = bool(meets_several.mean() > _LEAST_VARYING_SHARE)


class NumericCovariate(Covariate):
    """A column of numbers, whose extreme values must not decide its slope.

    A value that recurs far from all the usual ones, such as 999, is a *code*. Whether it stands for "missing" or
    is meant, the slope treats it as missing. Other extreme values are winsorised: they count as the last usual one.
    Each code, and each of the two tails, is then a category with a weight of its own.

    Attributes:
        unit: A robust standard deviation. Slopes are fitted per unit.
    """

    def __init__(self, key: str, offers: Offers) -> None:
        super().__init__(key, offers)
        values = offers.rows[key].drop_null().to_numpy()
        self.usual = UsualRange.of(values)
        extreme, counts = np.unique(values[~self.usual.holds(values)], return_counts=True)
        recurs = counts >= max(_LEAST_CODE_COUNT, _LEAST_CODE_SHARE * counts.sum())
        stands_apart = self._excess(extreme) > self.usual.interquartile
        self.codes = extreme[recurs & stands_apart]
        self.centre = float(np.nanmean(self.winsorised(offers)))
        self.unit = self._robust_sd(offers)

    def _excess(self, values: np.ndarray) -> np.ndarray:
        """How far each value lies outside the usual range."""
        return np.abs(values - values.clip(self.usual.low, self.usual.high))

    def _robust_sd(self, offers: Offers) -> float:
        """For an attribute, only the differences between the options of one decision matter."""
        if self.role == "attr":
            values = np.nan_to_num(self.winsorised(offers), nan=self.centre)
            distances = np.abs(offers.differences_within_decisions(values))
            if distances.any():
                return float(np.median(distances[distances > 0])) / _NORMAL_DISTANCE
        return self.usual.interquartile / _NORMAL_INTERQUARTILE or 1.0

    def winsorised(self, offers: Offers) -> np.ndarray:
        """NaN for a missing value or a code."""
        values = offers.rows[self.key].to_numpy()
        inside = values.clip(self.usual.low, self.usual.high)
        return np.where(np.isin(values, self.codes), np.nan, inside)

    def standardised(self, offers: Offers) -> np.ndarray:
        """What a slope multiplies. An attribute is centred within each decision, which changes no probability."""
        z = np.nan_to_num((self.winsorised(offers) - self.centre) / self.unit)
        if self.role != "attr":
            return z
        z -= z[offers.starts][offers.decision]  # so that equal values give exactly 0
        decision_means = offers.menus @ z / np.bincount(offers.decision)
        return z - decision_means[offers.decision]

    @property
    def extreme_categories(self) -> int:
        return FIRST_CODE + len(self.codes)

    def extreme_category(self, offers: Offers) -> np.ndarray:
        """Each row's category. A missing value is `NOT_EXTREME`."""
        values = offers.rows[self.key].to_numpy()
        return np.select(
            [np.isin(values, self.codes), values < self.usual.low, values > self.usual.high],
            [FIRST_CODE + np.searchsorted(self.codes, values), LOWER_TAIL, UPPER_TAIL],
            NOT_EXTREME,
        )

    def extreme_counts(self, categories: np.ndarray) -> np.ndarray:
        """How many of these rows are in each category of extreme values."""
        return np.bincount(categories[categories != NOT_EXTREME], minlength=self.extreme_categories)

    def log_excess(self, offers: Offers) -> np.ndarray:
        """How far into a tail each value lies, on a logarithmic scale. It is 0 for a value in neither tail."""
        values = offers.rows[self.key].to_numpy()
        excess = np.where(np.isin(values, self.codes), 0.0, np.nan_to_num(self._excess(values)))
        return np.log1p(excess / self.unit)


def covariates_of(offers: Offers) -> Iterator[Covariate]:
    for key, values in zip(offers.rows.column_names, offers.rows.columns, strict=True):
        if key.startswith(("when ", "state ", "attr ")):
            has_numbers = pa.types.is_floating(values.type) and values.null_count < len(values)
            yield NumericCovariate(key, offers) if has_numbers else Covariate(key, offers)
