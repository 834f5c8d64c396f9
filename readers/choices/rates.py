"""Standardised rates: how often a player would take an option if they met the offers that everyone met."""

import numpy as np
from scipy.special import expit, ndtri

from readers.choices.effect_blocks import OptionPairs
from readers.choices.matrices import diagonal
from readers.choices.model import MixedLogit
from readers.choices.offers import LEAST_PROBABILITY

# A distribution of log odds is kept as this many evenly spaced quantiles, which bounds the cost of each rate.
_POINTS = 25
_QUANTILE_LEVELS = (np.arange(_POINTS) + 0.5) / _POINTS


def _weighted_quantiles(
    values: np.ndarray, weights: np.ndarray, group: np.ndarray, groups: int
) -> np.ndarray:
    """Groups × points. They are NaN for a group with no values."""
    order = np.lexsort((values, group))
    totals = np.bincount(group, weights, groups)
    weight_before = np.cumsum(totals) - totals
    marks = weight_before[:, None] + totals[:, None] * _QUANTILE_LEVELS
    places = np.searchsorted(np.cumsum(weights[order]), marks).clip(max=len(values) - 1)
    return np.where(totals[:, None] > 0, values[order][places], np.nan)


def _with_normal_noise(quantiles: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """The quantiles of each group's values after independent normal noise is added to them."""
    sums = quantiles[:, :, None] + sd[:, None, None] * ndtri(_QUANTILE_LEVELS)
    in_order = np.sort(sums.reshape(len(quantiles), -1))
    return in_order.reshape(sums.shape).mean(axis=2)


def _session_sd(model: MixedLogit, option_contrasts: np.ndarray) -> np.ndarray:
    """The standard deviation of each option's log odds between one player's sessions."""
    variance = option_contrasts**2 @ model.parameters.joint.between_sessions[0]
    if model.parameters.by_option:
        variance += model.parameters.by_option.between_sessions[:, 0]
    return np.sqrt(variance)


def _crowding(model: MixedLogit) -> np.ndarray:
    """What each option loses in log odds because, among many rivals whose appeal varies, some run high.

    It is the second-order term of the rivals' log-sum-exp, and is zero for an option that has a single rival.
    """
    fitted = model.fitted
    loading = model.parameters.loading
    if fitted.by_option:
        option = OptionPairs.of(fitted.offers.player, fitted.offers.option).option
        of_pairs = diagonal(fitted.by_option.posterior.covariance)[:, 0]
        players = np.bincount(option, minlength=model.options).clip(1)
        uncertainty = np.bincount(option, of_pairs, model.options) / players
        variance = (fitted.by_option.distribution.between_sessions[:, 0] + uncertainty) * loading
    else:
        uncertainty = diagonal(fitted.joint.posterior.covariance).mean(axis=0)
        of_effects = fitted.joint.distribution.between_sessions[0] + uncertainty
        variance = of_effects[: model.options]  # the intercepts come first
    rival_diversity = 2 - 1 / loading  # 1 less the sum of the rivals' squared shares
    return rival_diversity * (model.rival_shares @ variance) / 2


class StandardisedRates:
    """Holds the distribution of each option's log odds for a typical player, over its offers and session effects.

    The offers that follow a choice of the same option are kept apart. A player who takes the option more often meets
    more of them, so a habit of repeating magnifies a random intercept.
    """

    def __init__(self, model: MixedLogit, option_contrasts: np.ndarray) -> None:
        offers = model.fitted.offers
        weights = offers.sampling_weight
        probabilities = offers.probabilities(model.fitted.typical_utility())
        of_rivals = offers.decision_totals(probabilities * weights) - probabilities * weights
        log_odds = np.log(probabilities / of_rivals.clip(LEAST_PROBABILITY))

        # Each option has two adjacent groups of offers: fresh ones, and those that follow a choice of it.
        is_repeat = offers.rows["previous"].to_numpy()
        group = 2 * offers.option + is_repeat.astype(int)
        quantiles = _weighted_quantiles(log_odds, weights, group, 2 * model.options)
        session_sd = np.repeat(_session_sd(model, option_contrasts), 2)
        quantiles = _with_normal_noise(quantiles, session_sd)
        crowding = _crowding(model)[:, None]
        self._fresh = quantiles[0::2] - crowding
        self._repeated = quantiles[1::2] - crowding

        repeats = np.bincount(offers.option, np.where(is_repeat, weights, 0.0), model.options)
        choices = np.bincount(offers.option, offers.taken, model.options)
        self._offered_again = (repeats / choices.clip(1)).clip(max=1)  # a share of its choices

    def rate(self, option: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        """The long-run rate at which players with these intercepts take these options.

        It solves rate = fresh + rate × offered_again × (repeated − fresh).
        """

        def mean_probability(quantiles: np.ndarray) -> np.ndarray:
            total = np.zeros(len(option))
            for log_odds in quantiles.T:  # one point at a time, to bound memory
                total += expit(log_odds[option] + intercept)
            return total / _POINTS

        fresh = mean_probability(self._fresh)
        gain_from_repeating = np.nan_to_num(mean_probability(self._repeated) - fresh)
        return fresh / (1 - self._offered_again[option] * gain_from_repeating)
