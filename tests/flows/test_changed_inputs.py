"""What is shown after a plug-in has been edited, or its logs have grown."""

import numpy as np
import pytest

import playtell
from flows.games import simulator_for
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.planted import REVERSAL, REVERSAL_COLUMNS
from tests.support import in_process


@pytest.fixture
def lab(writer, pool):
    return playtell.open(writer.workspace.path)


@pytest.fixture
def commit(writer, tmp_path):
    def commit(people):
        rng = np.random.default_rng(0)
        planted.write_log(
            tmp_path / "log.csv", PlugIn(REVERSAL), planted.keen(9, rng)[:people], rng, most=20
        )
        in_process(writer.workspace)(
            "import", tmp_path / "log.csv", "--game", "reversal", *REVERSAL_COLUMNS.split()
        )

    return commit


@pytest.mark.drill
def test_an_edit_and_its_undoing_each_show_one_version_alone(lab, commit, tmp_path):
    commit(3)
    first = (file := planted.one_model(tmp_path)).read_text()
    for trait in ("beta", "grip", "beta"):
        file.write_text(first.replace("beta", trait))
        result = lab.read(game=file, logs=True, preset="quick")
        assert {row["trait"] for row in lab.sql("FROM profiles")} == {trait, "eta_p", "eta_n"}
        assert {row["run_id"] for row in lab.sql("FROM model_comparison")} == {result.run_ids[-1]}
        if trait == "grip":
            lab.read(game=file, ablation=True, reader="linreg", preset="quick")
    assert "grip" not in lab.report().read_text()
    assert simulator_for("reversal", lab.path).game.trait_names[0] == "beta"


@pytest.mark.drill
def test_a_reading_that_is_older_than_the_logs_is_called_so(lab, commit, tmp_path):
    commit(3)
    lab.read(game=(file := planted.one_model(tmp_path)), logs=True, preset="quick")
    commit(5)
    assert "Out of date: 40 decisions have been imported since" in lab.report().read_text()
    lab.read(game=file, logs=True, preset="quick", test=1)
    assert list(lab.sql("FROM outdated_runs SEMI JOIN latest_runs USING (run_id)")) == []
    assert list(lab.sql("SELECT sessions, unread FROM log_coverage")) == [
        {"sessions": 5, "unread": 2}
    ]
