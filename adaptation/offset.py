"""A player's offset: how far their outcomes fall from what the response surface predicts for them.

The offset at session t, played at a difficulty x above the one that suits their profile, is

    intercept + slope * x + walk[t] + session_effect[t]

All four parts are Gaussian with mean zero, and the walk is a random walk, so the offset is a Gaussian
process over the player's sessions. Outcomes are not Gaussian observations of it, so the posterior is
the Laplace approximation (Rasmussen and Williams, 2006, Gaussian Processes for Machine Learning,
section 3.4). The intercept may also have jumped once, and the result is the Bayesian model average
over every place for that change point, and over there being none.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

# The prior odds of a jump between two given sessions, against no jump at all. They are low, so that
# one unlucky session is not taken for a change in the player.
_JUMP_ODDS = 0.05
# The prior standard deviation of the shift on each side of a jump, in units of `intercept_sd`.
_JUMP_SD = 1.5
_NEWTON_STEPS = 6
_LONGEST_NEWTON_STEP = 1  # A step on the log of a count can otherwise overshoot far.
_UNINFORMATIVE_VARIANCE = 1e9  # It gives a session with no measure no weight.


class OffsetPrior(NamedTuple):
    """The prior standard deviations of the offset's parts, on the response surface's scale."""

    intercept_sd: float
    slope_sd: float  # for each unit of difficulty
    walk_sd: float  # of the step from one session to the next
    session_sd: float


class OffsetPosterior(NamedTuple):
    """The offset for the player's next session. Its intercept includes the walk and any jump."""

    intercept: float
    slope: float
    intercept_variance: float


class PseudoObservations(NamedTuple):
    """A Gaussian approximation to each outcome's likelihood, on the response surface's scale."""

    value: np.ndarray  # NaN where the outcome says nothing
    variance: np.ndarray


def _averaged_over_change_points(
    covariance: np.ndarray,
    residuals: np.ndarray,
    cross_covariance: np.ndarray,
    prior_variance: float,
    jump_sd: float,
) -> OffsetPosterior:
    """Regress under each hypothesis about the jump, and weigh them by their posterior probability.

    Hypothesis 0 is that there was no jump. Under hypothesis h, the sessions before h share one
    further shift, and the sessions from h on share another.

    Args:
        covariance: The covariance of the residuals with no jump, their noise included.
        residuals: Each session's pseudo-observation, less the surface's prediction.
        cross_covariance: The covariance of each residual with the intercept and with the slope.
        prior_variance: The prior variance of the intercept with no jump.
        jump_sd: The prior standard deviation of each shift.
    """
    # These have a row for each hypothesis, and a column for each session.
    has_jump = np.arange(len(residuals)) > 0
    before = np.tri(len(residuals), k=-1)
    after = (1 - before) * has_jump[:, None]
    on_same_side = sum(side[:, :, None] * side[:, None] for side in (before, after))

    precisions = np.linalg.inv(covariance + jump_sd**2 * on_same_side)
    weights = precisions @ residuals
    log_evidence = (np.linalg.slogdet(precisions).logabsdet - weights @ residuals) / 2
    probabilities = softmax(log_evidence + np.log(_JUMP_ODDS) * has_jump)

    with_intercept = cross_covariance[:, 0] + jump_sd**2 * after
    with_slope = cross_covariance[:, 1]
    intercepts = (weights * with_intercept).sum(axis=1)
    intercept = probabilities @ intercepts
    slope = probabilities @ weights @ with_slope

    # By the law of total variance, the disagreement between hypotheses adds to that within each.
    explained = np.einsum("hi,hij,hj->h", with_intercept, precisions, with_intercept)
    within = prior_variance + jump_sd**2 * has_jump - explained
    variance = probabilities @ (within + (intercepts - intercept) ** 2)
    return OffsetPosterior(intercept, slope, variance)


def offset_posterior(
    prior: OffsetPrior,
    extra_difficulty: np.ndarray,
    predicted: np.ndarray,
    linearize: Callable[[np.ndarray], PseudoObservations],
) -> OffsetPosterior:
    """Infer the offset from one or more sessions, given in the order played.

    Args:
        prior: The standard deviations of the offset's parts.
        extra_difficulty: Each session's difficulty, less the one that suits the player's profile.
        predicted: What the response surface predicts for each session.
        linearize: Approximates the outcomes' likelihoods about given values of the surface.
    """
    count = len(predicted)
    design = np.column_stack([np.ones(count), extra_difficulty])
    line_variances = np.array([prior.intercept_sd, prior.slope_sd]) ** 2
    walk_variances = prior.walk_sd**2 * np.arange(count)
    kernel = (design * line_variances) @ design.T + np.minimum.outer(walk_variances, walk_variances)
    kernel += prior.session_sd**2 * np.eye(count)

    # Newton's method finds the posterior mode, as if there were no jump.
    mode = predicted
    for _ in range(_NEWTON_STEPS):
        observed = linearize(mode)
        variances = np.where(np.isnan(observed.value), _UNINFORMATIVE_VARIANCE, observed.variance)
        covariance = kernel + np.diag(variances)
        residuals = np.nan_to_num(observed.value - predicted)
        step = predicted + kernel @ np.linalg.solve(covariance, residuals) - mode
        mode = mode + step.clip(-_LONGEST_NEWTON_STEP, _LONGEST_NEWTON_STEP)

    return _averaged_over_change_points(
        covariance,
        residuals,
        cross_covariance=design * line_variances + np.outer(walk_variances, [1, 0]),
        prior_variance=line_variances[0] + prior.walk_sd**2 * count,
        jump_sd=_JUMP_SD * prior.intercept_sd,
    )
