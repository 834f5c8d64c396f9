"""Committing batches: each is written aside, then made visible by one rename under a lock."""

import os
import shutil
import time
import uuid
from collections.abc import Hashable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from infra.errors import PlaytellError
from infra.files import replace_file
from warehouse.batches import Batch, Tables, from_parquet, keys_in, schema_of, to_parquet
from warehouse.folder import EMPTY_BATCH, Folder
from warehouse.publishing import publish
from warehouse.schema import TABLES
from warehouse.workspace import Workspace

_ABANDONED_AFTER_S = 3600


def _declare(generation: Path, table: str, empty: pa.Table) -> None:
    replace_file(generation / EMPTY_BATCH / f"{table}.parquet", to_parquet(empty))


def _prepare(folder: Folder) -> None:
    """Add what a new, moved or older workspace lacks. Call with the lock held."""
    generation, staging = folder.generation(), folder.staging
    (generation / EMPTY_BATCH).mkdir(parents=True, exist_ok=True)
    staging.mkdir(exist_ok=True)
    for table in TABLES:
        if not (generation / EMPTY_BATCH / f"{table}.parquet").exists():
            _declare(generation, table, schema_of(table).empty_table())
    for entry in os.scandir(staging):
        # A batch is named after the time it was begun.
        begun = entry.name.partition("-")[0]
        if begun.isdigit() and int(begun) / 1e9 < time.time() - _ABANDONED_AFTER_S:
            shutil.rmtree(entry.path, ignore_errors=True)
    publish(folder)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Writer:
    """Lands batches in a workspace. Any number of writers may work at once."""

    def __init__(self, path: Path) -> None:
        """Open the workspace at `path`, making it first if the folder is missing or empty."""
        self._folder = Folder(path)
        try:
            self._folder.claim()
            with self._folder.lock():
                _prepare(self._folder)
        except OSError as error:
            raise PlaytellError(
                f"Cannot write the workspace {self._folder.path}: {error.strerror}. "
                "Choose another with --workspace."
            ) from None
        self.workspace = Workspace(path)
        self._keys: dict[str, set[Hashable]] = {}
        self._seen: dict[str, set[str]] = {}  # the batches whose keys are in `_keys`
        self._generation = self._folder.generation()

    def landed(self, table: str) -> set[Hashable]:
        """The keys of a table whose rows land once, as of now."""
        generation = self._folder.generation()
        if generation != self._generation:
            self._keys, self._seen, self._generation = {}, {}, generation
        keys, seen = self._keys.setdefault(table, set()), self._seen.setdefault(table, set())
        for batch in {entry.name for entry in os.scandir(generation)} - seen:
            path = generation / batch / f"{table}.parquet"
            if path.exists():
                try:
                    with pq.ParquetFile(path) as file:
                        keys.update(keys_in(file.read(TABLES[table].key), TABLES[table].key))
                except (pa.ArrowException, OSError) as error:
                    raise PlaytellError(f"The file {path} is damaged: {error}") from None
            seen.add(batch)
        return keys

    def land_tables(self, **tables: pa.Table) -> None:
        self.land(Batch.encode(tables))

    def land(self, batch: Batch) -> None:
        """Commit the batch, less any keyed rows that have landed already."""
        try:
            while (batch := self._new_part(batch)).files and not self._commit(batch):
                pass  # another writer landed some of it meanwhile
        except OSError as error:
            raise PlaytellError(
                f"Cannot write to the workspace {self.workspace.path}: {error.strerror}. "
                "What has landed is kept, and the same command will go on from there."
            ) from None

    def _new_part(self, batch: Batch) -> Batch:
        for table, keys in batch.keys.items():
            if repeated := self.landed(table).intersection(keys):
                batch = batch.without(table, repeated)
        return batch

    def _commit(self, batch: Batch) -> bool:
        name = f"{time.time_ns()}-{uuid.uuid4().hex[:8]}"
        staged = self._folder.staging / name
        try:
            staged.mkdir()
            for table, content in batch.files.items():
                (staged / f"{table}.parquet").write_bytes(content)
                _sync(staged / f"{table}.parquet")
            _sync(staged)
            with self._folder.lock():
                if any(not self.landed(t).isdisjoint(keys) for t, keys in batch.keys.items()):
                    return False
                generation = self._folder.generation()
                self._declare_own_tables(generation, batch)
                staged.rename(generation / name)
            _sync(generation)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
        for table, keys in batch.keys.items():
            self._keys[table].update(keys)
            self._seen[table].add(name)
        return True

    def _declare_own_tables(self, generation: Path, batch: Batch) -> None:
        own: Tables = {
            table: from_parquet(content).slice(0, 0)
            for table, content in batch.files.items()
            if table not in TABLES and not (generation / EMPTY_BATCH / f"{table}.parquet").exists()
        }
        for table, empty in own.items():
            _declare(generation, table, empty)
        if own:
            publish(self._folder)
