import numpy as np
import pytest
from scipy import stats
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler

from readers.features.baselines import BASELINES, PENALTIES, TunedRidge, leave_one_out
from readers.inputs.feature_tables import FeatureTable
from tests.toys import Toy

GAME = Toy(falling=["b"], a=None, b=None).game


def players(count, seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((count, 2))
    return FeatureTable(GAME, truth * [50, -1] + rng.normal(0, [2, 0.25], truth.shape)), truth


def fitted(name, count=120):
    reader = BASELINES[name]()
    reader.fit(*players(count, 0))
    return reader


@pytest.mark.parametrize("name", BASELINES)
def test_every_reader_recovers_a_clear_signal_from_one_session_at_a_time(name):
    (evidence, truth), reader = players(100, 1), fitted(name)
    values = reader.read(evidence).value
    assert values.min() >= 0 and values.max() <= 1
    for column in (0, 1):
        assert stats.spearmanr(values[:, column], truth[:, column]).statistic > 0.5
    assert reader.read(evidence.take(np.array([3]))).value[0] == pytest.approx(values[3])


@pytest.mark.parametrize(("name", "kernel"), [("featreg", "rbf"), ("linreg", "linear")])
def test_ridge_equals_a_grid_search_for_each_trait(name, kernel):
    (training, truth), (tested, _) = players(120, 0), players(30, 1)
    scaler = StandardScaler().fit(training.features)
    for column, values in enumerate(fitted(name).read(tested).value.T):
        ridge = TransformedTargetRegressor(
            KernelRidge(kernel=kernel, gamma=1 / 2), transformer=StandardScaler(with_std=False)
        )
        grid = {"regressor__alpha": PENALTIES}
        search = GridSearchCV(ridge, grid, cv=4, scoring="neg_mean_squared_error")
        search.fit(scaler.transform(training.features), truth[:, column])
        assert values == pytest.approx(search.predict(scaler.transform(tested.features)).clip(0, 1))


def test_an_undefined_signature_leaves_the_rule_silent_but_not_a_regression():
    evidence = FeatureTable(GAME, np.array([[np.nan, -0.5]]))
    assert np.isnan(fitted("rule").read(evidence).value).tolist() == [[True, False]]
    assert fitted("linreg").read(evidence).value[0, 0] == pytest.approx(0.5, abs=0.1)


def test_leave_one_out_never_sees_the_session_that_it_reads():
    evidence, truth = players(20, 0)
    assert (leave_one_out(BASELINES["nn1"](), evidence, truth).value != truth).all()


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_tuned_ridge_is_scikit_learns_at_the_penalty_that_its_search_picks(kernel):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 5))
    y = np.column_stack([x[:, 0] + rng.normal(0, 0.1, 80), rng.normal(size=80)])
    (ours := TunedRidge(kernel)).fit(x, y)
    for column, target in enumerate((y - y.mean(axis=0)).T):
        search = GridSearchCV(
            KernelRidge(kernel=kernel), {"alpha": PENALTIES}, cv=4, scoring="neg_mean_squared_error"
        )
        theirs = search.fit(x, target).predict(x[:9] / 2) + y[:, column].mean()
        assert ours.predict(x[:9] / 2)[:, column] == pytest.approx(theirs)
