"""Importing ten million rows, beside DuckDB copying the same file to Parquet."""

import subprocess
import sys
import tempfile
import time

import duckdb

from benchmarks.processes import playtell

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
