"""The files of a workspace.

workspace.json              the format version and the current generation
warehouse.duckdb            views only, for the stock client
generations/1/BATCH/        one Parquet file for each table of the batch
generations/1/_empty/       a zero-row file for each table, so that no glob is empty
staging/                    batches being written
rejects/                    rows that an import left out
"""

import contextlib
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from infra.files import replace_file

FORMAT = 1
EMPTY_BATCH = "_empty"


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self.staging = self.path / "staging"
        self.rejects = self.path / "rejects"
        self._marker = self.path / "workspace.json"

    def lock(self) -> contextlib.AbstractContextManager[Any]:
        """Held briefly by whoever commits a batch or replaces the catalog."""
        from filelock import FileLock

        return FileLock(self.path / ".lock")

    def upkeep_lock(self) -> contextlib.AbstractContextManager[Any]:
        """Held throughout an import, a compaction or a forgetting, which take turns."""
        from filelock import FileLock

        return FileLock(self.path / ".upkeep.lock")

    def exists(self) -> bool:
        return self._marker.exists() and (self.generation() / EMPTY_BATCH).is_dir()

    def claim(self) -> None:
        """Make a missing or empty folder a workspace, and check that it can be written."""
        self.path.mkdir(parents=True, exist_ok=True)
        if any(self.path.glob("[!.]*")):
            self.generation()
        tempfile.TemporaryFile(dir=self.path).close()
        with self.lock():
            if not self._marker.exists():
                marker = {"application": "playtell", "format": FORMAT, "generation": 1}
                replace_file(self._marker, json.dumps(marker).encode())

    def generation(self) -> Path:
        """Read afresh each time, since another process may have started a new generation."""
        try:
            marker = json.loads(self._marker.read_bytes())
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

    def _empty(self) -> PlaytellError:
        return PlaytellError(
            f"The workspace {self.path} is empty. "
            "Run `playtell study` first, or name another with --workspace."
        )

    def tables(self) -> list[str]:
        empty = self.generation() / EMPTY_BATCH
        return sorted(path.stem for path in empty.glob("[!.]*.parquet"))

    def snapshot(self) -> dict[str, list[str]]:
        """The files of each table, from one listing, so that all tables show the same batches."""
        files: dict[str, list[str]] = {}
        generation = self.generation()
        if not (generation / EMPTY_BATCH).is_dir():
            raise self._empty()
        for batch in sorted(entry.path for entry in os.scandir(generation) if entry.is_dir()):
            for entry in os.scandir(batch):
                if entry.name.endswith(".parquet") and not entry.name.startswith("."):
                    files.setdefault(entry.name.removesuffix(".parquet"), []).append(entry.path)
        return files
