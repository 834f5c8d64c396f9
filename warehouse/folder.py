"""The layout of a workspace's folder, and the locks that guard it.

    workspace.json              the format version, the current generation and the oldest one to keep
    warehouse.duckdb            views only, for the stock DuckDB client
    generations/1/BATCH-of-N/   one Parquet file for each of the batch's N tables
    generations/1/_empty/       a zero-row file for each table, so that no glob is empty
    staging/                    batches that are being written
    rejects/                    bad rows that an import left out
    events.sqlite               what the service has acknowledged, until it is moved into a batch
    .prefect/                   the history of the private Prefect server

Committed files never change. Compacting or forgetting writes a whole new generation, and then switches to it.
"""

import contextlib
import glob
import json
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, TypeVar

from infra.digests import digest
from infra.disks import refuse_address, refuse_bucket_mount
from infra.errors import PlaytellError
from infra.files import file_stamp, replace_file
from infra.scratch import clear_abandoned
from warehouse.schema import owner_of

T = TypeVar("T")

FORMAT = 1  # a workspace with a higher one is refused
_REVISION = 1  # a workspace with a lower one is brought up to date by `storage.migration`
EMPTY_BATCH = "_empty"
RETIRED_FOR_S = (
    3600  # an old generation is kept for this long, so that queries under way can finish
)
_FILE_COUNT = re.compile(r"-of-(\d+)$")


def _file_names(batch: str | Path) -> list[str]:
    names = os.listdir(batch)  # noqa: PTH208
    return [name for name in names if name.endswith(".parquet") and not name.startswith(".")]


def new_batch_name() -> str:
    """Make a unique name for a batch. Names sort by the time at which they were made."""
    return f"{time.time_ns()}-{uuid.uuid4().hex[:8]}"


def uncounted_name(name: str) -> str:
    return _FILE_COUNT.sub("", name)


def counted_name(name: str, batch: Path, lost: int = 0) -> str:
    """Add the number of a batch's files to its name, so that a part of it cannot pass for the whole."""
    return f"{uncounted_name(name)}-of-{len(_file_names(batch)) + lost}"


def files_lost(batch: str | Path) -> int:
    """Count the files that a batch lacks, going by its name."""
    counted = _FILE_COUNT.search(str(batch))
    return max(int(counted[1]) - len(_file_names(batch)), 0) if counted else 0


def check_whole(batch: str | Path) -> None:
    if lost := files_lost(batch):
        raise PlaytellError(
            f"The batch {batch} is incomplete: it lacks {lost} of its files. Restore them, or "
            "move that folder out of the workspace and run again what made it."
        )


def _files_in(batch: str) -> dict[str, str]:
    check_whole(batch)
    names = _file_names(batch)
    return {name.removesuffix(".parquet"): f"{glob.escape(batch)}/{name}" for name in names}


class WorkspaceFolder:
    """The paths, marker file and locks of one workspace."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        refuse_address(path)
        self.path = Path(path).expanduser().resolve()
        self.staging = self.path / "staging"
        self.rejects = self.path / "rejects"
        self.event_log = self.path / "events.sqlite"
        self.prefect_home = self.path / ".prefect"
        self.draft = self.path / "generations" / "next"
        self._marker = self.path / "workspace.json"
        self._listed: dict[str, dict[str, str]] = {}  # a batch never changes once it is committed

    def lock(self) -> contextlib.AbstractContextManager[Any]:
        """The lock that is held briefly by whoever commits a batch or replaces the catalog."""
        from filelock import FileLock

        return FileLock(self.path / ".lock")

    def upkeep_lock(self) -> contextlib.AbstractContextManager[Any]:
        """The lock that is held throughout an import, a compaction or an erasure, so that they take turns."""
        from filelock import FileLock

        return FileLock(self.path / ".upkeep.lock")

    def exists(self) -> bool:
        return self._marker.exists() and (self.generation() / EMPTY_BATCH).is_dir()

    def stamp(self) -> object:
        """Give a value that changes with each generation, and when the workspace is deleted and made again."""
        return file_stamp(self._marker)

    def last_change(self) -> object:
        """Give a value that changes with every commit. It is quick enough to ask for on each request."""
        return (
            (self.generation().absolute(), file_stamp(self.generation())) if self.exists() else None
        )

    def claim(self) -> None:
        """Make a missing or empty folder a workspace, and check that it can be written."""
        refuse_bucket_mount(self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        if any(self.path.glob("[!.]*")):
            self.generation()
        tempfile.TemporaryFile(dir=self.path).close()
        with self.lock():
            if not self._marker.exists():
                self._write_marker(generation=1, oldest=1, revision=_REVISION)

    def _read_marker(self) -> dict[str, Any]:
        return json.loads(self._marker.read_bytes())

    def _write_marker(self, **changes: int) -> None:
        stored = self._read_marker() if self._marker.exists() else {}
        marker = {"application": "playtell", "format": FORMAT} | stored | changes
        replace_file(self._marker, json.dumps(marker).encode(), durably=True)

    def is_migrated(self) -> bool:
        return self._read_marker().get("revision", 0) >= _REVISION

    def mark_migrated(self) -> None:
        """Record that the workspace is up to date. The caller holds the lock."""
        self._write_marker(revision=_REVISION)

    def _oldest(self) -> int:
        return self._read_marker().get("oldest", 1)

    def switch(self, generation: Path, keep_old: bool) -> None:
        """Make another generation the current one. The caller holds the lock."""
        os.utime(self.generation())  # when it was retired
        number = int(generation.name)
        self._write_marker(generation=number, oldest=self._oldest() if keep_old else number)

    def remove_retired(self) -> None:
        """Delete the old generations that need no longer be kept. The caller holds the lock.

        Each is renamed first, so that an open client fails instead of seeing only a part of it.
        """
        current = self.generation()
        for path in list(current.parent.iterdir()):
            if path.name.isdigit() and int(path.name) < int(current.name):
                if (
                    int(path.name) >= self._oldest()
                    and path.stat().st_mtime > time.time() - RETIRED_FOR_S
                ):
                    continue
                path = path.rename(path.with_name(f"retired-{path.name}"))
            if path.name.startswith("retired-"):
                shutil.rmtree(path)

    def clear_staging(self, older_than_s: float) -> None:
        """Remove the staged batches that killed writers left."""
        for batch in self.staging.glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError):
                touched = max(path.stat().st_mtime for path in [batch, *batch.iterdir()])
                if touched < time.time() - older_than_s:
                    shutil.rmtree(batch, ignore_errors=True)

    def note_scratch(self, parent: Path) -> None:
        """Remember a TMPDIR that holds a copy of a log, in case the import is killed."""
        with contextlib.suppress(OSError):
            (self.staging / f"scratch-{digest(str(parent))}").write_text(str(parent), "utf-8")

    def clear_leftovers(self) -> None:
        """Remove all staged batches and all abandoned scratch folders. The caller holds the upkeep lock.

        A writer that is still alive finds its batch gone, and writes it again.
        """
        with self.lock():
            for batch in self.staging.glob("[0-9]*"):
                with contextlib.suppress(FileNotFoundError):
                    batch.rename(batch.with_name(f"gone-{batch.name}"))
        for batch in self.staging.glob("gone-*"):
            shutil.rmtree(batch, ignore_errors=True)
        clear_abandoned()
        for note in self.staging.glob("scratch-*"):
            clear_abandoned(Path(note.read_text("utf-8")))

    def generation(self) -> Path:
        """Find the current generation's folder.

        It is read each time, since another process may have started a new one.
        """
        try:
            marker = self._read_marker()
            if marker["application"] != "playtell":
                raise KeyError("application")
            if marker["format"] > FORMAT:
                raise PlaytellError(
                    f"The workspace {self.path} has format {marker['format']}, and this playtell "
                    f"reads up to {FORMAT}. Upgrade playtell."
                )
            return self.path / "generations" / str(int(marker["generation"]))
        except FileNotFoundError:
            if any(self.path.glob("[!.]*")):
                raise PlaytellError(
                    f"{self.path} holds other files and is not a playtell workspace. "
                    "Name another folder with --workspace."
                ) from None
            raise self._empty() from None
        except OSError as error:
            raise PlaytellError(
                f"Cannot read the workspace {self.path}: {error.strerror}."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise PlaytellError(
                f"{self._marker} is damaged, or {self.path} is not a playtell workspace."
            ) from None

    def steadily(self, read: Callable[[], T]) -> T:
        """Call `read`, and call it again if `forget` deleted the generation while it was reading."""
        while True:
            generation = self.generation()
            try:
                result = read()
                if generation.exists() or self.generation() == generation:
                    return result
            except (OSError, PlaytellError):
                if self.generation() == generation:
                    raise

    def _empty(self) -> PlaytellError:
        return PlaytellError(
            f"The workspace {self.path} is empty. "
            "Import logs or run `playtell study` first, or name another workspace."
        )

    def tables(self) -> list[str]:
        empty = self.generation() / EMPTY_BATCH
        return sorted(path.stem for path in empty.glob("[!.]*.parquet"))

    def batches(self) -> dict[str, dict[str, str]]:
        """List each batch's file for each table, keyed by the batch's folder. Paths are escaped for DuckDB."""
        generation = self.generation()
        if not (generation / EMPTY_BATCH).is_dir():
            raise self._empty()
        known, listed = self._listed, {}
        for batch in sorted(entry.path for entry in os.scandir(generation) if entry.is_dir()):
            can_change = batch.endswith(EMPTY_BATCH)  # it gains a file with each new table
            listed[batch] = known[batch] if batch in known and not can_change else _files_in(batch)
        self._listed = listed
        return listed

    def patterns(self, passing_over: Container[str] = ()) -> dict[str, list[str]]:
        """List each table's files, leaving out the session records of the batches in `passing_over`.

        All tables come from one listing of the folder, so a query sees a batch in all of them or in none.
        """
        files: dict[str, list[str]] = {}
        for batch, own in self.batches().items():
            for table, path in own.items():
                if batch not in passing_over or owner_of(table) != "sessions":
                    files.setdefault(table, []).append(path)
        return files
