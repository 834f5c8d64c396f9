"""What some wins out of some attempts say about their log odds, when those have a Gaussian prior."""

import math

import numpy as np

from infra.compiling import rule

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(11)
_MOST_NEWTON_STEPS = 50
_NEWTON_TOLERANCE = 1e-4
_LONGEST_NEWTON_STEP = (
    2.0  # in logits. The logistic is so flat far out that a full step overshoots.
)
_MOST_LOGITS = 30.0  # beyond which a probability would round to 0 or 1


@rule
def logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-min(max(logit, -_MOST_LOGITS), _MOST_LOGITS)))


@rule
def _attenuation(variance: float) -> float:
    """The factor by which uncertainty in the log odds shrinks them (MacKay, 1992)."""
    return 1 / math.sqrt(1 + math.pi * variance / 8)


@rule
def win_probability(mean: float, variance: float) -> float:
    return logistic(_attenuation(variance) * mean)


@rule
def _log_posterior(logit: float, mean: float, variance: float, tries: int, wins: int) -> float:
    log_one_plus_odds = max(logit, 0) + math.log1p(math.exp(-abs(logit)))
    return wins * logit - tries * log_one_plus_odds - (logit - mean) ** 2 / (2 * variance)


@rule
def _by_quadrature(
    mean: float, variance: float, tries: int, wins: int
) -> tuple[float, float, float]:
    """Gauss-Hermite quadrature about the posterior's mode, since many attempts make the likelihood narrow."""
    mode, precision = mean, 1 / variance
    for _ in range(_MOST_NEWTON_STEPS):
        p = logistic(mode)
        precision = tries * p * (1 - p) + 1 / variance
        step = (wins - tries * p - (mode - mean) / variance) / precision
        mode += min(max(step, -_LONGEST_NEWTON_STEP), _LONGEST_NEWTON_STEP)
        if abs(step) < _NEWTON_TOLERANCE:
            break
    peak, width = _log_posterior(mode, mean, variance, tries, wins), 1 / math.sqrt(precision)
    mass = first_moment = second_moment = 0.0
    for i in range(len(_NODES)):
        shift = width * _NODES[i]
        log_height = _log_posterior(mode + shift, mean, variance, tries, wins) - peak
        weight = _WEIGHTS[i] * math.exp(log_height + _NODES[i] ** 2 / 2)
        mass += weight
        first_moment += weight * shift
        second_moment += weight * shift**2
    posterior_mean = mode + first_moment / mass
    posterior_variance = second_moment / mass - (first_moment / mass) ** 2
    log_evidence = peak + math.log(mass * width / math.sqrt(2 * math.pi * variance))
    score = (posterior_mean - mean) / variance
    return log_evidence, score, (variance - posterior_variance) / variance**2


@rule
def outcome_terms(
    mean: float, variance: float, tries: int, wins: int
) -> tuple[float, float, float]:
    """Give the log evidence, the score and the information, as `readers.tracking.kalman` defines them."""
    if tries > 1:
        return _by_quadrature(mean, variance, tries, wins)
    attenuation = _attenuation(variance)
    p = logistic(attenuation * mean)
    log_evidence = math.log(p if wins else 1 - p)
    return log_evidence, attenuation * (wins - p), attenuation**2 * p * (1 - p)
