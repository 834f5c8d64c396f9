import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from infra.errors import PlaytellError
from tests.support import BIN
from tests.toys import Toy
from warehouse import Workspace
from warehouse.storage.batches import table_of
from warehouse.storage.landing import Writer
from warehouse.storage.runs import recorded_run

COUNTS = "SELECT (SELECT count(*) FROM sessions) AS sessions, (SELECT count(*) FROM truth) AS truth"
GAME = Toy(a=None).game


def commit(writer, numbers):
    ids = [f"s{number}" for number in numbers]
    writer.land_tables(
        sessions=table_of("sessions", session_id=ids),
        truth=table_of("truth", session_id=ids, trait="a"),
    )


def stock_client(path, sql):
    command = [BIN / "duckdb", "-readonly", "-json", path / "warehouse.duckdb", sql]
    return json.loads(subprocess.check_output(command, cwd="/"))


def test_a_session_commits_once_and_whole_under_competing_writers(writer):
    def work(start):
        own = Writer(writer.workspace.path)
        for first in range(start, start + 60, 6):
            commit(own, range(first, first + 10))
            (seen,) = own.workspace.rows(COUNTS)
            assert seen["sessions"] == seen["truth"]

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, [0, 1, 2]))
    assert writer.workspace.rows(COUNTS) == [{"sessions": 66, "truth": 66}]


def test_an_open_client_sees_new_batches_and_blocks_nothing(tmp_path):
    writer = Writer(tmp_path)
    with duckdb.connect(writer.workspace.path / "warehouse.duckdb", read_only=True) as client:
        assert client.execute(COUNTS).fetchone() == (0, 0)
        commit(writer, range(3))
        assert client.execute(COUNTS).fetchone() == (3, 3)


def test_a_workspace_moved_to_an_awkward_path_opens_whole(writer, tmp_path):
    commit(writer, range(3))
    moved = writer.workspace.path.rename(tmp_path / "it's [a] game=x *é")
    expected = [{"sessions": 3, "truth": 3}]
    assert Workspace(moved).rows(COUNTS) == expected
    Writer(moved)
    assert stock_client(moved, COUNTS) == expected
    assert not list(moved.glob("warehouse-edited*"))


def test_a_users_own_tables_in_the_catalog_are_set_aside_and_not_lost(writer, tmp_path):
    with duckdb.connect(writer.workspace.path / "warehouse.duckdb") as client:
        client.execute("CREATE TABLE mine AS SELECT 42")
    moved = writer.workspace.path.rename(tmp_path / "moved")
    Writer(moved)
    (kept,) = moved.glob("warehouse-edited-*.duckdb")
    assert duckdb.connect(kept).execute("FROM mine").fetchone() == (42,)


def test_a_failed_write_leaves_nothing_behind(writer, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(PlaytellError, match="No space left"):
        commit(writer, range(3))
    assert writer.workspace.rows(COUNTS) == [{"sessions": 0, "truth": 0}]
    assert not list((writer.workspace.path / "staging").iterdir())


def test_a_newer_format_is_refused(writer):
    marker = writer.workspace.path / "workspace.json"
    marker.write_text(json.dumps({**json.loads(marker.read_text()), "format": 99}))
    for opener in (Workspace, Writer):
        with pytest.raises(PlaytellError, match=r"format 99.*Upgrade"):
            opener(writer.workspace.path)


def test_an_interrupted_run_shows_no_results_and_is_resumed(writer):
    with pytest.raises(KeyboardInterrupt), recorded_run(writer, "x", GAME, 0, {}) as first:
        first.use(["s"], "test")
        raise KeyboardInterrupt
    assert writer.workspace.rows("SELECT status FROM runs") == [{"status": "interrupted"}]
    assert writer.workspace.rows("FROM latest_runs") == []
    with (
        recorded_run(writer, "x", GAME, 0, {}) as one,
        recorded_run(writer, "x", GAME, 0, {}) as two,
    ):
        one.use(["s"], "test")
        two.use(["s"], "test")
    rows = writer.workspace.rows("SELECT run_id, status FROM runs JOIN run_sessions USING (run_id)")
    assert rows == [{"run_id": first.id, "status": "finished"}]


def test_the_stock_client_finds_comments_on_everything_and_the_same_numbers(trained, tmp_path):
    path = Writer(shutil.copytree(trained.path, tmp_path / "copy")).workspace.path
    missing = """SELECT count(*) AS n FROM (SELECT comment, internal FROM duckdb_columns()
        UNION ALL SELECT comment, internal FROM duckdb_views())
        WHERE NOT internal AND coalesce(comment, '') = ''"""
    assert stock_client(path, missing) == [{"n": 0}]
    sql = "SELECT verdict, round(rho, 9) AS rho, round(reversal_p, 9) AS p FROM admission ORDER BY ALL"
    assert stock_client(path, sql) == trained.rows(sql) != []


def test_listing_the_catalog_shows_each_view_once_whatever_was_asked_before(writer):
    writer.workspace.rows("FROM runs")
    listed = "SELECT count(*) AS n FROM duckdb_views() WHERE view_name = 'runs'"
    assert writer.workspace.rows(listed) == [{"n": 1}]
