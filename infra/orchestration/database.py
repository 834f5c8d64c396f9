"""A private Prefect server's SQLite file. Making one takes ten seconds, so an empty one is cached."""

import contextlib
import sqlite3
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import platformdirs
from filelock import FileLock

from infra.errors import PlaytellError
from infra.files import replace_file
from infra.orchestration.access import STARTING_LOCK, make_private_file
from infra.orchestration.history import DATABASE
from infra.scratch import scratch_folder


def _keep(database: Path, cached: Path) -> None:
    with scratch_folder() as scratch, contextlib.closing(sqlite3.connect(database)) as source:
        source.execute("VACUUM INTO ?", [str(scratch / "copy")])
        cached.parent.mkdir(parents=True, exist_ok=True)
        replace_file(cached, (scratch / "copy").read_bytes(), durably=True)


@contextlib.contextmanager
def starting_database(home: Path) -> Iterator[None]:
    """Prepare the database while a server starts. A file whose creation was cut short is thrown away."""
    database, unfinished = home / DATABASE, home / "unfinished"
    cached = platformdirs.user_cache_path("playtell") / f"prefect-{metadata.version('prefect')}.db"
    with FileLock(home / STARTING_LOCK):
        if unfinished.exists() or not database.exists():
            unfinished.touch()
            for leftover in home.glob(f"{DATABASE}*"):
                leftover.unlink()
            with contextlib.suppress(OSError):
                replace_file(database, cached.read_bytes())
        for file in home.glob(f"{DATABASE}*"):
            make_private_file(file)
        yield
        if unfinished.exists() and database.exists() and not cached.exists():
            with contextlib.suppress(OSError, sqlite3.Error, PlaytellError):
                _keep(database, cached)
        unfinished.unlink(missing_ok=True)
