"""Models that scikit-learn fits and plain arrays keep.

Stored so, they load without running any code, and outlive any version of the library.
"""

import warnings
from typing import Any, Self

import numpy as np
from pydantic import BaseModel
from scipy.special import logsumexp

Vector = list[float]
Matrix = list[Vector]

# The schedule decides when a network stops. `catch_warnings` cannot be used, since fits run in threads.
warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations")


class RootScaler(BaseModel):
    """Z-scores of signed square roots, which evens out the noise of counts. NaN becomes the mean."""

    centre: Vector
    spread: Vector

    @staticmethod
    def _roots(values: np.ndarray) -> np.ndarray:
        return np.sign(values) * np.sqrt(np.abs(values))

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        roots = cls._roots(np.where(np.isnan(values).all(axis=0), 0.0, values))
        spread = np.nanstd(roots, axis=0)
        return cls(
            centre=np.nanmean(roots, axis=0).tolist(),
            spread=np.where(spread > 1e-9, spread, 1).tolist(),
        )

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num((self._roots(values) - self.centre) / self.spread)


class Perceptron(BaseModel):
    """A multilayer perceptron with ReLU units and a linear output."""

    weights: list[Matrix]
    biases: list[Vector]

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, epochs: int, **settings: Any) -> Self:
        """Adam, with a rate that falls in three steps."""
        from sklearn.neural_network import MLPRegressor

        model = MLPRegressor(
            batch_size=min(128, len(x)), warm_start=True, n_iter_no_change=epochs, **settings
        )
        for rate, share in ((3e-3, 0.6), (6e-4, 0.3), (1e-4, 0.1)):
            model.set_params(learning_rate_init=rate, max_iter=max(round(epochs * share), 1))
            model.fit(x.astype(np.float32), y.astype(np.float32).squeeze())
        return cls(
            weights=[layer.tolist() for layer in model.coefs_],
            biases=[layer.tolist() for layer in model.intercepts_],
        )

    def __call__(self, x: np.ndarray) -> np.ndarray:
        for depth, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = (np.maximum(x, 0) if depth else x) @ np.array(weights) + biases
        return x


class MixtureDensity(BaseModel):
    """A Gaussian mixture, as a measure of how unusual a session is."""

    log_weights: Vector
    means: Matrix
    whiteners: list[Matrix]

    @classmethod
    def fit(cls, x: np.ndarray) -> Self:
        from sklearn.mixture import GaussianMixture

        components = min(max(len(x) // 300, 1), 12)
        mixture = GaussianMixture(components, reg_covar=0.01, tol=0.05, random_state=0).fit(x)
        whiteners = mixture.precisions_cholesky_
        volumes = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
        return cls(
            log_weights=(np.log(mixture.weights_) + volumes).tolist(),
            means=mixture.means_.tolist(),
            whiteners=whiteners.tolist(),
        )

    def surprise(self, x: np.ndarray) -> np.ndarray:
        """The negative log density, up to a constant."""
        parts = zip(self.log_weights, self.means, self.whiteners, strict=True)
        logs = [
            w - (((x - mean) @ np.array(white)) ** 2).sum(axis=1) / 2 for w, mean, white in parts
        ]
        return -logsumexp(logs, axis=0)
