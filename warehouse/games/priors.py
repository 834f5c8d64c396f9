"""A trait's prior, kept as plain numbers so that a stored game needs none of its author's code."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, computed_field
from scipy.special import ndtr, ndtri

SWEEP_MARGIN = 0.025  # a sweep of a prior's quantiles stays this far from its ends
_FARTHEST_SCORE = 6.0  # one player in a billion lies beyond it
# The grid on the normal scale at which a prior is tabulated, as in the view `_trait_scales`, and its weights.
_SCORES = np.linspace(-_FARTHEST_SCORE, _FARTHEST_SCORE, 481)
_MASS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
_MOST_STEPS = 60  # a prior with no more distinct values than this is taken to be discrete
_END_SLACK = 0.01  # in standard deviations


class Prior(BaseModel):
    """A trait's prior: uniform from `low` to `high`, or with `values` any distribution between them.

    A *score* is a trait's value on the normal scale: the standard normal value that has the same quantile.
    Every prior is standard normal on that scale, so that is where readers sample.
    """

    model_config = ConfigDict(frozen=True)

    low: float = 0.0
    high: float = 1.0
    values: tuple[float, ...] = ()  # at evenly spaced scores
    stepped: bool = False  # it has only these values, and none between them

    @classmethod
    def from_quantiles(cls, ppf: Callable[[Any], Any]) -> Self:
        """Tabulate a quantile function. Raises ValueError if it is not one."""
        with np.errstate(all="ignore"):
            # SciPy's take a whole array in the time of one number. A user's may take only numbers.
            if str(getattr(ppf, "__module__", "")).startswith("scipy.stats"):
                values = np.asarray(ppf(ndtr(_SCORES)), float)
            else:
                values = np.array([float(ppf(quantile)) for quantile in ndtr(_SCORES)])
        if not np.isfinite(values).all():
            raise ValueError("it must give a finite number for each quantile between 0 and 1")
        values = np.array([float(f"{value:.9g}") for value in values])
        if (np.diff(values) < 0).any() or values[0] == values[-1]:
            raise ValueError("its values must rise with the quantile")
        stepped = len(set(values)) <= _MOST_STEPS or (values == values.round()).all()
        return cls(low=values[0], high=values[-1], values=tuple(values), stepped=stepped)

    def at_scores(self, scores: np.ndarray) -> np.ndarray:
        """Convert values on the normal scale to the trait's own units."""
        if not self.values:
            return self.at(ndtr(scores))
        if self.stepped:
            nearest = np.interp(scores, _SCORES, np.arange(len(_SCORES))).round()
            return np.interp(nearest, np.arange(len(_SCORES)), self.values)
        return np.interp(scores, _SCORES, self.values)

    def at(self, quantiles: Any, margin: float = 0.0) -> Any:
        """Give the trait's values at these quantiles.

        Unless the prior is uniform, they stop `margin` short of 0 and 1.
        """
        if self.values:
            return self.at_scores(ndtri(np.clip(quantiles, margin, 1 - margin)))
        return self.low + (self.high - self.low) * quantiles

    def allows(self, value: float) -> bool:
        # The table stops just short of an end such as 0, which must still be allowed.
        slack = _END_SLACK * self.sd if self.values else 0.0
        return self.low - slack <= value <= self.high + slack

    def quantile_of(self, traits: Any) -> Any:
        """Invert `at`. A value that many players share gets the middle of their quantiles."""
        if not self.values:
            return (traits - self.low) / (self.high - self.low)
        values = np.array(self.values)
        first = np.interp(-traits, -values[::-1], _SCORES[::-1])
        return (ndtr(first) + ndtr(np.interp(traits, values, _SCORES))) / 2

    @computed_field  # type: ignore[prop-decorator]
    @property
    def mean(self) -> float:
        return float(_MASS @ self.values) if self.values else (self.low + self.high) / 2

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sd(self) -> float:
        if not self.values:
            return (self.high - self.low) / 12**0.5
        return float(_MASS @ (np.array(self.values) - self.mean) ** 2) ** 0.5
