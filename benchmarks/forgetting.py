"""Forgetting 1,000 people beside forgetting one, in a workspace of 20,000 people and 30 daily imports."""

import shutil
import statistics
import tempfile
from pathlib import Path

import duckdb

from benchmarks.processes import playtell
from playtell import open as project

PEOPLE, MANY, DAYS, ROWS_A_DAY = 20_000, 1000, 30, 50_000
PAIRS = 5
DAY = f"""
    SELECT 'p' || hash($day, i // 25) % {PEOPLE} AS player, $day || '-' || (i // 25) AS run,
           hash($day, i) % 100 AS hp, ['a', 'b'][1 + (hash(i, $day) % 2)::INT] AS choice
    FROM range({ROWS_A_DAY}) AS numbers (i)"""
MAPPING = {
    "player": "player",
    "session": "run",
    "state": "hp",
    "options": "a,b",
    "chosen": "choice",
}


def seconds_to_forget(people, original):
    """Time forgetting the people, in a copy of the workspace."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = project(shutil.copytree(original, Path(scratch, "copy")))
        copy.sql("FROM runs")  # mends the copy's catalog, which is not part of the cost
        names = Path(scratch, "names.txt")
        names.write_text("\n".join(people))
        cost = playtell("forget", "--file", str(names), PLAYTELL_WORKSPACE=str(copy.path))
    print(
        f"{len(people):5,} people: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU, {cost.peak_mb:,.0f} MB"
    )
    return {"elapsed": cost.seconds, "CPU": cost.cpu_seconds}


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    lab = project(folder / "original")
    for day in range(DAYS):
        lab.import_logs(duckdb.sql(DAY, params={"day": day}).to_arrow_table(), game="g", **MAPPING)
    people = [
        row["player_id"] for row in lab.sql("SELECT DISTINCT player_id FROM sessions ORDER BY 1")
    ]
    pairs = [
        (seconds_to_forget(people[:MANY], lab.path), seconds_to_forget(people[:1], lab.path))
        for _ in range(PAIRS)
    ]
    for clock in ("elapsed", "CPU"):
        ratios = sorted(many[clock] / one[clock] for many, one in pairs)
        print(
            f"{clock}: {statistics.median(ratios):.2f} times, from {ratios[0]:.2f} to {ratios[-1]:.2f}"
        )
