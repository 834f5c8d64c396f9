"""A belief about a player who may have changed suddenly: a Gaussian sum filter (Alspach and Sorenson, 1972).

Each component is a Kalman filter under one hypothesis about when the first part of the state last jumped, as in
Bayesian online change-point detection (Adams and MacKay, 2007). Every step adds the hypothesis that it has just
jumped. To make room, the two neighbouring hypotheses that differ least are merged (Runnalls, 2007).
"""

import math
from typing import NamedTuple, Self

import numpy as np

from infra.compiling import entry, rule
from readers.tracking import kalman

_HYPOTHESES = 6  # twice as many track no better
_LEAST_WEIGHT = 1e-100  # keeps a ruled-out hypothesis from underflowing
_LEAST_VARIANCE = 1e-12  # keeps a logarithm finite


class JumpBelief(NamedTuple):
    """Its arrays have a row for each hypothesis, from the oldest jump to the latest.

    `project` fills the last three. The caller then fills `OutcomeTerms`, and calls `update`.
    """

    weight: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    cross: np.ndarray
    signal_mean: np.ndarray
    signal_variance: np.ndarray

    @classmethod
    def of_size(cls, parts: int) -> Self:
        """A state that is known to be zero. Its prior is the noise of the first step."""
        return cls(
            weight=np.full(_HYPOTHESES, 1 / _HYPOTHESES),
            mean=np.zeros((_HYPOTHESES, parts)),
            covariance=np.zeros((_HYPOTHESES, parts, parts)),
            cross=np.zeros((_HYPOTHESES, parts)),
            signal_mean=np.zeros(_HYPOTHESES),
            signal_variance=np.zeros(_HYPOTHESES),
        )


class OutcomeTerms(NamedTuple):
    """What one outcome says under each hypothesis."""

    log_evidence: np.ndarray
    score: np.ndarray
    information: np.ndarray

    @classmethod
    def blank(cls) -> Self:
        return cls(np.zeros(_HYPOTHESES), np.zeros(_HYPOTHESES), np.zeros(_HYPOTHESES))


@rule
def _cost_of_merging(belief: JumpBelief, a: int, b: int) -> float:
    """Runnalls's bound on the information that is lost, for the part that jumps."""
    total = belief.weight[a] + belief.weight[b]
    share = belief.weight[b] / total
    variance_a = belief.covariance[a, 0, 0] + _LEAST_VARIANCE
    variance_b = belief.covariance[b, 0, 0] + _LEAST_VARIANCE
    gap = belief.mean[b, 0] - belief.mean[a, 0]
    merged = (1 - share) * variance_a + share * variance_b + share * (1 - share) * gap**2
    return total * (math.log(merged / variance_a) - share * math.log(variance_b / variance_a))


@rule
def _blend(belief: JumpBelief, into: int, other: int, share: float) -> None:
    """Give one hypothesis the moments of a mixture in which the other has this share."""
    mean, covariance = belief.mean, belief.covariance
    gap = belief.cross[into]
    for i in range(len(gap)):
        gap[i] = mean[other, i] - mean[into, i]
        mean[into, i] += share * gap[i]
    for i in range(len(gap)):
        for j in range(len(gap)):
            between = (1 - share) * (gap[i] * gap[j])
            covariance[into, i, j] += share * (
                covariance[other, i, j] - covariance[into, i, j] + between
            )


@rule
def _free_last_place(belief: JumpBelief) -> None:
    last = len(belief.weight) - 1
    nearest, least_cost = 0, math.inf
    for a in range(last):
        cost = _cost_of_merging(belief, a, a + 1)
        if cost < least_cost:
            nearest, least_cost = a, cost
    total = belief.weight[nearest] + belief.weight[nearest + 1]
    _blend(belief, nearest, nearest + 1, belief.weight[nearest + 1] / total)
    belief.weight[nearest] = total
    for a in range(nearest + 1, last):
        _blend(belief, a, a + 1, 1.0)
        belief.weight[a] = belief.weight[a + 1]


@entry
def allow_jump(belief: JumpBelief, probability: float, variance: float) -> None:
    """Add the hypothesis that the first part of the state has just moved, by an amount with this variance."""
    _free_last_place(belief)
    last, included = len(belief.weight) - 1, 0.0
    for a in range(last):
        included += belief.weight[a]
        _blend(belief, last, a, belief.weight[a] / included)
        belief.weight[a] *= 1 - probability
    belief.weight[last] = max(probability, _LEAST_WEIGHT)
    belief.covariance[last, 0, 0] += variance


@entry
def transition(belief: JumpBelief, decay: np.ndarray, noise: np.ndarray) -> None:
    for a in range(len(belief.weight)):
        kalman.transition(belief.mean[a], belief.covariance[a], decay, noise)


@entry
def project(belief: JumpBelief, design: np.ndarray) -> tuple[float, float]:
    """Find the signal's distribution under each hypothesis, and give its mean and variance over them all."""
    mean = second_moment = 0.0
    for a in range(len(belief.weight)):
        own_mean, own_variance = kalman.project(
            belief.mean[a], belief.covariance[a], design, belief.cross[a]
        )
        belief.signal_mean[a], belief.signal_variance[a] = own_mean, own_variance
        mean += belief.weight[a] * own_mean
        second_moment += belief.weight[a] * (own_variance + own_mean**2)
    return mean, second_moment - mean**2


@entry
def update(belief: JumpBelief, outcome: OutcomeTerms) -> float:
    """Condition on an outcome of the signal that was last projected, and give its log evidence."""
    highest, total = -math.inf, 0.0
    for log_evidence in outcome.log_evidence:
        highest = max(highest, log_evidence)
    for a in range(len(belief.weight)):
        kalman.update(
            belief.mean[a],
            belief.covariance[a],
            belief.cross[a],
            outcome.score[a],
            outcome.information[a],
        )
        belief.weight[a] *= math.exp(outcome.log_evidence[a] - highest)
        total += belief.weight[a]
    for a in range(len(belief.weight)):
        belief.weight[a] = max(belief.weight[a] / total, _LEAST_WEIGHT)
    return highest + math.log(total)
