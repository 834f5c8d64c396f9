"""What a trial's figures must be. Each bound comes from a claim and from sampling error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

# The probability that chance alone breaks one end of a bound. There are over a hundred bounds.
TAIL = 0.001


class Between(NamedTuple):
    """The mean of a figure's runs lies in this range."""

    lo: float
    hi: float

    def range_for(self, runs: int) -> tuple[float, float]:
        return self.lo, self.hi


class Probability(NamedTuple):
    """A yes-or-no figure is true with such a probability, up to the binomial error of its runs.

    However few the runs, one of them must give the likelier answer, or the bound could not fail.
    """

    at_least: float = 0.0
    at_most: float = 1.0

    def range_for(self, runs: int) -> tuple[float, float]:
        fewest, most = 0, runs
        if self.at_least > 0:
            fewest = max(stats.binom.ppf(TAIL, runs, self.at_least), 1)
        if self.at_most < 1:
            most = min(stats.binom.isf(TAIL, runs, self.at_most), runs - 1)
        return fewest / runs, most / runs


class StandardNormal:
    """Each run's figure is standard normal."""

    def range_for(self, runs: int) -> tuple[float, float]:
        most = stats.norm.isf(TAIL) / np.sqrt(runs)
        return -most, most


Bound = Between | Probability | StandardNormal

NEVER, ALWAYS = Between(0, 0), Between(1, 1)  # for what does not depend on chance
RARELY = Probability(at_most=0.05)  # a false claim, from a test at the 5% level
USUALLY = Probability(at_least=0.9)  # an effect that was planted large enough to be found
UNBIASED = StandardNormal()  # an estimate's error, in its own standard errors


def nominal_coverage(intervals: int, level: float = 0.9) -> Between:
    """The share of that many independent intervals that hold the truth, if they are calibrated."""
    fewest, most = stats.binom.interval(1 - 2 * TAIL, intervals, level)
    return Between(fewest / intervals, most / intervals)


def broken(bounds: dict[str, Bound], runs: Sequence[dict]) -> list[str]:
    """A sentence for each figure whose mean over the runs is out of bounds, or is not a number."""
    sentences = []
    for figure, bound in bounds.items():
        mean = np.mean([run[figure] for run in runs])
        lo, hi = bound.range_for(len(runs))
        if not lo <= mean <= hi:
            sentences.append(f"{figure} is {mean:.3f}, and must be from {lo:.3f} to {hi:.3f}")
    return sentences
