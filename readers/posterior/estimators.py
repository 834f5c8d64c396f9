"""Estimators that scikit-learn fits, and that are then kept as plain lists of numbers.

A stored one therefore loads without running any code, and outlives any version of the library.
"""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel
from scipy.special import logsumexp

Vector = list[float]
Matrix = list[Vector]


class _Stage(NamedTuple):
    learning_rate: float
    share_of_epochs: float


BATCH_SIZE = 128
# Most of the training is fast, and two slower stages then settle the noise of the mini-batches.
_SCHEDULE = (_Stage(3e-3, 0.6), _Stage(6e-4, 0.3), _Stage(1e-4, 0.1))

_LEAST_SD = 1e-9  # a column that varies less is constant, and is left unscaled

# A mixture's component has a full covariance matrix, and needs about this many sessions.
_SESSIONS_A_COMPONENT = 300
_MOST_COMPONENTS = 12  # bounds the time of a fit, and the size of the stored model
_ADDED_VARIANCE = (
    0.01  # in z-scores squared. It keeps a component from collapsing on a column of few values.
)
_MIXTURE_TOLERANCE = (
    0.05  # in nats a session. The density only ranks sessions, so EM can stop early.
)

# The schedule decides when a network stops. `catch_warnings` cannot be used, since fits run in threads.
warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations")


def _signed_roots(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(np.abs(values))


class RootScaler(BaseModel):
    """Z-scores of signed square roots. The root stabilises the variance of counts. NaN becomes the mean."""

    centre: Vector
    spread: Vector

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        never_defined = np.isnan(values).all(axis=0)
        roots = _signed_roots(np.where(never_defined, 0.0, values))
        sd = np.nanstd(roots, axis=0)
        return cls(
            centre=np.nanmean(roots, axis=0).tolist(),
            spread=np.where(sd > _LEAST_SD, sd, 1).tolist(),
        )

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num((_signed_roots(values) - self.centre) / self.spread)


class Perceptron(BaseModel):
    """A multilayer perceptron with ReLU units and a linear output."""

    weights: list[Matrix]
    biases: list[Vector]

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, epochs: int, **settings: Any) -> Self:
        """By Adam (Kingma and Ba, 2015), with no early stopping. `settings` go to `MLPRegressor`."""
        from sklearn.neural_network import MLPRegressor

        model = MLPRegressor(
            batch_size=min(BATCH_SIZE, len(x)), warm_start=True, n_iter_no_change=epochs, **settings
        )
        for stage in _SCHEDULE:
            stage_epochs = max(round(epochs * stage.share_of_epochs), 1)
            model.set_params(learning_rate_init=stage.learning_rate, max_iter=stage_epochs)
            model.fit(x.astype(np.float32), y.astype(np.float32).squeeze())
        return cls(
            weights=[layer.tolist() for layer in model.coefs_],
            biases=[layer.tolist() for layer in model.intercepts_],
        )

    def __call__(self, x: np.ndarray) -> np.ndarray:
        for depth, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            if depth > 0:
                x = np.maximum(x, 0)
            x = x @ np.array(weights) + biases
        return x


class MixtureDensity(BaseModel):
    """A Gaussian mixture with full covariances, fitted by EM."""

    log_weights: Vector  # each includes the log-determinant of its component's whitener
    means: Matrix
    whiteners: list[Matrix]  # the Cholesky factors of the components' precisions

    @classmethod
    def fit(cls, x: np.ndarray) -> Self:
        from sklearn.mixture import GaussianMixture

        components = min(max(len(x) // _SESSIONS_A_COMPONENT, 1), _MOST_COMPONENTS)
        mixture = GaussianMixture(
            components, reg_covar=_ADDED_VARIANCE, tol=_MIXTURE_TOLERANCE, random_state=0
        ).fit(x)
        whiteners = mixture.precisions_cholesky_
        log_determinants = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
        return cls(
            log_weights=(np.log(mixture.weights_) + log_determinants).tolist(),
            means=mixture.means_.tolist(),
            whiteners=whiteners.tolist(),
        )

    def negative_log_density(self, x: np.ndarray) -> np.ndarray:
        """Of each row, up to a constant."""
        components = zip(self.log_weights, self.means, self.whiteners, strict=True)
        log_densities = [
            log_weight - (((x - mean) @ np.array(whitener)) ** 2).sum(axis=1) / 2
            for log_weight, mean, whitener in components
        ]
        return -logsumexp(log_densities, axis=0)
