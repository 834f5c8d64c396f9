"""Adding a reader or an experiment, each as the manual says."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import playtell
import readers
from flows import experiments
from flows.games import open_lab
from flows.orchestration.schedules import planned
from flows.orchestration.stages import planned_stages
from readers import registry
from sim.lab import Job
from warehouse.query import catalog

ROOT = Path(__file__).parents[2]
DUNGEON = {"game": ROOT / "examples/dungeon.py", "preset": "quick"}


def recipe(page, name):
    """The code block whose first line is a comment that names this file."""
    return re.search(
        rf"```\w+\n(?:#|--) {re.escape(name)}\n(.*?)```",
        (ROOT / "docs" / page).read_text(),
        re.DOTALL,
    )[1]


@pytest.fixture
def lab(writer, pool, monkeypatch):
    monkeypatch.setattr(registry, "_entries", dict(registry.known_readers()))
    return playtell.open(writer.workspace.path)


def test_a_built_in_reader_is_one_file(lab, tmp_path, monkeypatch):
    (file := tmp_path / "more/middling/reader.py").parent.mkdir(parents=True)
    file.write_text(recipe("extending.md", "readers/middling/reader.py"))
    monkeypatch.setattr(readers, "__path__", [*readers.__path__, str(tmp_path / "more")])
    rows = list(lab.read(reader="middling", test=300, **DUNGEON))
    assert [row["mae"] for row in rows] == [pytest.approx(0.25, abs=0.03)] * 3
    with pytest.raises(playtell.PlaytellError, match="middling, which learns nothing"):
        lab.read(reader="middling", train=50, **DUNGEON)


def test_a_users_reader_is_one_file_and_gets_every_option_that_suits_it(lab, tmp_path):
    (file := tmp_path / "forest.py").write_text(recipe("extending.md", "forest.py"))
    assert lab.read(reader=file, **DUNGEON).df()["rho"].mean() > 0.7
    assert [row["reader_id"] for row in lab.sql("FROM leaderboard")] == ["forest"]
    assert [
        row["reader"][:7] for row in lab.read(reader=file, ablation=True, train=30, **DUNGEON)
    ] == ["forest-"] * 3


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (
            lambda self, sessions: 1 / 0,
            r"mine raised ZeroDivisionError at test_extending.py, line \d+",
        ),
        (lambda self, sessions: np.zeros(len(sessions)), "an array of 40 sessions by 3 traits"),
        (
            lambda self, sessions: np.full((len(sessions), 3), 100),
            "gave 100 for .*, which runs from 0 to 1",
        ),
        (
            lambda self, sessions: np.ones((3, len(sessions), 3)) * [[[0.5]], [[0.6]], [[0.4]]],
            "lo is above its hi",
        ),
        (lambda self, sessions: [["a"] * 3] * len(sessions), "an array of 40 sessions by 3 traits"),
    ],
)
def test_a_faulty_reader_is_reported(lab, read, message):
    playtell.register_reader("mine", type("Mine", (), {"read": read}))
    with pytest.raises(playtell.PlaytellError, match=message):
        lab.read(reader="mine", **DUNGEON)
    with pytest.raises(playtell.PlaytellError, match="named featreg already"):
        playtell.register_reader("featreg", type("Mine", (), {"read": read}))


def test_a_readers_frame_is_matched_by_name_and_its_own_name_may_have_a_dot(lab):
    def read(self, sessions):
        return pd.DataFrame(
            {trait: [i / 2] * len(sessions) for i, trait in enumerate(sessions.traits)}
        ).iloc[:, ::-1]

    playtell.register_reader("mine-v1.2", type("Mine", (), {"read": read}))
    lab.read(reader="mine-v1.2", ablation=True, **DUNGEON)
    found = lab.sql(
        "SELECT DISTINCT position, estimate FROM readings JOIN run_traits USING (run_id, trait) ORDER BY 1"
    )
    assert [row["estimate"] for row in found] == [0, 0.5, 1]


def test_two_reader_files_with_one_name_are_refused(lab, tmp_path):
    for folder in "xy":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "r.py").write_text(recipe("extending.md", "forest.py"))
    with pytest.raises(playtell.PlaytellError, match="both be stored as 'r'"):
        lab.read(reader=[tmp_path / "x/r.py", tmp_path / "y/r.py"], **DUNGEON)
    with pytest.raises(playtell.PlaytellError, match="--seconds needs a game with"):
        lab.sweep(seconds="5", **DUNGEON)


def test_an_experiment_is_one_file_and_its_view(lab, tmp_path, monkeypatch):
    (tmp_path / "stamina.py").write_text(recipe("extending.md", "flows/experiments/stamina.py"))
    monkeypatch.setattr(experiments, "__path__", [*experiments.__path__, str(tmp_path)])
    view = catalog._parse(recipe("extending.md", "warehouse/views/records/stamina.sql"))
    views = catalog.views() | {"stamina": view}
    monkeypatch.setattr(catalog, "views", lambda: views)
    monkeypatch.chdir(tmp_path)
    try:
        assert "stamina" in [row["name"] for row in lab.run()]
        (row,) = lab.run("stamina", **DUNGEON)
        assert (row["sessions"], row["median_s"] > 0) == (60, True)
        (tmp_path / "playtell.toml").write_text("[schedules.stamina]\nevery = '1h'")
        assert planned(job := Job(workspace=lab.path))["stamina"].parameters["name"] == "stamina"
        with open_lab(job) as opened:
            first, second, *_ = planned_stages(opened)
        assert [member.experiment.name for member in first] == ["admission"]
        assert {"stamina", "recovery"} <= {member.experiment.name for member in second}
    finally:
        sys.modules.pop("flows.experiments.stamina", None)
