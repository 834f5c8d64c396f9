"""The zero-row file that declares each table, so that a view of it always finds its columns."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from infra.files import replace_file, sync
from warehouse.folder import EMPTY_BATCH
from warehouse.schema import TABLES
from warehouse.storage.batches import schema_of, to_parquet


def declare(generation: Path, table: str, schema: pa.Schema) -> None:
    path = generation / EMPTY_BATCH / f"{table}.parquet"
    replace_file(path, to_parquet(schema.empty_table()), durably=True)


def declare_own(generation: Path, file: Path) -> bool:
    """Declare a game's own table, or its new columns. Returns whether there was anything to add."""
    schema, declared = pq.read_schema(file), generation / EMPTY_BATCH / file.name
    if declared.exists():
        known = pq.read_schema(declared)
        added = [field for field in schema if field.name not in known.names]
        if not added:
            return False
        schema = pa.schema([*known, *added], known.metadata)
    declare(generation, file.stem, schema)
    return True


def declare_missing(generation: Path) -> None:
    """Declare every shared table, and again any table whose file a power cut has left empty."""
    folder = generation / EMPTY_BATCH
    if not folder.exists():
        folder.mkdir(parents=True)
        sync(generation)
        sync(generation.parent)
    for emptied in [path for path in folder.glob("*.parquet") if not path.stat().st_size]:
        emptied.unlink()
        if emptied.stem not in TABLES:
            for file in sorted(generation.glob(f"[0-9]*/{emptied.name}")):
                declare_own(generation, file)
    for table in TABLES:
        if not (folder / f"{table}.parquet").exists():
            declare(generation, table, schema_of(table))
