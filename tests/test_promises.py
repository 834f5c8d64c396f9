"""What every later release must keep: the public surface, and workspaces of every format."""

import inspect
import json
import shutil
from pathlib import Path

import click
import prefect
import pytest

import adaptation
import flows
import infra
import playtell
import readers
import sim
import warehouse
from docs.make_reference import commands, relations
from flows import scheduled
from infra import settings
from tests import planted
from tests.support import in_process
from warehouse.schema import TABLES
from warehouse.upkeep.integrity import problems_in

KEPT = Path(__file__).with_name("fixtures")


def surface():
    for name, command in commands().items():
        yield f"command {name}"
        for parameter in command.params:
            spelled = f"command {name} {'/'.join(parameter.opts + parameter.secondary_opts)}"
            yield spelled + " (required)" * parameter.required
            if isinstance(parameter.type, click.Choice):
                yield from (f"{spelled} {choice}" for choice in parameter.type.choices)
    for relation in relations():
        yield from (
            f"column {relation['name']}.{name} {kind}" for name, kind, _ in relation["columns"]
        )
    plain = settings.Settings.model_fields.keys() - {"games", "schedules"}
    yield from (f"setting {key} {settings.variable(key)}" for key in plain)
    for package in (infra, warehouse, sim, readers, adaptation, flows, playtell):
        for name in getattr(package, "__all__", ()):
            yield (whole := f"name {package.__name__}.{name}")
            thing = getattr(package, name)
            own = set(dir(thing)) - set(dir(Exception)) if inspect.isclass(thing) else ()
            yield from (f"{whole}.{member}" for member in own if not member.startswith("_"))
    for name, flow in inspect.getmembers(scheduled, lambda one: isinstance(one, prefect.Flow)):
        yield from (f"flow {name} {parameter}" for parameter in flow.parameters.properties)


def test_the_public_surface_is_the_listed_one():
    listed, present = set((KEPT / "public_surface.txt").read_text().splitlines()), set(surface())
    assert sorted(listed - present) == [], "these were released, and must keep working"
    assert sorted(present - listed) == [], (
        "add these to public_surface.txt, if they are meant to be kept"
    )


def test_a_workspace_of_format_1_opens_whole_and_can_be_worked_in(tmp_path):
    """The archive is never made again. A new format gets one of its own beside it."""
    shutil.unpack_archive(KEPT / "format-1.zip", tmp_path / "old")
    workspace = warehouse.Workspace(tmp_path / "old")
    expected = json.loads((KEPT / "format-1.json").read_text())
    run = in_process(workspace)

    def check():
        counts = " UNION ALL ".join(
            f"SELECT '{name}' AS name, count(*) AS n FROM {name}" for name in expected["rows"]
        )
        assert {row["name"]: row["n"] for row in workspace.rows(counts)} == expected["rows"]
        for sql, rows in expected["queries"].items():
            assert workspace.rows(sql) == [pytest.approx(row) for row in rows]

    check()
    run("compact")
    check()
    assert list(problems_in(workspace)) == []
    assert all(expected["rows"][table] for table in expected["rows"].keys() & TABLES.keys())
    (tmp_path / "log.csv").write_text(expected["log"])
    printed = run("import", tmp_path / "log.csv", *expected["import"])
    assert "Imported 0 decisions" in printed  # its rows and its tombstone are still recognised
    assert "of forgotten players" in printed
    assert "Totals:" in run(
        "transcript", workspace.rows("SELECT min(session_id) AS id FROM controls")[0]["id"]
    )


@pytest.mark.drill
def test_readings_of_format_1_are_shown_as_they_were_until_they_are_read_again(tmp_path, pool):
    """The archive was written by 8b2ebd6, with `read`, `read --pool` and `compare` on six people."""
    shutil.unpack_archive(KEPT / "format-1-readings.zip", tmp_path / "old")
    lab = playtell.open(tmp_path / "old")
    for sql, rows in json.loads((KEPT / "format-1-readings.json").read_text()).items():
        assert list(lab.sql(sql)) == [pytest.approx(row, abs=1e-4) for row in rows]
    assert len(lab.sql("FROM current_profiles WHERE estimate IS NOT NULL")) == 18
    assert "Which model is likeliest?" in lab.report().read_text()

    lab.read(game=planted.one_model(tmp_path), logs=True, preset="quick")
    assert len(lab.sql("FROM population WHERE reader_id = 'likelihood'")) == 3
    assert list(problems_in(warehouse.Workspace(lab.path))) == []
