"""`warehouse.duckdb`: the views as a file for the stock client, replaced only when out of date."""

import contextlib
import functools
import gzip
import hashlib
import json
import logging
import time
import zlib
from pathlib import Path

import duckdb

from infra.digests import digest
from infra.errors import PlaytellError
from infra.files import replace_file, sync
from infra.scratch import scratch_folder
from warehouse.folder import EMPTY_BATCH, WorkspaceFolder
from warehouse.query import catalog
from warehouse.schema import COMMON_COLUMNS, TABLES

_DATABASE, _STAMP = "warehouse.duckdb", ".catalog.json"
_log = logging.getLogger("playtell")


@functools.cache
def _definitions() -> str:
    return digest(catalog.views(), catalog.macros(), TABLES, COMMON_COLUMNS)


def _wanted(folder: WorkspaceFolder) -> str:
    generation = folder.generation()
    # A game's own table can gain columns, and then its declaration grows.
    own = {t: (generation / EMPTY_BATCH / f"{t}.parquet").stat().st_size for t in folder.tables()}
    return digest(str(generation), own, _definitions())


def _stamp(folder: WorkspaceFolder) -> dict[str, str]:
    try:
        return json.loads((folder.path / _STAMP).read_bytes())
    except (OSError, ValueError):
        return {}


def is_current(folder: WorkspaceFolder) -> bool:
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


def _point_at(db: catalog.Database, generation: Path) -> None:
    batches = catalog.literal(f"{catalog.literal_path(generation)}/*/")
    db.execute(f"CREATE OR REPLACE MACRO files_of(name) AS {batches} || name || '.parquet'")


@functools.cache
def _template() -> bytes:
    """Build a catalog of the shared tables and views, for any workspace. That takes seconds, so it is cached."""
    import platformdirs

    from warehouse.storage.batches import schema_of, to_parquet

    cached = (
        platformdirs.user_cache_path("playtell")
        / f"catalog-{digest(_definitions(), duckdb.__version__)}.gz"
    )
    with contextlib.suppress(OSError, EOFError, zlib.error):
        return gzip.decompress(cached.read_bytes())
    with scratch_folder() as scratch:
        (scratch / EMPTY_BATCH).mkdir()
        for table in TABLES:
            (scratch / EMPTY_BATCH / f"{table}.parquet").write_bytes(
                to_parquet(schema_of(table).empty_table())
            )
        # The old storage version lets 1.x clients open it.
        with duckdb.connect(
            scratch / _DATABASE, config={"storage_compatibility_version": "v1.0.0"}
        ) as db:
            db.begin()
            _point_at(db, scratch)
            catalog.define(
                db, {table: [catalog.PathExpression(f"files_of('{table}')")] for table in TABLES}
            )
            db.commit()
        content = (scratch / _DATABASE).read_bytes()
    with contextlib.suppress(OSError, PlaytellError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        replace_file(cached, gzip.compress(content, 1))
    return content


def _remove_partial(folder: WorkspaceFolder) -> None:
    for leftover in folder.staging.glob(f"{_DATABASE}*"):
        leftover.unlink()


def _build(folder: WorkspaceFolder, path: Path) -> None:
    batches = f"{catalog.literal_path(folder.generation())}/*"
    path.write_bytes(_template())
    with catalog.explained(), duckdb.connect(path) as db:
        db.begin()
        _point_at(db, folder.generation())
        own = (table for table in folder.tables() if table not in TABLES)
        catalog.add_tables(db, {table: [f"{batches}/{table}.parquet"] for table in own})
        db.commit()
        db.execute("CHECKPOINT")  # closing would do it too, but would hide a failure


def publish(folder: WorkspaceFolder) -> None:
    """Replace the file if the views, the tables or their place have changed. The caller holds the lock."""
    if is_current(folder):
        return
    database, partial = folder.path / _DATABASE, folder.staging / _DATABASE
    _remove_partial(folder)
    try:
        _build(folder, partial)
        log, before = folder.path / f"{_DATABASE}.wal", _stamp(folder)
        if log.exists() or _fingerprint(database) not in (None, before.get("file")):
            _set_aside(database, log)
        # Both files are written before either is replaced, so a full disk cannot part them.
        stamp = folder.staging / f"{_DATABASE}.json"
        stamp.write_text(json.dumps({"views": _wanted(folder), "file": _fingerprint(partial)}))
        sync(partial)
        sync(stamp)
        partial.replace(database)
        stamp.replace(folder.path / _STAMP)
    finally:
        _remove_partial(folder)
