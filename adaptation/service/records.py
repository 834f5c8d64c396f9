"""A player's record: the events that are stored and those that have come since, in the order that `import` gives."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from adaptation.forecasting import RecentAttempt
from adaptation.outcomes import SessionOutcome
from warehouse import Workspace
from warehouse.events.forms import ATTEMPTS, DECISIONS, Stream
from warehouse.events.log import LogEntry
from warehouse.games.description import DEFAULT_KIND, IMPORTED
from warehouse.logs.events import moved_through
from warehouse.query.decisions import Decision, load_decisions
from warehouse.storage.runs import stored_game

Item = TypeVar("Item")
Fields = dict[str, Any]

UNDATED = -math.inf  # the time of a stored row that has none, which puts it first
_SESSIONS = """SELECT session_id, epoch(started_at) AS started FROM sessions JOIN imported_sessions USING (session_id)
               SEMI JOIN _choice_sessions USING (session_id)
               WHERE game = ? AND player_id = ? ORDER BY started_at NULLS FIRST, position"""
_ATTEMPTS = """SELECT session_id, epoch(started_at) + t_s AS time, attempts.level, attempts, wins AS won, topic
               FROM attempts JOIN sessions USING (session_id, game) JOIN imported_sessions USING (session_id)
               WHERE game = ? AND player_id = ? ORDER BY started_at NULLS FIRST, position, seq"""


class Dated(NamedTuple, Generic[Item]):
    session_id: str
    time: float
    item: Item


def session_id_of(game: str, player: str, fields: Fields, stream: Stream) -> str:
    """The id that `import` gives to the session, as its macro `name_digest` computes it."""
    parts = [game, player, fields.get("session"), fields.get("regime")]
    if stream == ATTEMPTS:
        parts.append(ATTEMPTS)
    spelled = json.dumps(parts, ensure_ascii=False, separators=(",", ":"))
    return hashlib.sha256(spelled.encode()).hexdigest()[:20]


def dated(
    game: str, stream: Stream, entries: Iterable[LogEntry], convert: Callable[[Fields], Item]
) -> list[Dated[Item]]:
    return [
        Dated(session_id_of(game, player, fields, stream), fields["time"], convert(fields))
        for _, player, fields in entries
    ]


def by_session(record: Iterable[Dated[Item]]) -> dict[str, list[Item]]:
    """Each session's items in order of time, with the sessions in order of their first. Ties keep their order."""
    sessions: dict[str, list[Item]] = {}
    for one in sorted(record, key=lambda one: one.time):
        sessions.setdefault(one.session_id, []).append(one.item)
    return sessions


def as_attempt(fields: Fields) -> RecentAttempt:
    return RecentAttempt(
        fields["level"], fields["attempts"], fields["won"], fields.get("topic"), False
    )


def in_one_row(
    sessions: dict[str, list[RecentAttempt]], continued: str | None
) -> list[RecentAttempt]:
    """Mark the first attempt of each session, except that of the stored one which is `continued`."""
    attempts = []
    for session_id, (first, *rest) in sessions.items():
        attempts += [first._replace(starts_session=session_id != continued), *rest]
    return attempts


def as_decision(fields: Fields) -> Decision:
    known = {
        role: {name: cell for name, cell in fields.get(role, {}).items() if cell is not None}
        for role in ("state", "attr", "result")
    }
    kind, state = fields.get("kind", DEFAULT_KIND), known["state"] | known["attr"]
    return Decision(None, kind, fields["offered"], fields["chosen"], state, known["result"])


def as_outcome(fields: Fields, losing_outcome: str | None) -> SessionOutcome:
    is_lost = (
        bool(losing_outcome) and fields.get("outcome", "").lower() == str(losing_outcome).lower()
    )
    return SessionOutcome(fields["difficulty"], fields.get("measure"), is_lost)


def outcomes_in_order(
    stored: Sequence[Dated[SessionOutcome]], recent: Sequence[Dated[SessionOutcome]]
) -> list[SessionOutcome]:
    """A session's last event counts, and takes the place of its stored outcome."""
    latest = {session_id: own[-1] for session_id, own in by_session(recent).items()}
    sessions = by_session([*stored, *recent])
    return [latest.get(session_id, own[-1]) for session_id, own in sessions.items()]


def _stored_attempts(workspace: Workspace, game: str, player: str) -> list[Dated[RecentAttempt]]:
    return [
        Dated(row["session_id"], UNDATED if row["time"] is None else row["time"], as_attempt(row))
        for row in workspace.rows(_ATTEMPTS, [game, player])
    ]


def _stored_decisions(workspace: Workspace, game: str, player: str) -> list[Dated[Decision]]:
    starts = {
        row["session_id"]: row["started"] for row in workspace.rows(_SESSIONS, [game, player])
    }
    logs = stored_game(workspace, game, IMPORTED) if starts else None
    sessions = load_decisions(workspace, logs, list(starts)).sessions() if logs else []
    return [
        Dated(session_id, UNDATED if start is None else start + (decision.t_s or 0), decision)
        for (session_id, start), own in zip(starts.items(), sessions, strict=True)
        for decision in own
    ]


def whole_record(
    workspace: Workspace, game: str, stream: Stream, player: str, entries: Sequence[LogEntry]
) -> dict[str, list[Any]]:
    """The player's attempts or decisions by session. Some of `entries` may be in the warehouse by now."""
    while True:
        through = moved_through(workspace, game).get(stream, 0)
        load = _stored_decisions if stream == DECISIONS else _stored_attempts
        stored: list[Dated[Any]] = list(load(workspace, game, player))
        if through == moved_through(workspace, game).get(stream, 0):
            break
    unmoved = (entry for entry in entries if entry.position > through)
    convert: Callable[[Fields], Any] = as_decision if stream == DECISIONS else as_attempt
    return by_session([*stored, *dated(game, stream, unmoved, convert)])
