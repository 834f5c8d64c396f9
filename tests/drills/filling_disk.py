"""Run on a small disk: tries an operation with more and more free space, and prints what each try said and left."""

import json
import random
import shutil
import sys
from pathlib import Path

import duckdb
import pyarrow as pa

import playtell
from infra.errors import PlaytellError
from warehouse import Workspace

MAPPING = {"game": "g", "player": "p", "options": "a,b", "chosen": "c", "state": "x"}


def log(names):
    rng, rows = random.Random(0), 10_000
    values = [rng.random() for _ in range(rows)]
    return pa.table({"p": names * (rows // 2), "c": ["a"] * rows, "x": values})


def players(rows):
    return sorted(row["player_id"] for row in rows)


def attempts(operation, disk, original):
    lab = playtell.open(disk / "w")
    act = {
        "forget": lambda: lab.forget("zelda"),
        "replace": lambda: lab.import_logs(log(["link", "ganon"]), replace=True, **MAPPING),
    }[operation]
    free, said = 0, ""
    while said is not None:
        shutil.rmtree(lab.path, ignore_errors=True)
        shutil.copytree(original, lab.path)
        lab.sql("FROM runs")
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free))
        try:
            act()
            said = None
        except PlaytellError as error:
            said = str(error)
        left = players(Workspace(lab.path).rows("FROM sessions"))
        (disk / "filler").unlink()
        if said and "doctor" in said:
            lab.doctor("workspace")
        else:
            act()
        with duckdb.connect(lab.path / "warehouse.duckdb", read_only=True) as db:
            mended = players(db.sql("FROM sessions").to_arrow_table().to_pylist())
        edited = [path.name for path in lab.path.glob("warehouse-edited-*")]
        yield {"said": said, "left": left, "mended": mended, "edited": edited}
        free = 4 * free or 8_000


if __name__ == "__main__":
    operation, disk, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    playtell.open(folder / "original").import_logs(log(["link", "zelda"]), **MAPPING)
    found = list(attempts(operation, disk, folder / "original"))
    (folder / "attempts.json").write_text(json.dumps(found))
