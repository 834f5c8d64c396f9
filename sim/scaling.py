"""Timing how fast sessions are played and stored."""

import contextlib
import itertools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from infra.progress import note
from sim.batches import played_batch
from sim.contract import Session, Simulator
from sim.lab import Lab
from warehouse.storage.batches import rows_of
from warehouse.storage.landing import Writer

_BARE_SESSIONS = 1000  # the most on which the game alone is timed
_BATCHES_TO_PROJECT = 16  # A job with fewer is mostly fixed costs.


def bare_seconds(simulator: Simulator, sessions: Sequence[Session]) -> float:
    """Time playing the sessions, with nothing made of their records."""
    began = time.perf_counter()
    for start in range(0, len(sessions), simulator.batch_size):
        simulator.play_only(sessions[start : start + simulator.batch_size])
    return time.perf_counter() - began


def _warm(simulator: Simulator, sessions: Sequence[Session]) -> None:
    played_batch(simulator, sessions, [one.id_in(simulator.game) for one in sessions])


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss


class TimedWriter(Writer):
    """Notes how long commits waited for the disk, and the most memory that was in use after one."""

    waited_s, peak_bytes = 0.0, 0

    def commit_staged(self, *arguments: Any) -> list[bool]:
        began, worked = time.perf_counter(), time.process_time()
        committed = super().commit_staged(*arguments)
        self.waited_s += max(time.perf_counter() - began - (time.process_time() - worked), 0)
        self.peak_bytes = max(self.peak_bytes, _resident_bytes())
        return committed


@contextlib.contextmanager
def _scratch(lab: Lab, workers: int) -> Iterator[tuple[Lab, TimedWriter]]:
    """Give a lab with an empty workspace on the same disk, since a stored session is not played again."""
    with lab.writer.staged() as folder:
        writer = TimedWriter(folder / "workspace")
        lab.pool.limit = workers
        try:
            yield Lab(lab.job, lab.simulator, lab.pool, writer), writer
        finally:
            lab.pool.limit = None


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("generations/*/[0-9]*/*.parquet"))


def _timed(lab: Lab, workers: int, players: int, batch_size: int) -> dict[str, Any]:
    with _scratch(lab, workers) as (scratch, writer):
        began, worked = time.perf_counter(), time.process_time()
        sessions = scratch.random_players("sweep", players)
        scratch.commit_sessions(f"{workers} workers, batches of {batch_size}", sessions, batch_size)
        return {
            "workers": workers,
            "players": players,
            "batch_size": batch_size,
            "seconds": time.perf_counter() - began,
            "driver_s": time.process_time() - worked + writer.waited_s,
            "bytes": _bytes_in(writer.workspace.path),
            "driver_bytes": writer.peak_bytes,
            "worker_bytes": sum(lab.pool.on_each(_resident_bytes)),
        }


def _point(lab: Lab, workers: int, players: int, batch_size: int) -> dict[str, Any]:
    """Time one combination. The game alone is timed before and after, since a machine's speed drifts."""
    sample = list(lab.random_players("sweep", min(players, _BARE_SESSIONS)))
    (before,) = lab.pool.map(bare_seconds, [(lab.simulator, sample)])
    point = _timed(lab, workers, players, batch_size)
    (after,) = lab.pool.map(bare_seconds, [(lab.simulator, sample)])
    return point | {"bare_rate": 2 * len(sample) / (before + after)}


def sweep_scale(
    lab: Lab,
    workers: Sequence[int] = (),
    players: Sequence[int] = (),
    batch_sizes: Sequence[int] = (),
) -> str:
    """Time every combination. By default the workers double, up to all that there are."""
    workers = workers or sorted({*(2**k for k in range(lab.pool.size.bit_length())), lab.pool.size})
    players = players or [lab.sizes.test, 4 * lab.sizes.test]
    batch_sizes = batch_sizes or [50, 250]
    if max(players) < _BATCHES_TO_PROJECT * max(batch_sizes):
        note(
            f"A job of under {_BATCHES_TO_PROJECT} batches is mostly fixed costs, so its projection is too low. "
            "No batch is larger than a worker's share of the players."
        )
    with lab.run("scaling", workers=workers, players=players, batch_sizes=batch_sizes) as run:
        lab.pool.on_each(_warm, lab.simulator, list(lab.random_players("warming", 2)))
        points = [_point(lab, *sizes) for sizes in itertools.product(workers, players, batch_sizes)]
        run.add_table(
            "scaling_points",
            rows_of("scaling_points", [{"run_id": run.id, **p} for p in points]),
        )
    return run.id
