"""Summarising a sampled posterior in the traits' own units."""

from typing import NamedTuple

import numpy as np

from readers.sampling.importance import WeightedSample
from readers.sampling.likelihood import Likelihood

_INTERVAL_ENDS = (0.05, 0.95)
_NEGLIGIBLE_WEIGHT = 1e-7


class PosteriorSummary(NamedTuple):
    """Each field has a value for each of the model's traits."""

    mean: np.ndarray
    lo: np.ndarray  # the ends of the equal-tailed 90% credible interval
    hi: np.ndarray
    sd: np.ndarray


def summarise(model: Likelihood, posterior: WeightedSample) -> PosteriorSummary:
    kept = posterior.weights > _NEGLIGIBLE_WEIGHT
    weights = posterior.weights[kept] / posterior.weights[kept].sum()
    traits = zip(model.priors.values(), posterior.points[kept].T, model.widening, strict=True)
    rows = []
    for prior, parameters, widening in traits:
        values = prior.at_scores(parameters)
        mean = weights @ values
        if widening != 1:
            deviations = parameters - weights @ parameters
            values = prior.at_scores(parameters + (widening - 1) * deviations)
        order = np.argsort(parameters)
        lo, hi = values[order[np.searchsorted(np.cumsum(weights[order]), _INTERVAL_ENDS)]]
        sd = np.sqrt(weights @ (values - mean) ** 2)
        rows.append([mean, lo, hi, sd])
    return PosteriorSummary(*np.transpose(rows))
