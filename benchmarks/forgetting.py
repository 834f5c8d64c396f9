"""Forgetting 1,000 people beside forgetting one, in a workspace of 20,000 people and 30 daily imports."""

import shutil
import tempfile
from pathlib import Path

import duckdb

from benchmarks.processes import playtell
from playtell import open as project

PEOPLE, MANY, DAYS, ROWS_A_DAY = 20_000, 1000, 30, 50_000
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

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    lab = project(folder / "original")
    for day in range(DAYS):
        lab.import_logs(duckdb.sql(DAY, params={"day": day}).to_arrow_table(), game="g", **MAPPING)
    people = [
        row["player_id"] for row in lab.sql("SELECT DISTINCT player_id FROM sessions ORDER BY 1")
    ]
    seconds = {}
    for count in (1, MANY):
        copy = project(shutil.copytree(lab.path, folder / str(count)))
        copy.sql("FROM runs")  # mends the copy's catalog, which is not part of the cost
        (folder / "names.txt").write_text("\n".join(people[:count]))
        cost = playtell(
            "forget", "--file", f"{folder}/names.txt", PLAYTELL_WORKSPACE=str(copy.path)
        )
        seconds[count] = cost.seconds
        print(f"{count:5,} people: {cost.seconds:.1f} s, {cost.peak_mb:,.0f} MB")
    print(f"ratio: {seconds[MANY] / seconds[1]:.2f}")
