import pytest
from ray import cloudpickle

from flows.experiments.recovery import recover
from sim.admission import admit
from tests.sim.shooter import miswired
from tests.support import verdicts


@pytest.mark.drill
def test_the_shooters_traits_are_admitted_and_recovered(make_lab):
    lab = make_lab(preset="standard")
    assert [v.rstrip("!") for v in verdicts(lab, admit(lab, 5)).values()] == ["admitted"] * 4
    assert list(verdicts(lab, admit(lab, 100)).values()) == ["admitted"] * 4
    recover(lab, ["featreg"], test=300)
    (row,) = lab.workspace.rows("FROM leaderboard")
    assert row["reader_id"] == "featreg"
    assert row["rho"] >= 0.8
    splits = "SELECT count(DISTINCT session_id) AS n FROM run_sessions WHERE split <> 'sweep'"
    assert lab.workspace.rows(splits) == [{"n": 210 + 300}]


def test_dead_and_entangled_parameters_are_neither_admitted_nor_scored(make_lab):
    cloudpickle.register_pickle_by_value(miswired)
    lab = make_lab(miswired.MiswiredShooter())
    assert verdicts(lab, admit(lab, 20)) == {
        "nerve": "admitted",
        "luck": "rejected",
        "greed": "non-identifiable!",
        "thrift": "non-identifiable!",
    }
    recover(lab, ["linreg"])
    scored = "SELECT trait FROM recovery UNION SELECT trait FROM readings"
    assert lab.workspace.rows(scored) == [{"trait": "nerve"}]
