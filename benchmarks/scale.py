"""From 10,000 sessions to a million: memory, storage, and the report's queries. It needs 6 GB of disk."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.processes import playtell
from flows.reporting import write_report
from warehouse import Workspace
from warehouse.query.catalog import relations_read, views


def slowest_of_the_reports(path: Path) -> str:
    """Each query that the report makes, timed again by itself."""
    asked, seconds = [], {}

    class Listening(Workspace):
        def rows(self, sql, parameters=()):
            asked.append((sql, parameters))
            return super().rows(sql, parameters)

    write_report(Listening(path))
    for sql, parameters in asked:
        began = time.monotonic()
        Workspace(path).rows(sql, parameters)
        name = "+".join(sorted(relations_read(sql) & views().keys())) or "tables"
        seconds[name] = max(time.monotonic() - began, seconds.get(name, 0))
    slowest = sorted(seconds, key=seconds.get)[:-13:-1]
    return ", ".join(f"{name} {seconds[name]:.1f} s" for name in slowest)


def main(folder: str) -> None:
    playtell("simulate", "--players", "2", PLAYTELL_WORKSPACE=f"{folder}/compiling")
    small, large = (
        playtell("simulate", "--players", str(n), every_s=3, PLAYTELL_WORKSPACE=f"{folder}/{n}")
        for n in (10_000, 1_000_000)
    )
    print(f"time   {small.seconds:.0f} s to {large.seconds:.0f} s")
    print(
        f"memory {small.peak_mb:,.0f} MB to {large.peak_mb:,.0f} MB: {large.peak_mb / small.peak_mb:.2f}-fold"
    )
    path = Path(folder, "1000000")
    print(
        f"storage {sum(file.stat().st_size for file in path.rglob('*.*')) / 1e9:.1f} kB a session",
        flush=True,
    )
    playtell(
        "study", "--preset", "quick", PLAYTELL_WORKSPACE=str(path)
    )  # so that every view has work to do
    print("the report's slowest queries:", slowest_of_the_reports(path))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
