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
    """A batch that an actor has encoded. Its files are in `folder` on a shared disk, or else in `content`."""

    sessions: list[Hashable]
    sizes: dict[str, int]  # in bytes, by table
    own_columns: dict[str, tuple[str, ...]]  # of the game's own tables
    folder: Path | None
    content: dict[str, bytes]

    def staged_in(self, parent: Path) -> "StagedBatch":
        """Write the files durably under `parent`. If they cannot be written, the batch is returned as it is."""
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
        """Tell whether this process sees all of the batch's files, whole."""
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
    """The folder of the workspace in which actors may stage a job's batches."""

    folder: Path  # new and randomly named, so a node that has it shares the workspace's disk
    is_open: bool  # whether actors may write in it

    def pack(self, batch: Batch) -> StagedBatch:
        """Prepare a batch on an actor. It holds `sessions` and the tables that belong to sessions."""
        own_columns = {
            table: tuple(pq.read_schema(pa.BufferReader(content)).names)
            for table, content in batch.files.items()
            if table not in TABLES
        }
        staged = StagedBatch(
            sessions=batch.keys["sessions"],
            sizes={table: len(content) for table, content in batch.files.items()},
            own_columns=own_columns,
            folder=None,
            content=batch.files,
        )
        return staged.staged_in(self.folder) if self.is_open else staged
