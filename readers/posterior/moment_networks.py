"""Moment networks (Jeffrey and Wandelt, 2020): each trait's posterior mean and variance, by regression.

On players drawn from the prior, the least-squares prediction of a trait is its posterior mean, and the expected
squared error of that prediction is its posterior variance. Traits are given as quantiles of their priors.

Neither can be trusted on play that is unlike the training data. So a density of the features gives each session a
*novelty*, which is 0 for the median training session and 1 at the threshold of the out-of-distribution flag.
"""

from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from readers.inputs.feature_tables import FeatureTable
from readers.posterior import calibration
from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.estimators import (
    BATCH_SIZE,
    MixtureDensity,
    Perceptron,
    RootScaler,
    Vector,
)
from readers.posterior.network_inputs import cue_names, split_inputs

# The sessions are split three ways, since errors on the sessions that fitted the means would be too small.
_PERCENT_FOR_MEANS = 65
_PERCENT_FOR_VARIANCES = 20  # the remaining 15% calibrate the intervals

# A network gets about a fixed number of gradient steps, so that the time of a fit hardly depends on its data.
_MEAN_STEPS = 5000
_VARIANCE_STEPS = 1500
_FEWEST_EPOCHS = 10
_MOST_EPOCHS = 150  # more would overfit a small training set

_MEAN_NETWORKS = 2  # averaged, which cancels part of the error that comes of the random start
_MEAN_LAYERS = (64, 64)
_VARIANCE_LAYERS = (32,)  # squared errors are a noisy target, which supports only a small network
# L2 penalties. The model for people is smoother, since it will meet play that differs from its training.
_MEAN_PENALTY = 0.02
_MEAN_PENALTY_FOR_PEOPLE = 0.3
_VARIANCE_PENALTY = 0.1

_QUANTILE_SCALE = (
    4  # gives a centred quantile a standard deviation of about 1, which networks train best on
)
_FARTHEST_Z = 5.0  # inputs are clipped, since a ReLU network extrapolates without bound
_FARTHEST_LOG_VARIANCE = 6  # against the mean squared error, for the same reason

_COVERAGE = 0.9
_FARTHEST_LOG_SCALE = 2  # calibration may multiply or divide a variance by up to e², or about 7

_FALSE_FLAG_RATE = 0.035  # the share of ordinary sessions that are flagged as out of distribution
# A flagged session's pseudo-counts are weighted down, by more the further it is beyond the threshold. The fall is
# gradual, since ordinary play is sometimes a little beyond.
_FLAGGED_NOVELTY = 1
ALIEN_NOVELTY = 2
_TRUST_WHEN_FLAGGED = 0.5
LEAST_TRUST = 0.05  # from `ALIEN_NOVELTY` on


def epochs_for(steps: int, sessions: int) -> int:
    """The passes over that many sessions that take about that many gradient steps."""
    return min(max(round(steps * BATCH_SIZE / sessions), _FEWEST_EPOCHS), _MOST_EPOCHS)


class Moments(NamedTuple):
    """Each array has a row for each session."""

    z_scores: np.ndarray  # of the cues and habits, clipped
    mean: np.ndarray  # of each trait's quantile
    variance: np.ndarray
    trust: np.ndarray  # the weight of each trait's pseudo-counts, which is 0 if it was not observed
    novelty: np.ndarray

    def beliefs(self, log_scale: np.ndarray | float = 0.0) -> BetaBeliefs:
        """The matching Beta distributions, after each variance is multiplied by exp(`log_scale`)."""
        matched = BetaBeliefs.with_moments(self.mean, self.variance * np.exp(log_scale))
        return matched.weighted(self.trust)


def _mean_inputs(z_scores: np.ndarray, cues: int, blind: list[int]) -> np.ndarray:
    return np.delete(z_scores[:, :cues], blind, axis=1).clip(-_FARTHEST_Z, _FARTHEST_Z)


def _variance_inputs(mean_inputs: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The variance shrinks near either end of a trait's range, so the mean and its distance from a half are added."""
    position = _QUANTILE_SCALE * (mean - 0.5)
    extremity = 2 * np.abs(position) - 2  # from -2 to 2, as the position is
    return np.hstack([mean_inputs, position, extremity])


def _fit_means(inputs: np.ndarray, truth: np.ndarray, penalty: float) -> list[Perceptron]:
    targets = _QUANTILE_SCALE * (truth - 0.5)
    epochs = epochs_for(_MEAN_STEPS, len(inputs))
    return [
        Perceptron.fit(
            inputs,
            targets,
            epochs,
            hidden_layer_sizes=_MEAN_LAYERS,
            alpha=penalty,
            random_state=seed,
        )
        for seed in range(_MEAN_NETWORKS)
    ]


def _predicted_mean(networks: list[Perceptron], inputs: np.ndarray) -> np.ndarray:
    outputs = np.mean([network(inputs) for network in networks], axis=0)
    return (outputs / _QUANTILE_SCALE + 0.5).clip(0, 1)


def _fit_log_variance(inputs: np.ndarray, squared_errors: np.ndarray) -> Perceptron:
    """Under the Poisson loss, the output is the logarithm of the expected target."""
    return Perceptron.fit(
        inputs,
        squared_errors,
        epochs_for(_VARIANCE_STEPS, len(inputs)),
        hidden_layer_sizes=_VARIANCE_LAYERS,
        alpha=_VARIANCE_PENALTY,
        loss="poisson",
        random_state=0,
    )


class MomentNetworks(BaseModel):
    """Its tables must be loaded for `with_network_inputs(game)`. The fields' names are the keys of a stored model."""

    cues: int  # the number of leading columns that are cues
    blind: list[int]  # the cues that the networks do not use
    scaler: RootScaler
    means: list[Perceptron]
    errors: Perceptron  # gives the log of each trait's variance over its `error_scale`
    error_scale: Vector
    density: MixtureDensity
    # The negative log-densities at which the novelty is 0 and 1.
    usual_surprise: float
    alarming_surprise: float

    @classmethod
    def fit(cls, table: FeatureTable, truth: np.ndarray, for_people: bool = False) -> Self:
        """A model `for_people` leaves out the game's mannerisms: cues whose meaning depends on how a bot is built."""
        behaviour = split_inputs(table).behaviour
        scaler = RootScaler.fit(behaviour)
        z_scores = scaler(behaviour)
        cues = cue_names(table.game)
        left_out = table.game.mannerisms if for_people else ()
        blind = [column for column, name in enumerate(cues) if name in left_out]
        inputs = _mean_inputs(z_scores, len(cues), blind)

        order = np.random.default_rng(0).permutation(len(table))
        percents = (_PERCENT_FOR_MEANS, _PERCENT_FOR_MEANS + _PERCENT_FOR_VARIANCES)
        cuts = [len(table) * percent // 100 for percent in percents]
        for_means, for_variances, for_calibration = np.split(order, cuts)

        penalty = _MEAN_PENALTY_FOR_PEOPLE if for_people else _MEAN_PENALTY
        means = _fit_means(inputs[for_means], truth[for_means], penalty)
        mean = _predicted_mean(means, inputs)

        squared_errors = ((mean - truth) ** 2)[for_variances]
        mean_squared_error = squared_errors.mean(axis=0)
        errors = _fit_log_variance(
            _variance_inputs(inputs, mean)[for_variances], squared_errors / mean_squared_error
        )

        density = MixtureDensity.fit(z_scores[for_means])
        held_out = density.negative_log_density(z_scores[np.r_[for_variances, for_calibration]])
        median, threshold = np.quantile(held_out, [0.5, 1 - _FALSE_FLAG_RATE])

        model = cls(
            cues=len(cues),
            blind=blind,
            scaler=scaler,
            means=means,
            errors=errors,
            error_scale=mean_squared_error.tolist(),
            density=density,
            usual_surprise=median,
            alarming_surprise=threshold,
        )
        log_scale = model.calibrating_log_scale(table.take(for_calibration), truth[for_calibration])
        model.error_scale = (mean_squared_error * np.exp(log_scale)).tolist()
        return model

    def calibrating_log_scale(self, table: FeatureTable, truth: np.ndarray) -> np.ndarray:
        """The log of the factor on each trait's variance that gives its intervals their coverage on these sessions."""
        moments = self.moments(table)

        def covers(log_scale: np.ndarray | float) -> np.ndarray:
            return calibration.coverage(moments.beliefs(log_scale), truth) >= _COVERAGE

        return calibration.least_sufficient(covers, -_FARTHEST_LOG_SCALE, _FARTHEST_LOG_SCALE)

    def _novelty(self, z_scores: np.ndarray) -> np.ndarray:
        above_median = self.density.negative_log_density(z_scores) - self.usual_surprise
        return above_median / (self.alarming_surprise - self.usual_surprise)

    def moments(self, table: FeatureTable, least_trust: float = LEAST_TRUST) -> Moments:
        behaviour, is_observed = split_inputs(table)
        z_scores = self.scaler(behaviour)
        inputs = _mean_inputs(z_scores, self.cues, self.blind)
        mean = _predicted_mean(self.means, inputs)
        log_variance = self.errors(_variance_inputs(inputs, mean))
        log_variance = log_variance.clip(-_FARTHEST_LOG_VARIANCE, _FARTHEST_LOG_VARIANCE)
        novelty = self._novelty(z_scores)
        trust = np.interp(
            novelty, [_FLAGGED_NOVELTY, ALIEN_NOVELTY], [_TRUST_WHEN_FLAGGED, least_trust], left=1.0
        )
        return Moments(
            z_scores=z_scores.clip(-_FARTHEST_Z, _FARTHEST_Z),
            mean=mean,
            variance=np.exp(log_variance) * self.error_scale,
            trust=np.where(is_observed, trust[:, None], 0.0),
            novelty=novelty,
        )
