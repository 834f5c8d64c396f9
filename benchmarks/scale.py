"""From 10,000 to 100,000 sessions: landing against the bare kernel, memory, storage and queries."""

import os
import tempfile
import time
from pathlib import Path

from benchmarks.processes import playtell
from warehouse import Workspace
from warehouse.query.catalog import views
from warehouse.query.workspace import connect


def slowest_views(workspace: Workspace) -> str:
    """Every column of every row is computed."""
    seconds = {}
    for name in views():
        began = time.monotonic()
        with connect(workspace, name) as db:
            db.execute(f"SELECT max(hash(COLUMNS(*))) FROM {name}").fetchall()
        seconds[name] = time.monotonic() - began
    return ", ".join(
        f"{name} {seconds[name]:.1f} s" for name in sorted(seconds, key=seconds.get)[:-5:-1]
    )


with tempfile.TemporaryDirectory() as folder:
    playtell(
        "sweep",
        "--workers",
        str(os.cpu_count()),
        "--players",
        "6000,7000,8000,9000,10000",
        "--batch-size",
        "250",
        PLAYTELL_WORKSPACE=f"{folder}/sweep",
    )
    for row in Workspace(f"{folder}/sweep").rows(
        "FROM scaling JOIN scaling_projection USING (run_id) ORDER BY players"
    ):
        print(
            f"{row['workers']} workers: {row['sessions_a_second']:,.0f} sessions a second, "
            f"{row['efficiency']:.0%} of the bare kernel's rate; "
            f"projected to stop at {row['projected_workers']} workers"
        )
    small, large = (
        playtell("simulate", "--players", str(n), every_s=2, PLAYTELL_WORKSPACE=f"{folder}/{n}")
        for n in (10_000, 100_000)
    )
    print(
        f"time   {small.seconds:.0f} s to {large.seconds:.0f} s: {large.seconds / small.seconds:.1f}-fold"
    )
    print(
        f"memory {small.peak_mb:,.0f} MB to {large.peak_mb:,.0f} MB: {large.peak_mb / small.peak_mb:.2f}-fold"
    )
    path = Path(folder, "100000")
    print(
        f"storage {sum(file.stat().st_size for file in path.rglob('*.*')) / 1e8:.1f} kB a session"
    )
    playtell(
        "study", "--preset", "quick", PLAYTELL_WORKSPACE=str(path)
    )  # so that every view has work to do
    print("slowest views:", slowest_views(Workspace(path)))
    print(f"compacting took {playtell('compact', PLAYTELL_WORKSPACE=str(path)).seconds:.0f} s")
    print("then:", slowest_views(Workspace(path)))
