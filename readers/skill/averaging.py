"""Bayesian model averaging over which fixed effects are there at all.

Where levels come in one order, growth with practice can hardly be told from rising difficulty. A chance estimate of
it would tilt every difficulty, and yet leaving it out would hide real uncertainty. Each effect therefore has a
spike-and-slab prior (Mitchell and Beauchamp, 1988).
"""

import itertools

import numpy as np
from scipy import stats
from scipy.special import softmax

SLAB_SD = 0.5  # in logits for each e-fold of a count
_ODDS_OF_EFFECT = 0.1  # so that an effect is believed at about three standard errors
# A model with less than this share of the best one's weight is left out (Madigan and Raftery, 1994). It would hardly
# move a 90% interval, and yet it could dominate the variance from which that interval is made.
_OCCAMS_WINDOW = 0.2


def averaged(mean: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the effects over all models, from their posterior under the slab alone.

    A model that leaves out some effects is weighed by the Savage-Dickey ratio: the posterior's density at zero
    for those effects, over the prior's.
    """
    log_weights, means, second_moments = [], [], []
    for choice in itertools.product([False, True], repeat=len(mean)):
        absent = np.array(choice)
        of_absent = covariance[np.ix_(absent, absent)]
        slopes = np.linalg.solve(of_absent, covariance[absent]).T
        own_mean = mean - slopes @ mean[absent]
        means.append(own_mean)
        second_moments.append(
            covariance - slopes @ covariance[absent] + np.outer(own_mean, own_mean)
        )
        log_weight = -absent.sum() * (stats.norm.logpdf(0, scale=SLAB_SD) + np.log(_ODDS_OF_EFFECT))
        if absent.any():
            log_weight += stats.multivariate_normal.logpdf(mean[absent], cov=of_absent)
        log_weights.append(log_weight)
    is_kept = np.array(log_weights) > max(log_weights) + np.log(_OCCAMS_WINDOW)
    weights = softmax(np.where(is_kept, log_weights, -np.inf))
    overall = weights @ means
    return overall, np.tensordot(weights, second_moments, 1) - np.outer(overall, overall)
