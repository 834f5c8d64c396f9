"""The steps of a Kalman filter, on a state's mean and covariance, which they change in place.

An outcome depends on the state only through a *signal*, which is the state's dot product with a design vector.
It need not be Gaussian. It enters by the first two derivatives of its log evidence with respect to the signal's
mean, as in assumed density filtering (Minka, 2001). We call these its *score* and, negated, its *information*.
"""

import numpy as np

from infra.compiling import rule


@rule
def scale(mean: np.ndarray, covariance: np.ndarray, decay: np.ndarray) -> None:
    """Multiply each part of the state by its decay."""
    for i in range(len(mean)):
        if decay[i] != 1:
            mean[i] *= decay[i]
            for j in range(len(mean)):
                covariance[i, j] *= decay[i]
                covariance[j, i] *= decay[i]


@rule
def transition(
    mean: np.ndarray, covariance: np.ndarray, decay: np.ndarray, noise: np.ndarray
) -> None:
    """Move on by one step, in which each part decays and gains independent noise of the given variance."""
    scale(mean, covariance, decay)
    for i in range(len(mean)):
        covariance[i, i] += noise[i]


@rule
def project(
    mean: np.ndarray, covariance: np.ndarray, design: np.ndarray, cross: np.ndarray
) -> tuple[float, float]:
    """Give the signal's mean and variance, and fill `cross` with its covariance with the state."""
    for j in range(len(mean)):
        cross[j] = 0
    for i in range(len(mean)):
        if design[i] != 0:
            for j in range(len(mean)):
                cross[j] += design[i] * covariance[i, j]
    signal_mean = signal_variance = 0.0
    for i in range(len(mean)):
        signal_mean += design[i] * mean[i]
        signal_variance += design[i] * cross[i]
    return signal_mean, signal_variance


@rule
def update(
    mean: np.ndarray, covariance: np.ndarray, cross: np.ndarray, score: float, information: float
) -> None:
    """Condition on an outcome."""
    for i in range(len(mean)):
        mean[i] += score * cross[i]
        for j in range(len(mean)):
            covariance[i, j] -= information * (cross[i] * cross[j])
