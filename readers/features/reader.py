"""The feature readers of Lu, Yuan and Wang (2026), on scikit-learn."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from infra.progress import progress
from readers.inputs.feature_tables import FeatureTable, choices_only, load_feature_table, load_truth
from readers.interface import Cohort, Estimates, Findings, Materials, Reader, SetUp, halves
from readers.registry import Unsuited, register
from warehouse import Workspace
from warehouse.games.description import Game

PENALTIES = (1.0, 10.0, 100.0, 1000.0)
PAPER_TRAINING = 210


class FeatureModel(Protocol):
    def fit(self, evidence: FeatureTable, truth: np.ndarray) -> None:
        """Learn from training sessions and their traits."""

    def read(self, evidence: FeatureTable) -> Estimates: ...


def leave_one_out(model: FeatureModel, evidence: FeatureTable, truth: np.ndarray) -> Estimates:
    """Read each session after fitting on all the others."""
    rows, values = np.arange(len(evidence)), []
    for row in rows:
        model.fit(evidence.take(rows != row), truth[rows != row])
        values.append(model.read(evidence.take(rows == row)).value)
    return Estimates(np.vstack(values))


class SignatureQuantiles:
    """Each trait's signature, as its quantile among the training sessions. It uses no labels."""

    def fit(self, evidence: FeatureTable, truth: np.ndarray) -> None:
        game = evidence.game
        self._signed = [i for i, trait in enumerate(game.traits) if trait.signature]
        self._columns = [game.feature_names.index(t.signature) for t in game.traits if t.signature]
        self._directions = np.array([t.direction for t in game.traits if t.signature])
        self._quantiles = QuantileTransformer(n_quantiles=len(evidence), subsample=None)
        self._quantiles.fit(self._signatures(evidence))

    def _signatures(self, evidence: FeatureTable) -> np.ndarray:
        return evidence.features[:, self._columns] * self._directions

    def read(self, evidence: FeatureTable) -> Estimates:
        quantiles = np.full((len(evidence), len(evidence.game.traits)), np.nan)
        quantiles[:, self._signed] = self._quantiles.transform(self._signatures(evidence))
        return Estimates(evidence.game.in_units(quantiles, margin=0.005))


class ZScores:
    """Scales by the training sessions alone. An undefined value becomes their mean."""

    def __init__(self, training: np.ndarray) -> None:
        never_defined = np.isnan(training).all(axis=0)
        self._scaler = StandardScaler().fit(np.where(never_defined, 0.0, training))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self._scaler.transform(values))


class TunedRidge:
    """Kernel ridge on centred targets. Each trait's penalty comes from 4-fold cross-validation.

    One kernel matrix serves every fold and penalty, where `KernelRidge` would make seventeen.
    """

    def __init__(self, kernel: str) -> None:
        self._kernel = kernel  # scikit-learn's default RBF gamma is 1 / features

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        gram, targets = self._gram(x, x), y.shape[1]
        errors = np.zeros((len(PENALTIES), targets))
        for kept, held in KFold(4).split(x):
            within, mean = gram[np.ix_(kept, kept)], y[kept].mean(axis=0)
            for i, penalty in enumerate(PENALTIES):
                predicted = gram[np.ix_(held, kept)] @ self._solve(within, y[kept] - mean, penalty)
                errors[i] += ((predicted + mean - y[held]) ** 2).sum(axis=0)
        best = np.take(PENALTIES, errors.argmin(axis=0))
        self._x, self._mean, self._weights = x, y.mean(axis=0), np.zeros(y.shape)
        for penalty in set(best):
            centred = (y - self._mean)[:, best == penalty]
            self._weights[:, best == penalty] = self._solve(gram, centred, penalty)

    def _gram(self, x: np.ndarray, known: np.ndarray) -> np.ndarray:
        return pairwise_kernels(x, known, self._kernel)

    @staticmethod
    def _solve(gram: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
        return cho_solve(cho_factor(gram + penalty * np.eye(len(gram)), overwrite_a=True), y)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self._gram(x, self._x) @ self._weights + self._mean


class MixtureRegressor:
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


class FeatureRegression:
    """A regressor on the z-scored features, with its answers clipped to what the priors allow."""

    def __init__(self, regressor: Callable[..., Any], *arguments: Any) -> None:
        self._regressor = regressor(*arguments)

    def fit(self, evidence: FeatureTable, truth: np.ndarray) -> None:
        self._scale = ZScores(evidence.features)
        self._regressor.fit(self._scale(evidence.features), truth)

    def read(self, evidence: FeatureTable) -> Estimates:
        bounds = zip(*((t.prior.low, t.prior.high) for t in evidence.game.traits), strict=True)
        return Estimates(self._regressor.predict(self._scale(evidence.features)).clip(*bounds))


BASELINES: dict[str, Callable[[], FeatureModel]] = {
    "rule": SignatureQuantiles,
    "featreg": functools.partial(FeatureRegression, TunedRidge, "rbf"),
    "linreg": functools.partial(FeatureRegression, TunedRidge, "linear"),
    "nn1": functools.partial(FeatureRegression, KNeighborsRegressor, 1),
    "knn5": functools.partial(FeatureRegression, KNeighborsRegressor, 5),
    "gmm-soft": functools.partial(FeatureRegression, MixtureRegressor, True),
    "gmm-hard": functools.partial(FeatureRegression, MixtureRegressor, False),
}


class FeatureReader:
    """A `FeatureModel`, fitted to some sessions as `game` shows them."""

    def __init__(
        self, workspace: Workspace, game: Game, set_up: SetUp, training: Sequence[str]
    ) -> None:
        self.workspace, self._game, self.set_up, self.training = workspace, game, set_up, training
        self.reads_sessions_apart = not game.from_choices
        self._evidence = load_feature_table(workspace, game, training)
        self._truth = load_truth(workspace, game, training)
        self._model = self._fitted(np.arange(len(training)))

    def _fitted(self, rows: np.ndarray) -> FeatureModel:
        model = BASELINES[self.set_up.reader]()
        model.fit(self._evidence.take(rows), self._truth[rows])
        return model

    @functools.cached_property
    def _refitted(self) -> list[FeatureModel]:
        return list(map(self._fitted, halves(len(self.training))))

    def read_refitted(self, cohort: Cohort) -> list[Estimates]:
        evidence = load_feature_table(self.workspace, self._game, cohort.session_ids)
        return [model.read(evidence) for model in self._refitted]

    def read(self, cohort: Cohort) -> Findings:
        evidence = load_feature_table(self.workspace, self._game, cohort.session_ids)
        if self._game.from_choices and np.isnan(evidence.features).all():
            known = ", ".join(self._game.feature_names[:6])
            raise Unsuited(
                f"The logs of {self._game.name} share no kind and option with its simulator's: {known}."
            )
        return Findings(self._model.read(evidence))


def trained_set_up(materials: Materials, reader: str, **changes: Any) -> SetUp:
    """A preset's own training size is its default, so that `quick` still says `featreg`."""
    if (train := materials.options.train) not in (None, materials.usual_train):
        changes["train"] = train
    size = train if "train" in changes else f"{PAPER_TRAINING} (fewer under the quick preset)"
    return materials.set_up(reader, f"{size} random players on the level read", **changes)


def read_leaving_one_out(
    materials: Materials, ids: Sequence[str]
) -> Iterator[tuple[SetUp, Findings]]:
    """What each baseline makes of each session, after learning from all the others."""
    evidence = load_feature_table(materials.workspace, materials.game, ids)
    truth = load_truth(materials.workspace, materials.game, ids)
    with progress("readers, leaving one out", len(BASELINES)) as advance:
        for name, model in BASELINES.items():
            yield trained_set_up(materials, name), Findings(leave_one_out(model(), evidence, truth))
            advance(1)


def _build(name: str, materials: Materials) -> Reader:
    game = choices_only(materials.game) if materials.logs else materials.game
    if not game.features:
        raise Unsuited(f"{name} reads measures and rates of choice, and finds none in {game.name}.")
    if name == "rule" and not any(trait.signature for trait in game.traits):
        raise Unsuited(
            f"rule reads signatures, and finds none in {'the logs of ' * bool(materials.logs)}{game.name}."
        )
    training = materials.play("train", materials.options.train or materials.usual_train)
    return FeatureReader(materials.workspace, game, trained_set_up(materials, name), training)


for _name in BASELINES:
    register(_name, takes=["train", "test", "logs", "policy", "ablation"])(
        functools.partial(_build, _name)
    )
