"""Saying which state a failed write, as on a full disk, has left the workspace in."""

import contextlib
from collections.abc import Callable, Iterator

from infra.errors import CannotWrite
from warehouse.folder import WorkspaceFolder
from warehouse.query import catalog

STALE_CATALOG = (
    "When it can be written, run `playtell doctor workspace` to update warehouse.duckdb."
)


@contextlib.contextmanager
def explained_by(folder: WorkspaceFolder, state: Callable[[], str]) -> Iterator[None]:
    """Explain a failed write. `state` is called after the failure, and says what was done and what to run next."""
    try:
        with catalog.explained():
            yield
    except CannotWrite as error:
        raise CannotWrite(error.place, error.cause, state()) from None
    except OSError as error:
        raise CannotWrite(
            error.filename or folder.path, error.strerror or str(error), state()
        ) from None


def explained_by_generation(
    folder: WorkspaceFolder, before: str, after: str
) -> contextlib.AbstractContextManager[None]:
    """Explain a failed write in work that takes effect with the next generation. The caller holds the upkeep lock."""
    old = folder.generation()
    return explained_by(folder, lambda: before if folder.generation() == old else after)
