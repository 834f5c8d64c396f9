import contextlib
import random
import shutil
import subprocess
import time
from pathlib import Path

import duckdb
import psutil
import pytest

import infra
from tests.drills.nodes import cluster
from tests.support import BIN, assert_refused, fingerprints, needs, playtell, wait_until
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.storage.batches import table_of
from warehouse.storage.landing import Writer
from warehouse.upkeep.compaction import compact
from warehouse.upkeep.integrity import problems_in

pytestmark = pytest.mark.drill
WHOLE = """SELECT count(*) AS n, count(DISTINCT session_id) AS distinct_n,
                  (SELECT count(*) FROM truth) // 4 AS with_truth,
                  (SELECT count(DISTINCT session_id) FROM decisions) AS with_decisions FROM sessions"""


@pytest.fixture
def undisturbed(make_lab):
    def rows(players):
        (lab := make_lab(folder="undisturbed")).play_random("simulate", players)
        return fingerprints(lab.workspace)

    return rows


@pytest.fixture(params=["staged by actors", "sent as bytes"])
def either_way(request, monkeypatch):
    monkeypatch.setenv("PLAYTELL_SHARED_FOLDER", "no" if "bytes" in request.param else "yes")


def committed(path):
    """The number of sessions, each of which must be there once and whole."""
    (count,) = set(Workspace(path).rows(WHOLE)[0].values())
    return count


def batches(path):
    return {
        file.parent.name
        for file in WorkspaceFolder(path).generation().glob("[0-9]*/sessions.parquet")
    }


def test_twenty_kills_lose_and_duplicate_nothing_while_a_client_stays_open(
    start, tmp_path, undisturbed, monkeypatch
):
    path = Writer(tmp_path / "w").workspace.path
    players = 24_000
    rng = random.Random(0)
    counts = [0]
    simulate = "simulate", "--players", players, "--workspace", path
    client = duckdb.connect(path / "warehouse.duckdb", read_only=True)
    for turn in range(10):
        monkeypatch.setenv("PLAYTELL_SHARED_FOLDER", "no" if turn % 2 else "yes")
        before, job = batches(path), start(*simulate)
        wait_until(lambda: batches(path) != before or job.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.6))
        job.kill_with_leftovers()
        counts.append(committed(path))
        assert set(client.execute(WHOLE).fetchone()) == {counts[-1]}
    assert counts == sorted(counts)
    assert 0 < counts[-2] < players
    before = batches(path)
    assert playtell(*simulate).returncode == 0
    assert (
        len(batches(path) - before) <= (players - counts[-1]) // 1000 + 9
    )  # only the missing work

    began = time.monotonic()
    compact(shutil.copytree(path, path.with_name("timed")))
    takes = time.monotonic() - began
    for _ in range(10):
        for _ in range(2):  # so that there is always something to merge
            Writer(path).land_tables(run_events=table_of("run_events", status="running"))
        shutil.rmtree(WorkspaceFolder(path).draft, ignore_errors=True)
        job = start("compact", "--workspace", path)
        wait_until(lambda: WorkspaceFolder(path).draft.exists() or job.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, takes))
        job.kill_with_leftovers()
        assert set(client.execute(WHOLE).fetchone()) == {committed(path)} == {players}
    client.close()
    moved = path.rename(path.with_name("moved"))
    assert playtell("compact", "--workspace", moved).returncode == 0
    assert fingerprints(Workspace(moved)) == undisturbed(players)
    assert list(problems_in(Workspace(moved))) == []
    assert set(
        duckdb.connect(moved / "warehouse.duckdb", read_only=True).execute(WHOLE).fetchone()
    ) == {players}


def actors_of(job):
    with contextlib.suppress(psutil.Error):
        return [
            child for child in job.children(recursive=True) if "_Worker" in "".join(child.cmdline())
        ]


def test_two_writers_a_killed_actor_and_compaction_all_at_once(
    start, writer, undisturbed, either_way
):
    path, players = writer.workspace.path, 6000
    jobs = [
        start("simulate", "--players", n, "--workers", 1, "--workspace", path)
        for n in (players, players - 400)
    ]
    wait_until(lambda: batches(path))
    wait_until(lambda: actors_of(jobs[0]))[0].kill()
    while any(job.poll() is None for job in jobs):
        compact(path)
        committed(path)
    assert [job.returncode for job in jobs] == [0, 0], jobs[0].stdout.read()
    assert int(WorkspaceFolder(path).generation().name) > 2
    assert fingerprints(Workspace(path)) == undisturbed(players)


def test_a_full_disk_is_reported_and_the_rerun_finishes(tmp_path, undisturbed, either_way):
    isolated = [needs("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run([*isolated, f"mount -t tmpfs tmpfs {disk}"]).returncode:
        pytest.skip("this user may not mount a small disk")
    simulate = f"{BIN}/playtell simulate --players 4000 --workspace {disk}/w"
    script = f"""mount -t tmpfs -o size=14m tmpfs {disk}; ! {simulate}; ! {BIN}/playtell compact --workspace {disk}/w
                 cp -r {disk}/w {tmp_path}/full; mount -o remount,size=100m {disk}
                 {simulate}; cp -r {disk}/w {tmp_path}/done"""
    result = subprocess.run([*isolated, script], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("No space left")) == (0, 2), result.stderr
    assert "Traceback" not in result.stderr
    assert 0 < committed(tmp_path / "full") < 4000
    assert fingerprints(Workspace(tmp_path / "done")) == undisturbed(4000)


def test_a_lost_node_costs_no_row_a_new_one_takes_work_and_other_code_is_refused(
    start, writer, tmp_path, undisturbed
):
    path, players = writer.workspace.path, 20_000
    with cluster(tmp_path) as nodes:
        job = start("simulate", "--players", players, "--workspace", path, env=nodes.environment)
        wait_until(lambda: batches(path) and nodes.actors_on_last())
        nodes.add()
        wait_until(nodes.actors_on_last)
        committed_then = batches(path)
        wait_until(lambda: len(batches(path) - committed_then) >= 3)
        nodes.tell("kill")
        assert committed(path) < players
        assert job.wait(180) == 0, job.stdout.read()
        assert fingerprints(Workspace(path)) == undisturbed(players)

        nodes.add(shutil.copytree(Path(infra.__file__).parent, tmp_path / "other/infra").parent)
        refused = playtell(
            "simulate", "--players", 50_000, "--workspace", path, RAY_ADDRESS=nodes.address
        )
        assert_refused(refused, "runs playtell", "same playtell on every node")


ON_A_CLUSTER = """
import os, sys, time
from pathlib import Path
from flows.games import open_lab
from infra.actors import actor_set
from infra.errors import PlaytellError
from readers import parallel_reading
from readers.interface import Cohort
from readers.materials import materials_for
from readers.choosing import build_reader
from sim.lab import Job

actor_set.IDLE_S, parallel_reading.LEAST_SESSIONS = 1, 100
with open_lab(Job(workspace=sys.argv[1], preset="quick")) as lab:
    assert lab.pool.on_each(os.listdir, sys.argv[1]) == [[], []]
    cohort = Cohort.of(lab.game, lab.play_random("simulate", 600))
    import ray
    while ray.available_resources().get("CPU") != 2:
        time.sleep(0.2)
    lab.play_random("simulate", 900)
    lab.play_random = lambda purpose, count: cohort.session_ids[:count]
    reader = build_reader("knn5", materials_for(lab))
    in_parallel = parallel_reading.read_in_parallel(reader, cohort)
    assert (in_parallel.sessions.value == reader.read(cohort).sessions.value).all()
actor_set.LONGEST_WAIT_S = 8
with open_lab(Job(workspace=sys.argv[1], workers=3)) as lab:
    try:
        lab.pool.on_each(os.getpid)
    except PlaytellError as error:
        print(error)
"""


def test_nodes_that_cannot_see_the_folder_idle_actors_and_too_few_cpus(
    writer, tmp_path, undisturbed
):
    path = writer.workspace.path
    hidden = [needs("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    hidden += [f'mount -t tmpfs tmpfs {path}; exec "$@"', "sh"]
    if subprocess.run([*hidden, "true"]).returncode:
        pytest.skip("this user may not hide a folder")
    with cluster(tmp_path, hidden) as nodes:
        command = [BIN / "python", "-c", ON_A_CLUSTER, path]
        ran = subprocess.run(
            command, env=nodes.environment, capture_output=True, text=True, timeout=240
        )
    assert "Waiting up to" in ran.stderr, ran.stderr
    assert "of the 3 that this needs, and the Ray cluster has 2 in all" in ran.stdout
    assert fingerprints(Workspace(path)) == undisturbed(900)
