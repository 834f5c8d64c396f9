"""How many workers one driver could keep busy, and how near playing and storing come to the bare kernel.

Stand-in actors return finished batches at once, through the real pool and the real commit path. The workers are a
projection from the driver's measured cost, which leaves out the network.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.output import show
from benchmarks.processes import cpu_seconds
from flows.games import BUILT_IN
from infra.actors import pool as pools
from infra.network.offline import stay_offline
from sim import jobs
from sim.batches import BatchResult, played_batch
from sim.lab import Job, Lab
from sim.scaling import TimedWriter, bare_seconds
from tests.drills.nodes import cluster
from warehouse.storage.staging import StagingArea

SHOOTER, STAND_INS, IN_FLIGHT, PAIRS = BUILT_IN["shooter"], 8, 400, 7


def stand_in(sample, columns):
    """Links a real batch's files, or returns their bytes. Its ids are new to the driver."""

    def deliver(_simulator, staging_area, _committed, start, sessions):
        ids = [f"{place:020x}" for place in range(start, start + len(sessions))]
        staged = columns._replace(sessions=ids)
        if not staging_area.is_open:
            files = {file.stem: file.read_bytes() for file in sample.iterdir()}
            return BatchResult(start, ids, staged._replace(folder=None, content=files))
        folder = staging_area.folder / str(start)
        folder.mkdir()
        for file in sample.iterdir():
            os.link(file, folder / file.name)
        return BatchResult(start, ids, staged._replace(folder=folder))

    return deliver


def lab_in(folder, pool):
    return Lab(Job(workspace=folder), SHOOTER, pool, TimedWriter(Path(folder)))


def ceiling(folder, pool, where):
    sessions = list(lab_in(folder / "first", pool).random_players("sample", SHOOTER.batch_size))
    pool.on_each(SHOOTER.prepare)
    (bare_s,) = pool.map(bare_seconds, [(SHOOTER, sessions)])
    batch = played_batch(SHOOTER, sessions, [one.id_in(SHOOTER.game) for one in sessions])
    staged = StagingArea(folder, True).pack(batch)
    for shared, count in (("yes", 2_000_000), ("no", 300_000)):
        lab = lab_in(folder / shared, pool)
        with (
            mock.patch.dict(os.environ, PLAYTELL_SHARED_FOLDER=shared),
            mock.patch.object(jobs, "deliver", stand_in(staged.folder, staged)),
            mock.patch.object(
                pools, "_CALLS_PER_ACTOR", IN_FLIGHT // pool.size if shared == "yes" else 4
            ),
        ):
            began, worked = time.perf_counter(), cpu_seconds()
            lab.commit_sessions("stand-ins", lab.random_players("ceiling", count))
            wall_s, cost_s = (
                time.perf_counter() - began,
                cpu_seconds() - worked + lab.writer.waited_s,
            )
        yield {
            "cluster": where,
            "shared_folder": shared,
            "landed_a_second": round(count / wall_s),
            "driver_us_a_session": 1e6 * cost_s / count,
            "projected_workers": round(bare_s / len(sessions) * count / cost_s),
        }


def efficiency(folder, pool):
    """The kernel alone on one actor, and then playing and storing on all of them, in turns."""
    lab, shares, kernels = lab_in(folder, pool), [], []
    lab.play_random("warming", 200)
    for turn in range(PAIRS):
        sample = list(lab.random_players(f"turn {turn}", 1000))
        (bare_s,) = pool.map(bare_seconds, [(SHOOTER, sample)])
        began = time.perf_counter()
        lab.commit_sessions("sessions", lab.random_players(f"turn {turn}", 5000 * pool.size))
        shares.append(5 * bare_s / (time.perf_counter() - began))
        kernels.append(bare_s / statistics.mean(pool.on_each(bare_seconds, SHOOTER, sample)))
    return {
        "median_share_of_the_kernel": statistics.median(shares),
        "least": min(shares),
        "most": max(shares),
        "the_kernel_itself_on_every_core": statistics.median(kernels),
    }


with tempfile.TemporaryDirectory() as name:
    if sys.argv[1:] == ["nodes"]:  # a process can join only one cluster
        stay_offline()  # before there is an address, so that this process keeps to loopback too
        with cluster(name) as nodes:
            os.environ["RAY_ADDRESS"] = nodes.address
            nodes.add(), nodes.add()
            with pools.actor_pool() as pool:
                show(list(ceiling(Path(name), pool, "4 nodes")))
    else:
        with pools.actor_pool() as pool:
            show([efficiency(Path(name, "real"), pool)])
        with pools.actor_pool(STAND_INS) as pool:
            show(list(ceiling(Path(name), pool, "1 node")))
