import math

import pytest
from scipy import stats

from tests.trials import Bench, all_trials, trial
from tests.trials.bounds import RARELY, TAIL, UNBIASED, USUALLY, Between, broken

SMALL = [
    pytest.param(one, id=name, marks=pytest.mark.drill if one.slow else ())
    for name, one in all_trials().items()
    if not one.full_only
]


@pytest.mark.parametrize("planted", SMALL)
def test_a_planted_truth_gets_its_answer(planted, tmp_path, blank_workspace):
    figures = planted.run(Bench(tmp_path, blank_workspace, seed=0, full=False))
    assert broken(planted.bounds, [figures]) == []


def test_a_trial_with_no_bound_is_refused():
    with pytest.raises(TypeError, match="needs a bound"):
        trial(runs=10, slow=True)


@pytest.mark.parametrize("value", [0.4, 1.1, math.nan])
def test_a_figure_outside_its_range_or_not_a_number_breaks_its_bound(value):
    (sentence,) = broken({"coverage": Between(0.5, 1)}, [{"coverage": value}])
    assert sentence.startswith("coverage")


@pytest.mark.parametrize("runs", [1, 2, 10, 100])
def test_a_probability_can_be_broken_however_few_the_runs(runs):
    yes, no = [{"said": True}] * runs, [{"said": False}] * runs
    assert broken({"said": RARELY}, yes) and not broken({"said": RARELY}, no)
    assert broken({"said": USUALLY}, no) and not broken({"said": USUALLY}, yes)


def test_a_probability_is_broken_just_where_an_exact_binomial_test_rejects_it():
    for count in range(41):
        runs = [{"said": run < count} for run in range(40)]
        p = stats.binomtest(count, 40, RARELY.at_most, alternative="greater").pvalue
        assert bool(broken({"said": RARELY}, runs)) == (p <= TAIL)


def test_an_error_in_standard_errors_is_broken_just_where_a_z_test_rejects_it():
    for error in (-2.0, -1.7, 0.0, 1.7, 2.0):
        p = stats.norm.sf(abs(error) * math.sqrt(3))
        assert bool(broken({"error": UNBIASED}, [{"error": error}] * 3)) == (p <= TAIL)
