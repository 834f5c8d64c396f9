"""Where the usual values of a column of numbers end, by the fences of Tukey (1977)."""

from typing import NamedTuple, Self

import numpy as np

# In interquartile ranges beyond a quartile. Tukey's "far out" is 3, which ordinary skewed columns often pass.
_FENCE = 6.0


class UsualRange(NamedTuple):
    """`low` and `high` are the last values inside the fences. Any beyond them is extreme."""

    low: float
    high: float
    interquartile: float  # 0 only for a constant

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """In the quartiles, each distinct value is weighted by the square root of its count.

        Otherwise a value that fills most of a column, such as zero, would make all the others extreme.
        """
        distinct, counts = np.unique(values, return_counts=True)
        lower, upper = np.quantile(
            distinct, [0.25, 0.75], weights=np.sqrt(counts), method="inverted_cdf"
        )
        width = upper - lower
        if width == 0 and len(distinct) > 1:
            # One value holds both quartiles, so the median distance of the others from it serves as the scale.
            width = np.quantile(np.abs(distinct[distinct != lower] - lower), 0.5, method="lower")
        inside = distinct[
            (distinct >= lower - _FENCE * width) & (distinct <= upper + _FENCE * width)
        ]
        return cls(inside[0], inside[-1], width)

    def holds(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high)
