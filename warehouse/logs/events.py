"""Moving the event log's entries into the warehouse."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from warehouse.events.forms import ATTEMPTS, DECISIONS, RECOMMENDATIONS, Stream
from warehouse.events.log import EventLog, LogEntry
from warehouse.folder import WorkspaceFolder
from warehouse.logs.mapped import import_checked
from warehouse.query.workspace import Workspace
from warehouse.storage.batches import Tables, rows_of, table_of
from warehouse.storage.landing import Writer

_ENTRIES_AT_ONCE = 30_000
_COMMON = ("session", "regime", "time")
_ROLES = ("state", "result", "attr")

Row = dict[str, Any]


def moved_through(workspace: Workspace, game: str) -> dict[Stream, int]:
    """For each of a game's streams, the last position that the warehouse holds."""
    sql = "SELECT stream, max(through) AS through FROM event_batches WHERE game = ? GROUP BY stream"
    return {row["stream"]: row["through"] for row in workspace.rows(sql, [game])}


def service_lock(folder: WorkspaceFolder) -> FileLock:
    """It is held by the service, which needs the log's entries until it has loaded them from the warehouse."""
    return FileLock(folder.path / ".service.lock", blocking=False)


def _own(names: Sequence[str]) -> dict[str, str]:
    """Map options of `import` to columns whose names no event's own state can have."""
    return {name: f"event_{name}" for name in names}


def _known(fields: Row, role: str) -> Row:
    """A name that has had no value yet is left out, since it has no type."""
    cells = fields.get(role, {}).items()
    if role == "attr":
        return {name: values for name, values in cells if any(one is not None for one in values)}
    return {name: cell for name, cell in cells if cell is not None}


def _wide_rows(entry: LogEntry) -> list[Row]:
    fields = entry.fields
    return [{"event_offered": json.dumps(fields["offered"]), "event_chosen": fields["chosen"]}]


def _long_rows(entry: LogEntry) -> list[Row]:
    fields, attributes = entry.fields, _known(entry.fields, "attr")
    return [
        {
            "event_decision": entry.position,
            "event_option": option,
            "event_picked": option == fields["chosen"],
        }
        | {name: values[slot] for name, values in attributes.items()}
        for slot, option in enumerate(fields["offered"])
    ]


def _decision_rows(entries: Sequence[LogEntry]) -> tuple[list[list[Row]], Row]:
    """A row for each decision, or for each option if any has attributes."""
    mapping: Row = {
        role: sorted({name for one in entries for name in _known(one.fields, role)})
        for role in _ROLES
    }
    rows_of_choice, shape = _wide_rows, ["offered", "chosen"]
    if mapping["attr"]:
        rows_of_choice, shape = _long_rows, ["decision", "option", "picked"]
    rows = []
    for entry in entries:
        context = _known(entry.fields, "state") | _known(entry.fields, "result")
        context["event_kind"] = entry.fields.get("kind")
        rows.append([context | row for row in rows_of_choice(entry)])
    return rows, mapping | _own(["kind", *shape])


def _as_log(stream: Stream, entries: Sequence[LogEntry]) -> tuple[pa.Table, Row]:
    """The entries as a log, with its mapping. They are sorted, or the importer might take them to be newest first."""
    entries = sorted(entries, key=lambda entry: entry.fields["time"])
    if stream == DECISIONS:
        own_rows, mapping = _decision_rows(entries)
    else:
        names = (
            ["level", "won", "attempts", "topic"]
            if stream == ATTEMPTS
            else ["difficulty", "measure", "outcome"]
        )
        mapping = _own(names)
        own_rows = [
            [{column: one.fields.get(name) for name, column in mapping.items()}] for one in entries
        ]
    common = _own(_COMMON)
    rows = [
        {
            "event_player": player,
            **{column: fields.get(name) for name, column in common.items()},
            **row,
        }
        for (_, player, fields), own in zip(entries, own_rows, strict=True)
        for row in own
    ]
    columns = dict.fromkeys(name for row in rows for name in row)
    table = pa.table({name: [row.get(name) for row in rows] for name in columns})
    return table, mapping | common | {"player": "event_player", "order": "rows", "decimal": "."}


def _commit(path: Path, game: str, stream: Stream, entries: Sequence[LogEntry]) -> None:
    mark: Tables = {
        "event_batches": table_of(
            "event_batches", game=game, stream=stream, through=[entries[-1].position]
        )
    }
    if stream != RECOMMENDATIONS:
        import_checked(path, game, *_as_log(stream, entries), mark)
        return
    rows = (
        {
            "game": game,
            "player_id": player,
            "given_at": datetime.fromtimestamp(fields.pop("time"), UTC),
            **fields,
        }
        for _, player, fields in entries
    )
    Writer(path).land_tables(recommendations=rows_of("recommendations", rows), **mark)


def _batches(
    log: EventLog, game: str, stream: Stream, after: int, until: int
) -> Iterator[list[LogEntry]]:
    while after < until and (entries := log.of_stream(game, stream, after, _ENTRIES_AT_ONCE)):
        after = entries[-1].position
        yield entries


def move_events(path: Path) -> None:
    """Import all that the service had acknowledged when this was called. It is quick if there is nothing."""
    folder = WorkspaceFolder(path)
    with contextlib.closing(EventLog(folder)) as log:
        if not log.unmoved():
            return
        with FileLock(folder.path / ".events.lock"):
            for game, stream, last in log.unmoved():
                moved = last  # or further, if the last batch takes in entries that came meanwhile
                after = moved_through(Workspace(path), game).get(stream, 0)
                for entries in _batches(log, game, stream, after, last):
                    _commit(path, game, stream, entries)
                    moved = max(moved, entries[-1].position)
                log.mark_moved(game, stream, moved)
                # A running service holds the lock, and prunes the log itself.
                with contextlib.suppress(Timeout), service_lock(folder):
                    log.prune(game, stream, moved)
