"""`warehouse.duckdb`: the views as a file for the stock client, replaced only when out of date."""

import contextlib
import hashlib
import json
import logging
import time
from pathlib import Path

import duckdb

from infra.digests import digest
from infra.files import replace_file
from warehouse.query import catalog
from warehouse.schema import COMMON_COLUMNS, TABLES
from warehouse.storage.folder import EMPTY_BATCH, Folder

_DATABASE, _STAMP = "warehouse.duckdb", ".catalog.json"
_log = logging.getLogger("playtell")


def _wanted(folder: Folder) -> str:
    definitions = catalog.views(), catalog.macros(), TABLES, COMMON_COLUMNS
    generation = folder.generation()
    # A game's own table can gain columns, and then its declaration grows.
    own = {t: (generation / EMPTY_BATCH / f"{t}.parquet").stat().st_size for t in folder.tables()}
    return digest(str(generation), own, *definitions)


def _stamp(folder: Folder) -> dict[str, str]:
    try:
        return json.loads((folder.path / _STAMP).read_bytes())
    except (OSError, ValueError):
        return {}


def is_current(folder: Folder) -> bool:
    return _stamp(folder).get("views") == _wanted(folder) and (folder.path / _DATABASE).exists()


def _fingerprint(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


def _set_aside(database: Path, log: Path) -> None:
    """Keep a catalog that a user opened read-write: it may hold tables of their own."""
    kept = database.with_name(f"warehouse-edited-{time.time_ns() // 10**6}.duckdb")
    if log.exists():
        log.rename(f"{kept}.wal")
    with contextlib.suppress(FileNotFoundError):
        database.rename(kept)
        _log.warning("%s had been edited, and is kept as %s.", database.name, kept.name)


def publish(folder: Folder) -> None:
    """Replace the file if the views, the tables or their place changed. Hold the lock."""
    if is_current(folder):
        return
    database, partial = folder.path / _DATABASE, folder.staging / _DATABASE
    for leftover in folder.staging.glob(f"{_DATABASE}*"):
        leftover.unlink()
    batches = f"{catalog.literal_path(folder.generation())}/*"
    try:
        # The old storage version lets 1.x clients open it.
        with duckdb.connect(partial, config={"storage_compatibility_version": "v1.0.0"}) as db:
            db.begin()
            catalog.define(db, {table: [f"{batches}/{table}.parquet"] for table in folder.tables()})
            db.commit()
    except (duckdb.IOException, duckdb.InvalidInputException) as error:
        raise OSError(0, str(error).splitlines()[0]) from None
    log, before = folder.path / f"{_DATABASE}.wal", _stamp(folder)
    if log.exists() or _fingerprint(database) not in (None, before.get("file")):
        _set_aside(database, log)
    stamp = {"views": _wanted(folder), "file": _fingerprint(partial)}
    partial.replace(database)
    replace_file(folder.path / _STAMP, json.dumps(stamp).encode())
