"""Importing ten million rows, beside DuckDB copying the same file to Parquet. Then many files, and many columns."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

from benchmarks.processes import playtell
from playtell import open as project

ROWS = 10_000_000
MAPPING = "--player player --session run --state floor --state hp --offered offered --chosen choice"
LOG = f"""
    SELECT 'p' || (i // 50 * 7919 % 20000) AS player, 'run' || (i // 50) AS run, i % 50 AS floor,
           h % 100 AS hp, array_to_string(cards, '|') AS offered, cards[1 + (h >> 8) % 4] AS choice
    FROM (SELECT i, (hash(i) >> 1)::BIGINT AS h,
                 ['attack' || (h >> 16) % 12, 'skill' || (h >> 28) % 12, 'power' || (h >> 40) % 6, 'skip']
                 AS cards FROM range({ROWS}) AS numbers (i))"""

with tempfile.TemporaryDirectory() as folder:
    duckdb.sql(LOG).to_csv(log := f"{folder}/log.csv")
    began = time.monotonic()
    copy = f"import duckdb; duckdb.sql(\"COPY (FROM '{log}') TO '{folder}/log.parquet'\")"
    subprocess.run([sys.executable, "-c", copy], check=True, stdout=subprocess.DEVNULL)
    print(f"DuckDB alone   {(alone := time.monotonic() - began):5.1f} s")
    for name in ("first import", "the same again"):
        cost = playtell(
            "import",
            log,
            "--game",
            "cards",
            *MAPPING.split(),
            PLAYTELL_WORKSPACE=f"{folder}/workspace",
        )
        print(
            f"{name:14} {cost.seconds:5.1f} s, {cost.seconds / alone:.1f} times that, {cost.peak_mb:,.0f} MB"
        )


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


seconds_for(1, 1, 0)
for what, less, more in (
    ("1,000 and 10,000 files of 50 rows", (1000, 50, 2), (10_000, 50, 2)),
    ("200 and 2,000 columns of 20 rows", (1, 20, 197), (1, 20, 1997)),
):
    small, large = seconds_for(*less), seconds_for(*more)
    print(f"{what}: {small:.1f} s and {large:.1f} s, {large / small:.1f} times")
