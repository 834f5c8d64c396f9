"""Committing what actors staged, or sent as bytes, and reading on them."""

import errno
import os
import shutil
import signal
import stat
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from flows.games import BUILT_IN
from infra.actors import cluster
from infra.actors.pool import InProcess
from infra.errors import PlaytellError
from infra.garbage_collection import collect_seldom, collecting_as_usual
from readers import parallel_reading
from readers.choosing import build_reader
from readers.interface import Cohort
from readers.materials import materials_for
from sim import jobs
from sim.contract import PlainLevel, Session
from sim.lab import Job, Lab
from sim.plugin.simulator import PlugIn
from tests.support import fingerprints
from warehouse.folder import WorkspaceFolder
from warehouse.query.batch_index import about
from warehouse.storage.landing import Writer
from warehouse.upkeep.compaction import compact


def lab_at(path):
    return Lab(Job(workspace=path), BUILT_IN["shooter"], InProcess())


def play(lab, count=30):
    return lab.play("sessions", lab.random_players("x", count), batch_size=7)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    lab = lab_at(tmp_path_factory.mktemp("listed"))
    return lab.play("sessions", list(lab.random_players("x", 30))), fingerprints(lab.workspace)


MISHAPS = {
    "nothing": lambda path, staged: None,
    "another writer commits some": lambda path, staged: play(lab_at(path), 20),
    "a compaction": lambda path, staged: (play(lab_at(path), 9), compact(path)),
    "staging is cleared": lambda path, staged: WorkspaceFolder(path).clear_leftovers(),
    "the files never arrive": lambda path, staged: staged.folder and shutil.rmtree(staged.folder),
    "a file arrives short": lambda path, staged: (
        staged.folder and os.truncate(staged.folder / "truth.parquet", 9)
    ),
}


@pytest.mark.parametrize("shared", ["yes", "no"])
@pytest.mark.parametrize("mishap", MISHAPS)
def test_each_session_commits_once_whatever_happens_before_its_commit(
    writer, expected, monkeypatch, shared, mishap
):
    lab, seen = lab_at(path := writer.workspace.path), []
    commit = lab.writer.commit_staged

    def disturbed(staging_area, staged_batches, sent):
        if len(seen) == 1:
            MISHAPS[mishap](path, staged_batches[0])
        seen.extend(staged_batches)
        return commit(staging_area, staged_batches, sent)

    monkeypatch.setenv("PLAYTELL_SHARED_FOLDER", shared)
    lab.writer.commit_staged = disturbed
    assert (play(lab), fingerprints(lab.workspace)) == expected
    assert bool(seen[0].content) == (shared == "no")
    assert list(WorkspaceFolder(path).staging.glob("[0-9]*")) == []


def test_actors_pass_over_what_has_committed(make_lab, expected, monkeypatch):
    monkeypatch.setattr(jobs, "_CHECKED_HERE", 0)
    play(lab := make_lab(), 11)
    assert (play(lab), fingerprints(lab.workspace)) == expected


def test_a_query_about_some_sessions_opens_only_their_batches(writer):
    lab = lab_at(writer.workspace.path)
    ids = lab.play("sessions", lab.random_players("x", 30), batch_size=2)
    found = about(lab.workspace, [ids[4], "unknown"]).rows("SELECT DISTINCT session_id FROM truth")
    assert {row["session_id"] for row in found} == {ids[4], ids[5]}


@pytest.mark.parametrize("name", ["posterior", "featreg"])
def test_reading_on_the_actors_gives_what_the_driver_would(workspace, make_lab, monkeypatch, name):
    monkeypatch.setattr(parallel_reading, "LEAST_SESSIONS", 10)
    monkeypatch.setattr(parallel_reading, "_CHUNK", 16)
    lab = make_lab()
    cohort = Cohort.of(lab.game, sorted(lab.play_random("test", 40)))
    reader = build_reader(name, materials_for(lab))
    here, there = reader.read(cohort), parallel_reading.read_in_parallel(reader, cohort)
    np.testing.assert_allclose(there.sessions.value, here.sessions.value, rtol=1e-6)
    for table, columns in here.tables.items():
        rows = [np.argsort(one.tables[table]["session_id"], kind="stable") for one in (here, there)]
        last = list(columns)[-1]
        np.testing.assert_allclose(
            there.tables[table][last][rows[1]], columns[last][rows[0]], rtol=1e-6
        )


def test_a_disk_that_cannot_sync_a_folder_still_takes_batches(tmp_path, expected, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    assert (play(lab_at(tmp_path)), fingerprints(Writer(tmp_path).workspace)) == expected


def test_rays_account_of_a_version_mismatch_is_passed_on(monkeypatch):
    class OtherRay:
        exceptions = SimpleNamespace(RayError=OSError)

        is_initialized = shutdown = staticmethod(lambda: False)

        def init(**_):
            raise RuntimeError(
                "Version mismatch: The cluster was started with:\n  Python: 3.11.2\n"
            )

    monkeypatch.setitem(sys.modules, "ray", OtherRay)
    monkeypatch.setattr("infra.actors.cluster._has_local_node", lambda: True)
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")
    with pytest.raises(PlaytellError, match=r"started with: Python: 3\.11\.2"), cluster.connected():
        pass


def test_a_plug_in_that_waits_gets_small_batches_and_its_garbage_is_collected(tmp_path):
    (game := tmp_path / "slow.py").write_text(
        "import gc, time\nTRAITS = {'t': {'about': 'a trait'}}\n"
        "def play(traits, rng, log):\n    time.sleep(0.02)\n    log.decision(0, 'k', ['a', 'b'], 'a')\n"
        "    return {'threshold': gc.get_threshold()[0]}"
    )
    with collecting_as_usual():
        collect_seldom()
        plug_in = PlugIn(game)
        (played,) = plug_in.play_only([Session(PlainLevel(), "default", {"t": 0.5}, 0)])
    assert plug_in.batch_size <= 100
    assert played.measures["threshold"] < 5000


def test_ctrl_c_waits_until_ray_has_started():
    finished, usual = [], signal.signal(signal.SIGTERM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), cluster._uninterrupted():
        finished.append(signal.raise_signal(signal.SIGTERM))
    signal.signal(signal.SIGTERM, usual)
    assert finished
