"""Reading many sessions on the actors, for a reader that takes each session by itself."""

from dataclasses import fields
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from infra.actors.pool import actor_pool
from infra.progress import progress
from readers.interface import Cohort, Estimates, Findings, Reader
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.query.batch_index import stored_order

LEAST_SESSIONS = 20_000  # fewer are not worth starting Ray for
_CHUNK = 5000  # sessions in one call to an actor


@runtime_checkable
class SessionReader(Protocol):
    """What it finds of a session depends on no other, and it can be sent to an actor."""

    workspace: Workspace
    reads_sessions_apart: bool

    def read(self, cohort: Cohort) -> Findings: ...


def _read_if_shared(
    reader: SessionReader, newest: Path, place: int, part: Cohort
) -> tuple[int, Findings | None]:
    """The part's place, and its findings if this node can see the workspace.

    A batch's name is random, so a node that has the `newest` batch has the workspace.
    """
    try:
        is_shared = newest.exists()
    except OSError:
        is_shared = False
    return place, reader.read(part) if is_shared else None


def _joined(parts: list[Findings], order: np.ndarray) -> Findings:
    """The parts' findings as one. The parts hold the cohort's sessions in that `order`, which is undone."""
    original_order = order.argsort()

    def of_sessions(field: str) -> Any:
        pieces = [getattr(part.sessions, field) for part in parts]
        return None if pieces[0] is None else np.concatenate(pieces)[original_order]

    def column(table: str, name: str) -> Any:
        pieces = [part.tables[table][name] for part in parts]
        if isinstance(pieces[0], list):
            return [value for piece in pieces for value in piece]
        return np.concatenate(pieces)

    return Findings(
        Estimates(**{field.name: of_sessions(field.name) for field in fields(Estimates)}),
        tables={
            table: {name: column(table, name) for name in columns}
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
