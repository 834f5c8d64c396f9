"""Reading many sessions on the actors, for a reader that takes each session by itself."""

from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from infra.actors.pool import actor_pool
from infra.progress import progress
from readers.interface import Cohort, Estimates, Findings, Reader
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.query.batch_index import stored_order

LEAST_SESSIONS, _CHUNK = 20_000, 5000  # sessions: worth starting Ray for, and in one call


@runtime_checkable
class SessionReader(Protocol):
    """What it finds of a session depends on no other, and it can be sent to an actor."""

    workspace: Workspace
    reads_sessions_apart: bool

    def read(self, cohort: Cohort) -> Findings: ...


def _read_if_shared(
    reader: SessionReader, newest: Path, place: int, part: Cohort
) -> tuple[int, Findings | None]:
    """A batch's name is random, so a node that has the `newest` has the workspace."""
    try:
        is_shared = newest.exists()
    except OSError:
        is_shared = False
    return place, reader.read(part) if is_shared else None


def _joined(parts: list[Findings], order: np.ndarray) -> Findings:
    def whole(pieces: list[Any]) -> Any:
        is_listed = isinstance(pieces[0], list)
        return [one for piece in pieces for one in piece] if is_listed else np.concatenate(pieces)

    figures = zip(*(vars(part.sessions).values() for part in parts), strict=True)
    back = order.argsort()
    joined: list[Any] = [None if one[0] is None else np.concatenate(one)[back] for one in figures]
    return Findings(
        Estimates(*joined),
        tables={
            table: {name: whole([part.tables[table][name] for part in parts]) for name in columns}
            for table, columns in parts[0].tables.items()
        },
    )


def read_in_parallel(reader: Reader, cohort: Cohort) -> Findings:
    """What `reader.read` gives. The driver reads any part whose actor cannot see the workspace."""
    ids = cohort.session_ids
    if len(ids) < LEAST_SESSIONS or not (
        isinstance(reader, SessionReader) and reader.reads_sessions_apart
    ):
        return reader.read(cohort)
    order = stored_order(reader.workspace, ids)
    parts = [
        Cohort.of(cohort.game, [ids[i] for i in order[start : start + _CHUNK]])
        for start in range(0, len(ids), _CHUNK)
    ]
    newest = max(WorkspaceFolder(reader.workspace.path).generation().glob("[0-9]*"))
    found: dict[int, Findings] = {}
    with actor_pool() as pool, progress("sessions read", len(ids)) as advance:
        shared = pool.share(reader)
        calls = ((shared, newest, place, part) for place, part in enumerate(parts))
        for place, findings in pool.map(_read_if_shared, calls):
            found[place] = findings or reader.read(parts[place])
            advance(len(parts[place].sessions))
    return _joined([found[place] for place in range(len(parts))], order)
