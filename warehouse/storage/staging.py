"""Batches of simulated sessions on their way from an actor to the writer that commits them."""

import shutil
import uuid
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from infra.files import sync_tree
from warehouse.schema import TABLES
from warehouse.storage.batches import Batch


class StagedBatch(NamedTuple):
    """A manifest. The files are in `folder`, or else in `content`."""

    sessions: list[Hashable]
    sizes: dict[str, int]  # in bytes, by table
    own_columns: dict[str, tuple[str, ...]]  # of the game's own tables
    folder: Path | None
    content: dict[str, bytes]

    def staged_in(self, parent: Path) -> "StagedBatch":
        """With its files written durably under `parent`, or as it is, if they cannot be."""
        folder = parent / uuid.uuid4().hex
        try:
            folder.mkdir()
            for table, content in self.content.items():
                (folder / f"{table}.parquet").write_bytes(content)
            sync_tree(folder)
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
            return self
        return self._replace(folder=folder, content={})

    def is_staged(self) -> bool:
        """Whether this process sees all of its files, whole."""
        try:
            return self.folder is not None and all(
                (self.folder / f"{table}.parquet").stat().st_size == size
                for table, size in self.sizes.items()
            )
        except OSError:
            return False

    def as_batch(self) -> Batch:
        files = (
            {path.stem: path.read_bytes() for path in self.folder.iterdir()}
            if self.folder
            else self.content
        )
        if {table: len(content) for table, content in files.items()} != self.sizes:
            raise FileNotFoundError(self.folder)
        return Batch(files, {"sessions": self.sessions})


class StagingArea(NamedTuple):
    """What an actor is told of the workspace."""

    folder: Path  # new and randomly named, so a node that has it shares the workspace's disk
    is_open: bool  # to actors

    def pack(self, batch: Batch) -> StagedBatch:
        """On an actor. The batch has `sessions` and the tables that it owns."""
        staged = StagedBatch(
            batch.keys["sessions"],
            {table: len(content) for table, content in batch.files.items()},
            {
                t: tuple(pq.read_schema(pa.BufferReader(c)).names)
                for t, c in batch.files.items()
                if t not in TABLES
            },
            None,
            batch.files,
        )
        return staged.staged_in(self.folder) if self.is_open else staged
