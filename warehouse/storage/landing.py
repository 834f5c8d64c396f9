"""Committing batches. Each is written in the staging folder, and then made visible by one rename under a lock."""

import contextlib
import functools
import os
import shutil
import threading
from collections.abc import Hashable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from infra.disks import is_out_of_space
from infra.errors import CannotWrite, PlaytellError
from infra.files import sync, sync_tree
from warehouse.folder import WorkspaceFolder, counted_name, new_batch_name
from warehouse.query.workspace import Workspace
from warehouse.schema import TABLES
from warehouse.schema.links import LIVE_GAME
from warehouse.storage.batches import Batch, from_parquet, keys_in
from warehouse.storage.catalog_file import publish
from warehouse.storage.declarations import declare_missing, declare_own
from warehouse.storage.migration import migrate
from warehouse.storage.staging import StagedBatch, StagingArea
from warehouse.storage.tombstones import without_forgotten

_ABANDONED_AFTER_S = (
    3600  # a staged batch that is untouched for this long was left by a killed writer
)
_DISK_THREADS = 8  # batches that are written at once, so that their waits for the disk overlap


def _prepare(folder: WorkspaceFolder) -> None:
    """Add what a new, moved or older workspace lacks. The caller holds the lock."""
    folder.staging.mkdir(exist_ok=True)
    folder.clear_staging(_ABANDONED_AFTER_S)
    declare_missing(folder.generation())
    migrate(folder)
    folder.remove_retired()
    publish(folder)


class Writer:
    """Commits batches to a workspace. Any number of writers may work at once."""

    def __init__(self, path: Path) -> None:
        """Open the workspace at `path`, making it first if the folder is missing or empty."""
        self._folder = WorkspaceFolder(path)
        try:
            self._folder.claim()
            with self._folder.lock():
                _prepare(self._folder)
        except OSError as error:
            advice = "Choose another with --workspace."
            if self._folder.path.exists() and is_out_of_space(error):
                advice = "Nothing was changed. Free some space, and run the same command."
            raise CannotWrite(self._folder.path, error.strerror, advice) from None
        self.workspace = Workspace(path)
        self._keys: dict[str, set[Hashable]] = {}
        self._seen: dict[str, set[str]] = {}  # the batches whose keys are in `_keys`
        self._generation = self._folder.generation()
        self._reading = threading.RLock()
        self._declared: set[tuple[str, tuple[str, ...]]] = set()  # own tables, with their columns

    def committed_keys(self, table: str, apart_from: Set[str] = frozenset()) -> set[Hashable]:
        """Give the keys that a keyed table holds now. Those of the batches in `apart_from` may be left out."""
        with self._reading:
            return self._folder.steadily(lambda: self._committed_keys(table, apart_from))

    def _committed_keys(self, table: str, apart_from: Set[str]) -> set[Hashable]:
        generation = self._folder.generation()
        if generation != self._generation:
            self._keys, self._seen, self._declared, self._generation = {}, {}, set(), generation
        keys, seen = self._keys.setdefault(table, set()), self._seen.setdefault(table, set())
        for batch in set(os.listdir(generation)) - seen - apart_from:  # noqa: PTH208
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
        """Commit some Arrow tables as one batch."""
        self.commit(Batch.encode(tables))

    def commit(self, batch: Batch) -> None:
        """Commit a batch, leaving out any keyed rows that have been committed already."""
        while True:
            batch = self._new_part(batch)
            if not batch.files:
                return
            with self.staged() as folder:
                try:
                    if self.commit_folder(folder, batch):
                        return  # otherwise another writer committed some of it meanwhile
                except FileNotFoundError:  # `forget` clears what is staged
                    if folder.exists():
                        raise

    def _without_forgotten(self, batch: Batch) -> Batch:
        """Remove from a batch the rows of anyone who has been forgotten."""
        runs = batch.keys.get("run_finishes", [])
        if (
            runs
            and "run_starts" not in batch.files
            and not self.committed_keys("run_starts").issuperset(runs)
        ):
            raise PlaytellError(
                "What this read was forgotten or replaced while it ran, so its results were not kept. Run it again."
            )

        @functools.cache
        def game_of_run(run_id: str | None) -> str:
            if "run_starts" in batch.files:
                return from_parquet(batch.files["run_starts"])["game"][0].as_py()
            found = self.workspace.rows("FROM run_starts WHERE run_id = ?", [run_id])
            return found[0]["game"] if found else LIVE_GAME

        tombstones = self.committed_keys("tombstones")
        return without_forgotten(batch, tombstones, game_of_run) if tombstones else batch

    def _new_part(self, batch: Batch) -> Batch:
        batch = self._without_forgotten(batch)
        for table, keys in batch.keys.items():
            if repeated := self.committed_keys(table).intersection(keys):
                batch = batch.without(table, repeated)
        return batch

    @contextlib.contextmanager
    def staged(self) -> Iterator[Path]:
        """Make a folder to write a batch's files in. It is removed at the end, unless it has been committed."""
        folder = self._folder.staging / new_batch_name()
        try:
            folder.mkdir()
            yield folder
        except OSError as error:
            raise CannotWrite(
                self.workspace.path,
                error.strerror,
                "What has committed is kept, and the same command will go on from there.",
            ) from None
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def commit_folder(self, staged: Path, batch: Batch) -> bool:
        """Commit the files in a staged folder along with `batch`.

        Returns False, and commits nothing, if `batch` has a key that is stored already or a row of a forgotten
        player.
        """
        batch.write_into(staged)
        sync_tree(staged)
        with self._folder.lock():
            if any(not self.committed_keys(t).isdisjoint(keys) for t, keys in batch.keys.items()):
                return False
            if self._without_forgotten(batch) is not batch:
                return False
            generation = self._folder.generation()
            self._declare_own_tables(
                generation, [p for p in staged.iterdir() if p.stem not in TABLES]
            )
            name = counted_name(staged.name, staged)
            staged.rename(generation / name)
            sync(generation)
            with self._reading:
                for table, keys in batch.keys.items():
                    self._keys[table].update(keys)
                    self._seen[table].add(name)
        return True

    def _declare_own_tables(self, generation: Path, own_files: Sequence[Path]) -> None:
        has_changed = [declare_own(generation, path) for path in own_files]
        if any(has_changed):
            publish(self._folder)

    def commit_staged(
        self, staging_area: StagingArea, staged_batches: Sequence[StagedBatch], sent: set[str]
    ) -> list[bool]:
        """Commit batches from actors in one turn at the lock, and say for each whether it was committed.

        A batch whose files are gone gives False, and must be made again. No session may be in two batches of
        one job. So the keys of the job's own batches, whose names are added to `sent`, are never read or held.
        """
        if any(staged.content for staged in staged_batches):
            with ThreadPoolExecutor(_DISK_THREADS) as threads:
                staged_batches = list(
                    threads.map(
                        lambda p: p.staged_in(staging_area.folder) if p.content else p,
                        staged_batches,
                    )
                )
        with self._folder.lock():
            committed = self.committed_keys("sessions", sent)
            generation = self._folder.generation()
            done = [
                committed.isdisjoint(staged.sessions)
                and self._commit_by_rename(generation, staged, sent)
                for staged in staged_batches
            ]
            sync(generation)
        return [
            is_done or self._commit_by_rows(one)
            for is_done, one in zip(done, staged_batches, strict=True)
        ]

    def _commit_by_rename(self, generation: Path, staged: StagedBatch, sent: set[str]) -> bool:
        """Move a staged batch into the generation, if its files are whole. The caller holds the lock."""
        if not (staged.folder and staged.is_staged()):
            return False
        new = staged.own_columns.items() - self._declared
        self._declare_own_tables(
            generation, [staged.folder / f"{table}.parquet" for table, _ in new]
        )
        self._declared |= new
        try:
            name = counted_name(new_batch_name(), staged.folder)
            staged.folder.rename(generation / name)
        except PermissionError:  # its actor ran as another user
            return False
        sent.add(name)
        return True

    def _commit_by_rows(self, staged: StagedBatch) -> bool:
        """Commit a staged batch the slow way, by reading it and leaving out the sessions that are stored."""
        try:
            batch = staged.as_batch()
        except OSError:
            return False
        self.commit(batch)
        if staged.folder:
            shutil.rmtree(staged.folder, ignore_errors=True)
        return True
