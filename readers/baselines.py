"""The feature readers of Lu, Yuan and Wang (2026), on scikit-learn."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from readers.evidence import Evidence
from readers.interface import Estimates, Reader

PENALTIES = (1.0, 10.0, 100.0, 1000.0)


class Rule:
    """Each trait's signature, as its quantile among the training sessions. It uses no labels."""

    def fit(self, evidence: Evidence, truth: np.ndarray) -> None:
        game = evidence.game
        self._columns = [game.feature_names.index(trait.signature or "") for trait in game.traits]
        self._directions = np.array([trait.direction for trait in game.traits])
        self._quantiles = QuantileTransformer(n_quantiles=len(evidence), subsample=None)
        self._quantiles.fit(self._signatures(evidence))

    def _signatures(self, evidence: Evidence) -> np.ndarray:
        return evidence.features[:, self._columns] * self._directions

    def read(self, evidence: Evidence) -> Estimates:
        return Estimates(self._quantiles.transform(self._signatures(evidence)))


class ZScores:
    """Scales by the training sessions alone. An undefined value becomes their mean."""

    def __init__(self, training: np.ndarray) -> None:
        never_defined = np.isnan(training).all(axis=0)
        self._scaler = StandardScaler().fit(np.where(never_defined, 0.0, training))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self._scaler.transform(values))


class TunedRidge:
    """Kernel ridge on centred targets. Each trait's penalty comes from 4-fold cross-validation."""

    def __init__(self, kernel: str) -> None:
        self._kernel = kernel  # scikit-learn's default RBF gamma is 1 / features

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        errors = np.zeros((len(PENALTIES), y.shape[1]))
        for kept, held in KFold(4).split(x):
            for i, penalty in enumerate(PENALTIES):
                self._fit(x[kept], y[kept], penalty)
                errors[i] += ((self.predict(x[held]) - y[held]) ** 2).sum(axis=0)
        self._fit(x, y, np.take(PENALTIES, errors.argmin(axis=0)))

    def _fit(self, x: np.ndarray, y: np.ndarray, penalty: float | np.ndarray) -> None:
        self._mean = y.mean(axis=0)
        self._ridge = KernelRidge(alpha=penalty, kernel=self._kernel).fit(x, y - self._mean)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self._ridge.predict(x) + self._mean


class Clusters:
    """Eight diagonal Gaussians, each labelled with the weighted mean traits of its sessions."""

    def __init__(self, soft: bool) -> None:
        self._soft = soft
        # scikit-learn has no variance floor. `reg_covar` adds to the variance, which implies one.
        self._mixture = GaussianMixture(
            8, covariance_type="diag", reg_covar=0.01, max_iter=200, random_state=7
        )

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        weights = self._mixture.fit(x).predict_proba(x) + 1e-12  # an empty cluster gets the mean
        self._labels = weights.T @ y / weights.sum(axis=0)[:, None]

    def predict(self, x: np.ndarray) -> np.ndarray:
        if self._soft:
            return self._mixture.predict_proba(x) @ self._labels
        return self._labels[self._mixture.predict(x)]


class OnFeatures:
    """A regressor on the z-scored features, with its answers clipped to [0, 1]."""

    def __init__(self, regressor: Callable[..., Any], *arguments: Any) -> None:
        self._regressor = regressor(*arguments)

    def fit(self, evidence: Evidence, truth: np.ndarray) -> None:
        self._scale = ZScores(evidence.features)
        self._regressor.fit(self._scale(evidence.features), truth)

    def read(self, evidence: Evidence) -> Estimates:
        return Estimates(self._regressor.predict(self._scale(evidence.features)).clip(0, 1))


BASELINES: dict[str, Callable[[], Reader]] = {
    "rule": Rule,
    "featreg": functools.partial(OnFeatures, TunedRidge, "rbf"),
    "linreg": functools.partial(OnFeatures, TunedRidge, "linear"),
    "nn1": functools.partial(OnFeatures, KNeighborsRegressor, 1),
    "knn5": functools.partial(OnFeatures, KNeighborsRegressor, 5),
    "gmm-soft": functools.partial(OnFeatures, Clusters, True),
    "gmm-hard": functools.partial(OnFeatures, Clusters, False),
}
