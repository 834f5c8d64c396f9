"""A workspace: one folder of immutable batches, and the way to query them.

    workspace.json              the format version and the current generation
    warehouse.duckdb            views only, for the stock client
    generations/1/BATCH/        one Parquet file for each table of the batch
    generations/1/_empty/       a zero-row file for each table, so that no glob is empty
    staging/                    batches being written
"""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from infra.errors import PlaytellError
from infra.files import replace_file
from warehouse import catalog

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT = 1
EMPTY_BATCH = "_empty"
_MARKER = "workspace.json"
_LOCK = ".lock"


class Workspace:
    """An existing workspace.

    >>> Workspace("playtell-data").rows("SELECT trait, verdict FROM admission")  # doctest: +SKIP
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self._generation_folder()

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """The result of a query as dictionaries. Each `?` in it takes one of `parameters`."""
        with self._connect(sql) as db:
            result = db.execute(sql, parameters)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def arrow(self, sql: str, parameters: Sequence[Any] = ()) -> "pa.Table":
        """The result of a query as an Arrow table."""
        with self._connect(sql) as db:
            return db.execute(sql, parameters).to_arrow_table()

    # The rest is for playtell's own packages, and may change.

    @classmethod
    def _open_for_writing(cls, path: Path) -> "Workspace":
        """Open a workspace, making it first if the folder is missing or empty."""
        from warehouse.landing import prepare

        path = path.expanduser().resolve()
        try:
            path.mkdir(parents=True, exist_ok=True)
            names = {entry.name for entry in path.iterdir()}
            if _MARKER in names:
                cls(path)
            elif any(not name.startswith(".") for name in names):
                raise PlaytellError(_foreign(path))
            tempfile.TemporaryFile(dir=path).close()
            with _lock(path):
                if not (path / _MARKER).exists():
                    marker = {"application": "playtell", "format": FORMAT, "generation": 1}
                    replace_file(path / _MARKER, json.dumps(marker).encode())
                workspace = cls(path)
                prepare(workspace)
        except OSError as error:
            raise PlaytellError(
                f"Cannot write the workspace {path}: {error.strerror}. "
                "Choose another with --workspace."
            ) from None
        return workspace

    def _generation_folder(self) -> Path:
        """Read afresh each time, since another process may have started a new generation."""
        try:
            marker = json.loads((self.path / _MARKER).read_bytes())
            if marker["application"] != "playtell":
                raise PlaytellError(_foreign(self.path))
            if marker["format"] > FORMAT:
                raise PlaytellError(
                    f"The workspace {self.path} has format {marker['format']}, and this playtell "
                    f"reads up to {FORMAT}. Upgrade playtell."
                )
            return self.path / "generations" / str(int(marker["generation"]))
        except FileNotFoundError:
            if self.path.is_dir() and any(self.path.glob("[!.]*")):
                raise PlaytellError(_foreign(self.path)) from None
            raise PlaytellError(
                f"There is no workspace at {self.path} yet. "
                "Run `playtell study`, or name another with --workspace."
            ) from None
        except OSError as error:
            raise PlaytellError(f"Cannot read the workspace {self.path}: {error.strerror}.") from None
        except (ValueError, KeyError, TypeError):
            raise PlaytellError(f"{self.path / _MARKER} is damaged, or not playtell's.") from None

    def _lock(self) -> contextlib.AbstractContextManager[Any]:
        """Held briefly by whoever commits a batch or replaces the catalog."""
        return _lock(self.path)

    def _snapshot(self) -> dict[str, list[str]]:
        """The files of each table, from one listing, so that all tables show the same batches."""
        files: dict[str, list[str]] = {}
        generation = self._generation_folder()
        if not (generation / EMPTY_BATCH).is_dir():
            raise PlaytellError(f"The workspace {self.path} is empty. Run `playtell study`.")
        for batch in sorted(os.listdir(generation)):  # noqa: PTH208 (many entries)
            folder = f"{generation}{os.sep}{batch}"
            with contextlib.suppress(NotADirectoryError):
                for name in os.listdir(folder):  # noqa: PTH208
                    if name.endswith(".parquet") and not name.startswith("."):
                        table = name.removesuffix(".parquet")
                        files.setdefault(table, []).append(f"{folder}{os.sep}{name}")
        return files

    @contextlib.contextmanager
    def _connect(self, sql: str) -> Iterator[duckdb.DuckDBPyConnection]:
        """A private in-memory database with the views that `sql` needs. It locks nothing."""
        with catalog.in_memory() as db:
            files = self._snapshot()
            sources = {table: list(map(catalog.literal_path, files[table])) for table in files}
            try:
                catalog.define(db, sources, only_for=sql)
                yield db
            except duckdb.Error as error:
                raise PlaytellError(_explain(error)) from None

    def _refresh_catalog(self) -> None:
        """Bring `warehouse.duckdb` up to date. Call with the lock held."""
        generation = self._generation_folder()
        tables = sorted(path.stem for path in (generation / EMPTY_BATCH).glob("[!.]*.parquet"))
        catalog.publish(self.path, generation, tables)


def _lock(folder: Path) -> contextlib.AbstractContextManager[Any]:
    from filelock import FileLock

    return FileLock(folder / _LOCK)


def _foreign(path: Path) -> str:
    return (
        f"{path} holds other files and is not a playtell workspace. "
        "Name a new or empty folder with --workspace."
    )


def _explain(error: duckdb.Error) -> str:
    """DuckDB's message without its echo of the query."""
    lines = str(error).split("\n\nLINE ")[0].strip().splitlines()
    return "\n".join(lines[:2])
