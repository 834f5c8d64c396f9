import pytest

from tests.trials import Bench, all_trials

SMALL = [
    pytest.param(one, id=name, marks=[pytest.mark.drill] * one.slow)
    for name, one in all_trials().items()
    if one.bounds
]


@pytest.mark.parametrize("trial", SMALL)
def test_a_planted_truth_gets_its_answer(trial, tmp_path, blank_workspace):
    figures = trial.run(Bench(tmp_path, blank_workspace, seed=0, full=False))
    assert {
        name: figures[name]
        for name, (lo, hi) in trial.bounds.items()
        if not lo <= figures[name] <= hi
    } == {}
