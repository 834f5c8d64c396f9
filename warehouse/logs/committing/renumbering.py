"""Committing late rows among the stored rows of their sessions, which are renumbered in the same step."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.folder import WorkspaceFolder, counted_name
from warehouse.query import catalog
from warehouse.query.catalog import Database, parquet
from warehouse.schema import TABLES
from warehouse.storage.batches import Batch
from warehouse.storage.declarations import declare_own
from warehouse.upkeep.generations import carry_file, next_generation, tables_of, write

_NEW_VALUES = {
    "seq": "coalesce(moved.seq, t.seq)",
    "t_s": "round(t_s + coalesce(earlier_us, 0) / 1e6, 6)",
    "started_at": "started_at - to_microseconds(coalesce(earlier_us, 0))",
}


class Renumbering(NamedTuple):
    """The changes that late rows make to stored decisions and sessions."""

    decisions: pa.Table  # session_id, stored_seq and the new seq
    starts: pa.Table  # session_id, and by how much it now starts earlier: earlier_us

    @property
    def sessions(self) -> int:
        return len({*self.decisions["session_id"].unique(), *self.starts["session_id"].unique()})


def _changing_columns(file: Path, columns: Sequence[str]) -> list[str]:
    if file.stem == "sessions":
        return ["started_at"]
    if file.stem in ("decisions", "attempts"):
        return ["seq", "t_s"]
    return ["seq"] if {"session_id", "seq"} <= set(columns) else []


def _rewrite_file(db: Database, file: Path, target: Path) -> None:
    schema, rows = pq.read_schema(file), f"{parquet([file])} AS t"
    changing = _changing_columns(file, schema.names)
    if not (
        changing and catalog.first_row(db, f"FROM {rows} SEMI JOIN touched USING (session_id)")
    ):
        carry_file(file, target)
        return
    rows += " LEFT JOIN starts USING (session_id)"
    if "seq" in changing:
        rows += " LEFT JOIN moved ON moved.session_id = t.session_id AND moved.stored_seq = t.seq"
    values = ", ".join(f"{_NEW_VALUES[column]} AS {column}" for column in changing)
    write(db, f"SELECT t.* REPLACE ({values}) FROM {rows}", target)


def commit_among_stored(
    folder: WorkspaceFolder, staged: Path, batch: Batch, renumbering: Renumbering
) -> None:
    """Commit the staged files and `batch` in a new, renumbered generation. The caller holds the upkeep lock."""
    batch.write_into(staged)

    def rewrite(batches: Sequence[Path], generation: Path) -> None:
        for stored in batches:
            (generation / stored.name).mkdir()
            for file in tables_of(stored):
                _rewrite_file(db, file, generation / stored.name / file.name)

    def add_batch(generation: Path) -> None:
        for file in tables_of(staged):
            if file.stem not in TABLES:
                declare_own(generation, file)
        staged.rename(generation / counted_name(staged.name, staged))

    with catalog.in_memory() as db:
        db.register("moved", renumbering.decisions)
        db.register("starts", renumbering.starts)
        db.execute(
            "CREATE TABLE touched AS SELECT session_id FROM moved UNION SELECT session_id FROM starts"
        )
        next_generation(folder, rewrite, rewrite, keep_old=True, finish=add_batch)
