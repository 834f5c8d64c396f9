"""One pass of expectation propagation (Minka, 2001) over some attempts.

Each row's likelihood is replaced by a Gaussian *site*, which makes the model linear. A Kalman filter and the
disturbance smoother (de Jong, 1989; Durbin and Koopman, 2012, section 4.5) then give the derivatives of the log
evidence with respect to every disturbance of the state, from which each parameter is updated.
"""

from typing import NamedTuple, Self

import numpy as np

from infra.compiling import entry, rule
from readers.skill.binomial import outcome_terms
from readers.skill.experience import Attempts
from readers.skill.model import StateSpace
from readers.tracking import kalman

_LEAST_PRECISION = 1e-6  # of a site, so that it can be inverted
_LEAST_VARIANCE = 1e-6
_DAMPING = 0.8  # the share of its update that a site takes, since all are updated at once


class AttemptSites(NamedTuple):
    """Each row's Gaussian likelihood for its log odds. A precision of 0 marks one that is not yet made."""

    precision: np.ndarray
    value: np.ndarray

    @classmethod
    def blank(cls, rows: int) -> Self:
        return cls(np.zeros(rows, np.float32), np.zeros(rows, np.float32))


class Filtered(NamedTuple):
    """The forward pass, in which each row is predicted from those before it."""

    signal: np.ndarray  # the predicted log odds, less the offset
    cross: np.ndarray  # the signal's covariance with the state
    site_score: np.ndarray
    site_information: np.ndarray
    outcome_score: np.ndarray  # from the wins themselves, and not from their site
    outcome_information: np.ndarray


class Smoothed(NamedTuple):
    """The score and information of the whole record, for each row's log odds and each part's disturbance."""

    score: np.ndarray
    information: np.ndarray
    state_score: np.ndarray
    state_information: np.ndarray


@rule
def _site(mean: float, variance: float, score: float, information: float) -> tuple[float, float]:
    """The precision and value of the Gaussian observation that would have this score and information."""
    precision = information / max(1 - variance * information, _LEAST_PRECISION)
    precision = max(precision, _LEAST_PRECISION)
    return precision, mean + score * (variance + 1 / precision)


@entry
def _filter(
    attempts: Attempts,
    space: StateSpace,
    sites: AttemptSites,
    mean: np.ndarray,
    covariance: np.ndarray,
    found: Filtered,
) -> None:
    for row in range(len(space.offset)):
        kalman.transition(mean, covariance, space.decay[row], space.noise[row])
        signal, variance = kalman.project(mean, covariance, space.design[row], found.cross[row])
        logit = signal + space.offset[row]
        _, score, information = outcome_terms(
            logit, variance, attempts.tries[row], attempts.wins[row]
        )
        if sites.precision[row] == 0:
            sites.precision[row], sites.value[row] = _site(logit, variance, score, information)
        found.signal[row] = signal
        found.outcome_score[row], found.outcome_information[row] = score, information
        found.site_information[row] = 1 / (variance + 1 / sites.precision[row])
        found.site_score[row] = (sites.value[row] - logit) * found.site_information[row]
        kalman.update(
            mean, covariance, found.cross[row], found.site_score[row], found.site_information[row]
        )


@entry
def _smooth(
    space: StateSpace,
    filtered: Filtered,
    r: np.ndarray,
    n: np.ndarray,
    n_cross: np.ndarray,
    found: Smoothed,
) -> None:
    """`r` and `n` are Durbin and Koopman's r and N: the score and information for the state, from later rows."""
    parts = len(r)
    for row in range(len(space.offset) - 1, -1, -1):
        design, precision = space.design[row], filtered.site_information[row]
        r_cross, cross_n_cross = kalman.project(r, n, filtered.cross[row], n_cross)
        score = filtered.site_score[row] - precision * r_cross
        information = precision + precision**2 * cross_n_cross
        for i in range(parts):
            n_cross[i] = information * design[i] / 2 - precision * n_cross[i]
        for i in range(parts):
            r[i] += design[i] * score
            for j in range(parts):
                n[i, j] += design[i] * n_cross[j] + design[j] * n_cross[i]
            found.state_score[row, i], found.state_information[row, i] = r[i], n[i, i]
        found.score[row], found.information[row] = score, information
        kalman.scale(r, n, space.decay[row])


@entry
def refine_sites(attempts: Attempts, smoothed: Smoothed, sites: AttemptSites) -> None:
    """Refit each site under its cavity, which is what all the other rows say of its log odds."""
    for row in range(len(sites.value)):
        old_precision, old_value = sites.precision[row], sites.value[row]
        variance = max(1 / smoothed.information[row] - 1 / old_precision, _LEAST_VARIANCE)
        mean = old_value - smoothed.score[row] / smoothed.information[row]
        _, score, information = outcome_terms(
            mean, variance, attempts.tries[row], attempts.wins[row]
        )
        precision, value = _site(mean, variance, score, information)
        kept, taken = (1 - _DAMPING) * old_precision, _DAMPING * precision
        sites.precision[row] = kept + taken
        sites.value[row] = (kept * old_value + taken * value) / (kept + taken)


@entry
def _whiten(space: StateSpace, filtered: Filtered, means: np.ndarray, columns: np.ndarray) -> None:
    """Replace each column by its standardised innovations. `means` has a state for each column."""
    parts, count = means.shape
    for row in range(len(columns)):
        precision, innovation = filtered.site_information[row], columns[row]
        for i in range(parts):
            for k in range(count):
                means[i, k] *= space.decay[row, i]
                innovation[k] -= space.design[row, i] * means[i, k]
        for i in range(parts):
            for k in range(count):
                means[i, k] += precision * filtered.cross[row, i] * innovation[k]
        for k in range(count):
            innovation[k] *= np.sqrt(precision)


def filter_and_smooth(
    attempts: Attempts, space: StateSpace, sites: AttemptSites
) -> tuple[Filtered, Smoothed]:
    """Sites that are not yet made are made on the way, by assumed density filtering."""
    rows, parts = space.decay.shape
    filtered = Filtered(np.empty(rows), np.empty((rows, parts)), *np.empty((4, rows)))
    _filter(attempts, space, sites, np.zeros(parts), np.zeros((parts, parts)), filtered)
    smoothed = Smoothed(*np.empty((2, rows)), *np.empty((2, rows, parts)))
    _smooth(space, filtered, np.zeros(parts), np.zeros((parts, parts)), np.empty(parts), smoothed)
    return filtered, smoothed


def information_for(columns: np.ndarray, space: StateSpace, filtered: Filtered) -> np.ndarray:
    """The information matrix for the coefficients of these regressors, with the players' states integrated out.

    It is that of generalised least squares, by the augmented Kalman filter (de Jong, 1991).
    """
    innovations = np.array(columns, float, order="C")
    _whiten(space, filtered, np.zeros((space.decay.shape[1], columns.shape[1])), innovations)
    return innovations.T @ innovations
