import contextlib
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import duckdb
import psutil
import pytest

import infra
from tests.support import BIN, assert_refused, fingerprints, needs, playtell, wait_until
from warehouse import Workspace
from warehouse.storage.batches import table_of
from warehouse.storage.folder import Folder
from warehouse.storage.landing import Writer
from warehouse.upkeep.checking import problems_in
from warehouse.upkeep.compaction import compact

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


def landed(path):
    """The number of sessions, each of which must be there once and whole."""
    (count,) = set(Workspace(path).rows(WHOLE)[0].values())
    return count


def batches(path):
    return {file.parent.name for file in Folder(path).generation().glob("[0-9]*/sessions.parquet")}


def test_twenty_kills_lose_and_double_nothing_while_a_client_stays_open(
    start, tmp_path, undisturbed
):
    path = Writer(tmp_path / "w").workspace.path
    players = 14_000
    rng = random.Random(0)
    counts = [0]
    simulate = "simulate", "--players", players, "--workspace", path
    client = duckdb.connect(path / "warehouse.duckdb", read_only=True)
    for _ in range(10):
        before, job = batches(path), start(*simulate)
        wait_until(lambda: batches(path) != before or job.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.6))
        job.kill_with_leftovers()
        counts.append(landed(path))
        assert set(client.execute(WHOLE).fetchone()) == {counts[-1]}
    assert counts == sorted(counts)
    assert 0 < counts[-2] < players
    before = batches(path)
    assert playtell(*simulate).returncode == 0
    assert len(batches(path) - before) == -(-(players - counts[-1]) // 250)  # only the missing work

    began = time.monotonic()
    compact(shutil.copytree(path, path.with_name("timed")))
    takes = time.monotonic() - began
    for _ in range(10):
        for _ in range(2):  # so that there is always something to merge
            Writer(path).land_tables(run_events=table_of("run_events", status="running"))
        shutil.rmtree(Folder(path).draft, ignore_errors=True)
        job = start("compact", "--workspace", path)
        wait_until(lambda: Folder(path).draft.exists() or job.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, takes))
        job.kill_with_leftovers()
        assert set(client.execute(WHOLE).fetchone()) == {landed(path)} == {players}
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


def test_two_writers_a_killed_actor_and_compaction_all_at_once(start, writer, undisturbed):
    path, players = writer.workspace.path, 3000
    jobs = [
        start("simulate", "--players", n, "--workers", 1, "--workspace", path)
        for n in (players, players - 400)
    ]
    wait_until(lambda: batches(path))
    wait_until(lambda: actors_of(jobs[0]))[0].kill()
    while any(job.poll() is None for job in jobs):
        compact(path)
        landed(path)
    assert [job.returncode for job in jobs] == [0, 0], jobs[0].stdout.read()
    assert int(Folder(path).generation().name) > 2
    assert fingerprints(Workspace(path)) == undisturbed(players)


def test_a_full_disk_is_reported_and_the_rerun_finishes(tmp_path, undisturbed):
    isolated = [needs("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run([*isolated, f"mount -t tmpfs tmpfs {disk}"]).returncode:
        pytest.skip("this user may not mount a small disk")
    simulate = f"{BIN}/playtell simulate --players 2000 --workspace {disk}/w"
    script = f"""mount -t tmpfs -o size=8m tmpfs {disk}; ! {simulate}; ! {BIN}/playtell compact --workspace {disk}/w
                 cp -r {disk}/w {tmp_path}/full; mount -o remount,size=100m {disk}
                 {simulate}; cp -r {disk}/w {tmp_path}/done"""
    result = subprocess.run([*isolated, script], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("No space left")) == (0, 2), result.stderr
    assert "Traceback" not in result.stderr
    assert 0 < landed(tmp_path / "full") < 2000
    assert fingerprints(Workspace(tmp_path / "done")) == undisturbed(2000)


def test_a_lost_node_costs_no_row_and_a_node_with_other_code_is_refused(
    start, writer, tmp_path, undisturbed
):
    cluster = start(
        Path(__file__).with_name("cluster.py"),
        program="python",
        stdin=subprocess.PIPE,
        stderr=None,
        cwd=tmp_path,
    )

    def tell(order):
        print(order, file=cluster.stdin, flush=True)
        return next(line for line in cluster.stdout if line.startswith("done")).split()[1:]

    path, players = writer.workspace.path, 5000
    environment = {**os.environ, "RAY_ADDRESS": tell("start")[0]}
    job = start("simulate", "--players", players, "--workspace", path, env=environment)
    wait_until(lambda: len(batches(path)) >= 4)
    assert tell("kill") == ["1"]  # the lost node had an actor at work
    assert landed(path) < players
    assert job.wait(180) == 0, job.stdout.read()
    assert fingerprints(Workspace(path)) == undisturbed(players)

    other = shutil.copytree(Path(infra.__file__).parent, tmp_path / "other" / "infra")
    tell(f"add {other.parent}")
    refused = playtell(
        "simulate", "--players", 50_000, "--workspace", path, RAY_ADDRESS=environment["RAY_ADDRESS"]
    )
    assert_refused(refused, "runs playtell", "same playtell on every node")
    tell("stop")
