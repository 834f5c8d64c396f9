"""The baseline models of Lu, Yuan and Wang (2026), which estimate traits from a session's features.

Their settings follow that paper, so that the results can be compared with its own.
"""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from readers.inputs.feature_tables import FeatureTable
from readers.interface import Estimates

PAPER_TRAINING = 210  # sessions

PENALTIES = (1.0, 10.0, 100.0, 1000.0)
_FOLDS = 4

_MIXTURE_COMPONENTS = 8
# scikit-learn has no floor for a component's variance. It adds this much to each, which implies one.
_ADDED_VARIANCE = 0.01
_MOST_EM_STEPS = 200
_MIXTURE_SEED = 7
_LEAST_RESPONSIBILITY = 1e-12  # gives an empty component the mean of all sessions

# A quantile is kept this far from 0 and 1, where a prior with long tails would give an absurd value.
QUANTILE_MARGIN = 0.005


class FeatureModel(Protocol):
    def fit(self, table: FeatureTable, truth: np.ndarray) -> None:
        """Learn from training sessions and their traits."""

    def read(self, table: FeatureTable) -> Estimates: ...


def leave_one_out(model: FeatureModel, table: FeatureTable, truth: np.ndarray) -> Estimates:
    """Read each session after fitting on all the others."""
    rows = np.arange(len(table))
    values = []
    for row in rows:
        model.fit(table.take(rows != row), truth[rows != row])
        values.append(model.read(table.take(rows == row)).value)
    return Estimates(np.vstack(values))


class SignatureQuantiles:
    """Takes a trait's quantile to be that of its signature among the training sessions. It uses no labels."""

    def fit(self, table: FeatureTable, truth: np.ndarray) -> None:
        game = table.game
        self._with_signature = [place for place, trait in enumerate(game.traits) if trait.signature]
        self._columns = [game.feature_names.index(t.signature) for t in game.traits if t.signature]
        self._directions = np.array([trait.direction for trait in game.traits if trait.signature])
        self._quantiles = QuantileTransformer(n_quantiles=len(table), subsample=None)
        self._quantiles.fit(self._signatures(table))

    def _signatures(self, table: FeatureTable) -> np.ndarray:
        return table.features[:, self._columns] * self._directions

    def read(self, table: FeatureTable) -> Estimates:
        quantiles = np.full((len(table), len(table.game.traits)), np.nan)
        quantiles[:, self._with_signature] = self._quantiles.transform(self._signatures(table))
        return Estimates(table.game.in_units(quantiles, margin=QUANTILE_MARGIN))


class ZScores:
    """Standardises by the training sessions alone. An undefined value becomes their mean."""

    def __init__(self, training: np.ndarray) -> None:
        never_defined = np.isnan(training).all(axis=0)
        self._scaler = StandardScaler().fit(np.where(never_defined, 0.0, training))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self._scaler.transform(values))


def _dual_weights(gram: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    return cho_solve(cho_factor(gram + penalty * np.eye(len(gram)), overwrite_a=True), targets)


class TunedRidge:
    """Kernel ridge regression on centred targets. Each trait's penalty is chosen by cross-validation.

    One kernel matrix serves every fold and penalty, where scikit-learn's `KernelRidge` would make one for each.
    """

    def __init__(self, kernel: str) -> None:
        self._kernel = kernel  # scikit-learn's default RBF gamma is 1 / features

    @staticmethod
    def _best_penalties(gram: np.ndarray, y: np.ndarray) -> np.ndarray:
        squared_errors = np.zeros((len(PENALTIES), y.shape[1]))
        for fitted, held_out in KFold(_FOLDS).split(gram):
            among_fitted = gram[np.ix_(fitted, fitted)]
            to_fitted = gram[np.ix_(held_out, fitted)]
            mean = y[fitted].mean(axis=0)
            for place, penalty in enumerate(PENALTIES):
                predicted = (
                    to_fitted @ _dual_weights(among_fitted, y[fitted] - mean, penalty) + mean
                )
                squared_errors[place] += ((predicted - y[held_out]) ** 2).sum(axis=0)
        return np.take(PENALTIES, squared_errors.argmin(axis=0))

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        gram = pairwise_kernels(x, x, self._kernel)
        penalties = self._best_penalties(gram, y)
        self._x = x
        self._mean = y.mean(axis=0)
        self._weights = np.zeros(y.shape)
        for penalty in set(penalties):
            traits = penalties == penalty
            self._weights[:, traits] = _dual_weights(gram, (y - self._mean)[:, traits], penalty)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return pairwise_kernels(x, self._x, self._kernel) @ self._weights + self._mean


class MixtureRegressor:
    """A Gaussian mixture with diagonal covariances. Each component predicts the mean traits of its sessions.

    A `soft` one averages the components by their responsibilities, and any other takes the likeliest.
    """

    def __init__(self, soft: bool) -> None:
        self._soft = soft
        self._mixture = GaussianMixture(
            _MIXTURE_COMPONENTS,
            covariance_type="diag",
            reg_covar=_ADDED_VARIANCE,
            max_iter=_MOST_EM_STEPS,
            random_state=_MIXTURE_SEED,
        )

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        responsibilities = self._mixture.fit(x).predict_proba(x) + _LEAST_RESPONSIBILITY
        self._mean_traits = responsibilities.T @ y / responsibilities.sum(axis=0)[:, None]

    def predict(self, x: np.ndarray) -> np.ndarray:
        if self._soft:
            return self._mixture.predict_proba(x) @ self._mean_traits
        return self._mean_traits[self._mixture.predict(x)]


class FeatureRegression:
    """A regressor on the standardised features, with its answers clipped to what the priors allow."""

    def __init__(self, regressor: Callable[..., Any], **settings: Any) -> None:
        self._regressor = regressor(**settings)

    def fit(self, table: FeatureTable, truth: np.ndarray) -> None:
        self._z_scores = ZScores(table.features)
        self._regressor.fit(self._z_scores(table.features), truth)

    def read(self, table: FeatureTable) -> Estimates:
        lows = [trait.prior.low for trait in table.game.traits]
        highs = [trait.prior.high for trait in table.game.traits]
        return Estimates(self._regressor.predict(self._z_scores(table.features)).clip(lows, highs))


BASELINES: dict[str, Callable[[], FeatureModel]] = {
    "rule": SignatureQuantiles,
    "featreg": functools.partial(FeatureRegression, TunedRidge, kernel="rbf"),
    "linreg": functools.partial(FeatureRegression, TunedRidge, kernel="linear"),
    "nn1": functools.partial(FeatureRegression, KNeighborsRegressor, n_neighbors=1),
    "knn5": functools.partial(FeatureRegression, KNeighborsRegressor, n_neighbors=5),
    "gmm-soft": functools.partial(FeatureRegression, MixtureRegressor, soft=True),
    "gmm-hard": functools.partial(FeatureRegression, MixtureRegressor, soft=False),
}
