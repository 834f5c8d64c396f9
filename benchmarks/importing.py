"""What importing costs. Name the parts to run: `large`, `daily` or `shapes`. By default all run."""

import sys
import tempfile
import time
from pathlib import Path

import duckdb

from benchmarks.processes import cost_of, playtell
from playtell import open as project

ROWS = 10_000_000
DAYS, ROWS_A_DAY = 365, 10_000
MAPPING = "--player player --session run --state floor --state hp --offered offered --chosen choice"
LOG = """
    SELECT 'p' || (i // 50 * 7919 % 20000) AS player, 'run' || (i // 50) AS run, i % 50 AS floor,
           h % 100 AS hp, array_to_string(cards, '|') AS offered, cards[1 + (h >> 8) % 4] AS choice {more}
    FROM (SELECT i, (hash(i) >> 1)::BIGINT AS h,
                 ['attack' || (h >> 16) % 12, 'skill' || (h >> 28) % 12, 'power' || (h >> 40) % 6, 'skip']
                 AS cards FROM range({start}, {stop}) AS numbers (i))"""
TIME = f", TIMESTAMP '2026-01-01' + to_seconds(i * 86400 // {ROWS_A_DAY}) AS ts"


def timed_import(name, files, workspace, *options, against=None):
    """Print and return an import's cost, with its ratios to another cost if one is given."""
    arguments = ["import", files, "--game", "cards", *MAPPING.split(), *options]
    cost = playtell(*arguments, every_s=0.2, PLAYTELL_WORKSPACE=workspace)
    line = (
        f"{name:32} {cost.seconds:5.1f} s, {cost.cpu_seconds:5.1f} CPU s, {cost.peak_mb:5,.0f} MB"
    )
    if against:
        elapsed, cpu = cost.seconds / against.seconds, cost.cpu_seconds / against.cpu_seconds
        line += f", {elapsed:.1f} and {cpu:.1f} times that"
    print(line, flush=True)
    return cost


def large(folder):
    """Ten million rows, beside DuckDB copying the same file to Parquet."""
    log = f"{folder}/log.csv"
    duckdb.sql(LOG.format(more="", start=0, stop=ROWS)).to_csv(log)
    copy = f"import duckdb; duckdb.sql(\"COPY (FROM '{log}') TO '{folder}/log.parquet'\")"
    alone = cost_of([sys.executable, "-c", copy], every_s=0.2)
    print(f"{'DuckDB alone':32} {alone.seconds:5.1f} s, {alone.cpu_seconds:5.1f} CPU s")
    for name in ("first import", "the same again"):
        timed_import(name, log, f"{folder}/workspace", against=alone)


def daily(folder):
    """One more day onto a year of daily files, beside one day into an empty workspace."""

    def written(day):
        path = f"{folder}/day{day}.csv"
        rows = LOG.format(more=TIME, start=day * ROWS_A_DAY, stop=(day + 1) * ROWS_A_DAY)
        duckdb.sql(rows).to_csv(path)
        return path

    year, every_day, timed = f"{folder}/year", f"{folder}/day*.csv", ("--time", "ts")
    first, *_ = [written(day) for day in range(DAYS)]
    timed_import("a year at once", every_day, year, *timed)
    alone = timed_import("one day alone", first, f"{folder}/empty", *timed)
    timed_import("one more day, by its name", written(DAYS), year, *timed, against=alone)
    written(DAYS + 1)
    timed_import("one more day, by a glob of all", every_day, year, *timed, against=alone)


def seconds_for(files, rows, columns):
    with tempfile.TemporaryDirectory() as folder:
        header, cells = "".join(f",x{i}" for i in range(columns)), ",1" * columns
        for file in range(files):
            lines = (f"p{file},{row},{'ab'[(row * file) % 3 > 0]}{cells}" for row in range(rows))
            Path(f"{folder}/{file}.csv").write_text("\n".join([f"p,turn,c{header}", *lines]))
        began = time.monotonic()
        project(f"{folder}/w").import_logs(
            f"{folder}/*.csv", game="g", player="p", options="a,b", chosen="c", dry_run=True
        )
        return time.monotonic() - began


def shapes(_folder):
    """Many files, and many columns."""
    seconds_for(1, 1, 0)
    for what, less, more in (
        ("1,000 and 10,000 files of 50 rows", (1000, 50, 2), (10_000, 50, 2)),
        ("200 and 2,000 columns of 20 rows", (1, 20, 197), (1, 20, 1997)),
    ):
        small, big = seconds_for(*less), seconds_for(*more)
        print(f"{what}: {small:.1f} s and {big:.1f} s, {big / small:.1f} times")


PARTS = {"large": large, "daily": daily, "shapes": shapes}
for part in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[part](scratch)
