"""The tails and quantiles in SQL equal SciPy's."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import playtell
from infra.errors import PlaytellError

DEGREES = [1, 1.01, 1.5, 2, 2.5, 3, 4, 9.7, 30, 100, 999, 1000, 1e4, 1e6]
TAILS = [1e-30, 1e-12, 1e-6, 1e-3, 0.00135, 0.025, 0.1, 0.24, 0.25, 0.3, 0.49, 0.5, 0.7, 0.999]
SCORES = [-6, -4.75, -1.96, -0.1, 0, 0.1, 1.64, 4.75, 6]


def on_grid(workspace, macro, *axes):
    """The macro's values at every combination of its arguments, and then those arguments."""
    grid = np.array(list(itertools.product(*axes)), float).T
    names = "abc"[: len(axes)]
    columns = ", ".join(f"unnest(?::DOUBLE[]) AS {name}" for name in [*names, "place"])
    rows = workspace.rows(
        f"SELECT {macro}({', '.join(names)}) AS value FROM (SELECT {columns}) ORDER BY place",
        [*grid.tolist(), list(range(grid.shape[1]))],
    )
    return [row["value"] for row in rows], *grid


def test_the_normal_tail(blank_workspace):
    scores = [*np.linspace(-9, 30, 400), 0, 1e-9, 1e-3, 0.002, 8.885, 8.886]
    found, z = on_grid(blank_workspace, "normal_sf", scores)
    assert found == pytest.approx(stats.norm.sf(z), rel=1e-9, abs=0)


def test_the_normal_quantile(blank_workspace):
    found, p = on_grid(blank_workspace, "normal_isf", [*np.geomspace(1e-300, 0.01), *TAILS])
    assert found == pytest.approx(stats.norm.isf(p), abs=2e-8)


def test_the_quantile_for_95_percent_intervals(blank_workspace):
    found, df = on_grid(blank_workspace, "t95", [*np.linspace(1, 6, 101), *DEGREES, 1e12])
    assert found == pytest.approx(stats.t.isf(0.025, df), rel=1e-8)


def test_students_tail(blank_workspace):
    values = [*np.linspace(-5, 8, 53), 1e-6, 2.999999, 12, 30, 1e3, 1e6]
    found, t, df = on_grid(blank_workspace, "student_sf", values, DEGREES)
    assert found == pytest.approx(stats.t.sf(t, df), rel=1e-7, abs=1e-300)


def test_students_tail_tends_to_the_normal_one(blank_workspace):
    found, t, _ = on_grid(blank_workspace, "student_sf", SCORES, [1e9, 1e15, np.inf])
    assert found == pytest.approx(stats.norm.sf(t), rel=1e-5)


def test_students_quantile(blank_workspace):
    found, p, df = on_grid(blank_workspace, "student_isf", TAILS, DEGREES)
    assert found == pytest.approx(stats.t.isf(p, df), rel=1e-6)


def test_the_tail_of_f(blank_workspace):
    values = [0, 1e-9, 0.01, 0.5, 0.99, 1, 1.01, 1.2, 2, 10, 1e3, 1e9, np.inf]
    found, f, m, n = on_grid(blank_workspace, "f_sf", values, DEGREES, DEGREES)
    assert found == pytest.approx(stats.f.sf(f, m, n), rel=1e-6, abs=1e-200)


def test_the_binomial_distribution(blank_workspace):
    found, k, n, p = on_grid(
        blank_workspace, "binomial_cdf", [0, 1, 47, 60], [60, 2000], [0.01, 0.9]
    )
    assert found == pytest.approx(stats.binom.cdf(k, n, p), rel=1e-6, abs=1e-200)


def test_the_quantiles_of_f(blank_workspace):
    found, m, n, z = on_grid(blank_workspace, "f_quantile", DEGREES, DEGREES, SCORES)
    tail = stats.norm.sf(abs(z))
    expected = np.where(z < 0, stats.f.ppf(tail, m, n), 1 / stats.f.ppf(tail, n, m))
    assert found == pytest.approx(expected, rel=1e-6, abs=0)


def test_the_quantiles_of_beta(blank_workspace):
    shapes = [0.5, *DEGREES]
    found, a, b, z = on_grid(blank_workspace, "beta_quantile", shapes, shapes, SCORES[1:-1])
    assert found == pytest.approx(stats.beta.ppf(stats.norm.cdf(z), a, b), rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "call",
    [
        "t95({})",
        "student_sf(2, {})",
        "student_sf(5, {})",
        "student_isf(0.01, {})",
        "f_sf(2, {}, 5)",
        "f_sf(2, 5, {})",
        "f_quantile({}, 5, 1)",
        "beta_quantile(5, {}, 1)",
    ],
)
def test_without_degrees_of_freedom_the_answer_is_null(blank_workspace, call):
    sql = f"SELECT {call.format('df')} AS value FROM (VALUES (0), (-1), (NULL)) AS t (df)"
    assert blank_workspace.rows(sql) == [{"value": None}] * 3


@pytest.mark.parametrize("degrees", ["count(*)", "count(*) OVER ()"])
def test_a_subquery_refuses_an_aggregate_that_it_would_take_for_its_own(blank_workspace, degrees):
    with pytest.raises(PlaytellError):
        blank_workspace.rows(f"SELECT f_sf(2, 3, {degrees}) FROM range(10)")
    in_two_steps = f"SELECT DISTINCT f_sf(2, 3, n) AS p FROM (SELECT {degrees} AS n FROM range(10))"
    assert blank_workspace.rows(in_two_steps) == [{"p": pytest.approx(stats.f.sf(2, 3, 10))}]


@pytest.mark.parametrize("call", ["student_isf(0.01, 5)", "F_QUANTILE(3, 7, z95())", "finite(1)"])
def test_a_users_query_has_the_macros_that_it_names_and_those_that_they_call(blank_workspace, call):
    sql = f"SELECT {call} AS value"
    assert list(playtell.open(blank_workspace.path).sql(sql)) == blank_workspace.rows(sql)


def test_the_stock_client_gives_the_same_numbers_with_no_warning(blank_workspace):
    sql = """SELECT t95(a) AS t, student_sf(4, a) AS p, student_isf(1e-6, a) AS far, f_sf(3, a, b) AS q,
                    f_quantile(b, a, z95()) AS f, beta_quantile(a, b, z90()) AS x
             FROM (VALUES (1, 7), (12, 1)) AS t (a, b) ORDER BY a"""
    client, file = Path(sys.executable).with_name("duckdb"), "warehouse.duckdb"
    done = subprocess.run(
        [client, "-readonly", "-json", blank_workspace.path / file, sql],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr == ""
    assert json.loads(done.stdout) == [pytest.approx(row) for row in blank_workspace.rows(sql)]
