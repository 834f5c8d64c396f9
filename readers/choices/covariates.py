"""The columns of a log, as numbers that a utility can be linear in."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.choices.offers import Offers
from readers.extremes import UsualRange

# For standard normal values: their interquartile range, and the median distance between two.
_NORMAL_INTERQUARTILE, _NORMAL_DISTANCE = 1.349, 0.954
# An extreme value may be a code if it occurs this often, and is this share of the column's extreme values.
_LEAST_CODE_COUNT, _LEAST_CODE_SHARE = 10, 0.1
_LEAST_VARYING_SHARE = 0.1  # of the players, who must meet several of a column's values


def commonest(values: pa.ChunkedArray, least: int = 1) -> pa.Array:
    """The values that occur at least that often, the commonest first."""
    counted = pc.value_counts(values.drop_null())
    counts = counted.field("counts").to_numpy()
    order = np.argsort(-counts, kind="stable")
    return counted.field("values").take(order[counts[order] >= least])


class Covariate:
    """A column of text, and what every column has. `key` is its role and name, such as `attr price`."""

    def __init__(self, key: str, offers: Offers) -> None:
        self.key = key
        self.role, _, self.name = key.partition(" ")
        table = pa.table({"player": offers.player, "value": offers.rows[key]})
        met = table.group_by("player").aggregate([("value", "count_distinct")])
        self.varies_for_players = bool(
            np.mean(met["value_count_distinct"].to_numpy() > 1) > _LEAST_VARYING_SHARE
        )


class NumericCovariate(Covariate):
    """A column of numbers, whose extreme values must not decide its slope.

    One that recurs far from all usual values, such as 999, is a *code*. Whether it stands for "missing" or
    is meant, the slope takes it for a gap. Other extreme values are winsorised: they count as the last usual one.
    Each code, and each of the two tails, is then a category with a weight of its own.
    """

    def __init__(self, key: str, offers: Offers) -> None:
        super().__init__(key, offers)
        values = offers.rows[key].drop_null().to_numpy()
        self.usual = UsualRange.of(values)
        extreme, counts = np.unique(values[~self.usual.holds(values)], return_counts=True)
        recurs = counts >= max(_LEAST_CODE_COUNT, _LEAST_CODE_SHARE * counts.sum())
        self.codes = extreme[recurs & (self._excess(extreme) > self.usual.interquartile)]
        self.centre = float(np.nanmean(self.winsorised(offers)))
        self.unit = self._usual_difference(offers)

    def _excess(self, values: np.ndarray) -> np.ndarray:
        return np.abs(values - values.clip(self.usual.low, self.usual.high))

    def _usual_difference(self, offers: Offers) -> float:
        """A robust standard deviation. Of an attribute, only the differences within a decision matter."""
        if self.role == "attr":
            values = np.nan_to_num(self.winsorised(offers), nan=self.centre)
            distances = np.abs(np.diff(values))[np.diff(offers.decision) == 0]
            if distances.any():
                return float(np.median(distances[distances > 0])) / _NORMAL_DISTANCE
        return self.usual.interquartile / _NORMAL_INTERQUARTILE or 1.0

    def winsorised(self, offers: Offers) -> np.ndarray:
        """NaN for a gap or a code."""
        values = offers.rows[self.key].to_numpy()
        inside = values.clip(self.usual.low, self.usual.high)
        return np.where(np.isin(values, self.codes), np.nan, inside)

    def standardised(self, offers: Offers) -> np.ndarray:
        """What a slope multiplies. An attribute is centred on each decision, which changes no probability."""
        z = np.nan_to_num((self.winsorised(offers) - self.centre) / self.unit)
        if self.role != "attr":
            return z
        z -= z[offers.starts][offers.decision]  # so that equal values give exactly 0
        return z - (offers.menus @ z / np.bincount(offers.decision))[offers.decision]

    @property
    def extreme_categories(self) -> int:
        return len(self.codes) + 2

    def extreme_category(self, offers: Offers) -> np.ndarray:
        """0 for the lower tail, 1 for the upper, and 2 on for the codes. -1 for a usual value or a gap."""
        values = offers.rows[self.key].to_numpy()
        return np.select(
            [np.isin(values, self.codes), values < self.usual.low, values > self.usual.high],
            [2 + np.searchsorted(self.codes, values), 0, 1],
            -1,
        )

    def log_excess(self, offers: Offers) -> np.ndarray:
        """How far into a tail each value lies, on a logarithmic scale. 0 for any other."""
        values = offers.rows[self.key].to_numpy()
        excess = np.nan_to_num(self._excess(values)) * ~np.isin(values, self.codes)
        return np.log1p(excess / self.unit)


def columns_of(offers: Offers) -> Iterator[Covariate]:
    for key, values in zip(offers.rows.column_names, offers.rows.columns, strict=True):
        if key.startswith(("when ", "state ", "attr ")):
            has_numbers = pa.types.is_floating(values.type) and values.null_count < len(values)
            yield NumericCovariate(key, offers) if has_numbers else Covariate(key, offers)
