"""Arrow tables, and batches of them encoded as Parquet wherever they were made."""

import contextlib
import functools
import io
import json
import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.schema import TABLES, ColumnSpec, TableSpec, owner_of

Tables: TypeAlias = dict[str, pa.Table]

_LONG_ROW_BYTES = 500  # such as a row of posterior draws
_LONG_ROWS_GROUP_BYTES = 8 * 2**20

COMMENTS_KEY = "playtell.comments"
_ARROW_TYPES = {
    "text": pa.string(),
    "int": pa.int32(),
    "long": pa.int64(),
    "real": pa.float64(),
    "bool": pa.bool_(),
    "time": pa.timestamp("us", "UTC"),
    "digest": pa.uint64(),
    "bytes": pa.binary(),
    "texts": pa.list_(pa.string()),
    "reals": pa.list_(pa.float32()),
    "reals_by_name": pa.map_(pa.string(), pa.float64()),
}


def _schema(columns: Iterable[ColumnSpec]) -> pa.Schema:
    return pa.schema([(column.name, _ARROW_TYPES[column.kind]) for column in columns])


@functools.cache
def schema_of(table: str) -> pa.Schema:
    return _schema(TABLES[table].columns)


def coded(codes: np.ndarray, words: Any) -> pa.DictionaryArray:
    """Build a text column from positions in `words`, with no Python object for each row."""
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), pa.array(words, pa.string()))


def _column(values: Any, wanted: pa.DataType, length: int) -> pa.Array:
    if values is None:
        return pa.nulls(length, wanted)
    if isinstance(values, str):
        return coded(np.zeros(length), [values])
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values  # may be dictionary-coded, which Parquet stores as the plain type
    return pa.array(values, wanted, from_pandas=True)  # NaN becomes NULL


def _build(schema: pa.Schema, columns: Mapping[str, Any]) -> pa.Table:
    if unknown := columns.keys() - set(schema.names):
        raise KeyError(f"unknown columns {sorted(unknown)}")
    sized = [values for values in columns.values() if not isinstance(values, str | None)]
    length = len(sized[0]) if sized else 1
    return pa.table({f.name: _column(columns.get(f.name), f.type, length) for f in schema})


def table_of(table: str, /, **columns: Any) -> pa.Table:
    """Build a shared table from columns. A string fills its whole column, and a column that is left out is NULL."""
    return _build(schema_of(table), columns)


def rows_of(table: str, rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    """Build a shared table from rows."""
    return pa.Table.from_pylist(list(rows), schema_of(table))


def own_table(spec: TableSpec, /, **columns: Any) -> pa.Table:
    """Build one of a game's own tables. It carries its comments, since the schema cannot know them."""
    comments = {"about": spec.about, "columns": {c.name: c.about for c in spec.columns}}
    table = _build(_schema(spec.columns), columns)
    return table.replace_schema_metadata({COMMENTS_KEY: json.dumps(comments)})


def _quick_encoding(schema: pa.Schema) -> dict[str, Any]:
    """Give Parquet options that take under half the time for twice the bytes, which compaction wins back."""
    texts = (
        f.name for f in schema if not (pa.types.is_floating(f.type) or pa.types.is_integer(f.type))
    )
    return {
        "compression": "snappy",
        "use_dictionary": [
            name + leaf for name in texts for leaf in ("", ".list.element", ".key_value.key")
        ],
        "write_batch_size": 65_536,
        "write_statistics": ["game"],
    }


def _rows_in_a_group(table: pa.Table) -> int | None:
    """Encoding a row group takes several times its size in memory, so a table of long rows gets shorter groups.

    None stands for Arrow's default.
    """
    row_bytes = table.nbytes // max(len(table), 1)
    return max(_LONG_ROWS_GROUP_BYTES // row_bytes, 1) if row_bytes > _LONG_ROW_BYTES else None


def to_parquet(table: pa.Table, quickly: bool = False) -> bytes:
    sink = io.BytesIO()  # Arrow's own buffer would be copied as it grows, and again at the end.
    options = _quick_encoding(table.schema) if quickly else {"compression": "zstd"}
    # Without the Arrow schema, coded columns read back as plain text in every client.
    with pq.ParquetWriter(
        sink, table.schema, store_schema=False, write_page_checksum=True, **options
    ) as writer:
        writer.write_table(table, row_group_size=_rows_in_a_group(table))
        if table.schema.metadata:
            writer.add_key_value_metadata(table.schema.metadata)
    return sink.getvalue()


def write_parts(folder: Path, parts: Iterable[Tables]) -> None:
    """Write tables that come a part at a time, each to one file. One with no rows gets none.

    A part's tables are encoded side by side, while the next part is made.
    """
    with contextlib.ExitStack() as files, ThreadPoolExecutor() as threads:
        writers: dict[str, pq.ParquetWriter] = {}
        writing: list[Future[None]] = []
        for part in parts:
            for previous in writing:
                previous.result()
            filled = {name: table for name, table in part.items() if len(table)}
            for name in filled.keys() - writers.keys():
                schema, path = filled[name].schema, folder / f"{name}.parquet"
                options = _quick_encoding(schema) | {"compression": "zstd", "store_schema": False}
                writers[name] = files.enter_context(pq.ParquetWriter(path, schema, **options))
                writers[name].add_key_value_metadata(schema.metadata or {})
            writing = [threads.submit(writers[name].write_table, filled[name]) for name in filled]
        for last in writing:
            last.result()


def from_parquet(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read()


def keys_in(table: pa.Table, key: tuple[str, ...]) -> list[Hashable]:
    columns = [table[name].to_pylist() for name in key]
    return columns[0] if len(key) == 1 else list(zip(*columns, strict=True))


@dataclass(frozen=True)
class Batch:
    """Tables, encoded as Parquet, that are committed together or not at all."""

    files: dict[str, bytes]
    keys: dict[str, list[Hashable]]  # the keys of the rows, for each table that has a key

    @classmethod
    def encode(cls, tables: Tables) -> Self:
        tables = {name: table for name, table in tables.items() if table.num_rows}
        for name in tables:
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise ValueError(f"{name!r} cannot name a table")
        keys = {
            name: keys_in(table, TABLES[name].key)
            for name, table in tables.items()
            if name in TABLES and TABLES[name].key
        }
        for name, values in keys.items():
            if len(set(values)) < len(values):
                raise ValueError(f"a key repeats within one batch of {name}")
        return cls(
            {
                name: to_parquet(table, owner_of(name) == "sessions")
                for name, table in tables.items()
            },
            keys,
        )

    def write_into(self, folder: Path) -> None:
        for table, content in self.files.items():
            (folder / f"{table}.parquet").write_bytes(content)

    def without(self, keyed_table: str, committed: Collection[Hashable]) -> Self:
        """Remove the rows of `keyed_table` that have these keys, along with the rows that they own."""
        files = dict(self.files)
        for name in [name for name in files if keyed_table in (name, owner_of(name))]:
            table = from_parquet(files.pop(name))
            keep = [key not in committed for key in keys_in(table, TABLES[keyed_table].key)]
            if any(keep):
                files[name] = to_parquet(table.filter(keep))
        left = [key for key in self.keys[keyed_table] if key not in committed]
        return type(self)(files, {**self.keys, keyed_table: left})
