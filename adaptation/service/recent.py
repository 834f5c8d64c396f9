"""A player's events that the warehouse lacks, in the form that each model takes, and ordered as `import` would."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from adaptation.forecasting import RecentAttempt
from adaptation.outcomes import SessionOutcome
from warehouse.events.log import LogEntry
from warehouse.games.description import DEFAULT_KIND
from warehouse.query.decisions import Decision

Fields = dict[str, Any]


def session_id_of(game: str, player: str, fields: Fields, of_attempts: bool = False) -> str:
    """The id that `import` gives to the session, as its macro `name_digest` computes it."""
    parts = [game, player, fields.get("session"), fields.get("regime"), *["attempts"] * of_attempts]
    return hashlib.sha256(
        json.dumps(parts, ensure_ascii=False, separators=(",", ":")).encode()
    ).hexdigest()[:20]


def by_session(
    game: str, entries: Sequence[LogEntry], of_attempts: bool = False
) -> dict[str, list[Fields]]:
    """The events of each session in order of time, with the sessions in order of their first."""
    sessions: dict[str, list[Fields]] = {}
    for _, player, fields in sorted(entries, key=lambda entry: entry.fields["time"]):
        sessions.setdefault(session_id_of(game, player, fields, of_attempts), []).append(fields)
    return sessions


def recent_attempts(
    sessions: dict[str, list[Fields]], last_stored: str | None
) -> list[RecentAttempt]:
    """The last stored session goes on where it stopped, before any new one."""
    in_order = sorted(sessions, key=lambda session_id: session_id != last_stored)
    return [
        RecentAttempt(
            one["level"],
            one["attempts"],
            one["won"],
            one.get("topic"),
            not place and session_id != last_stored,
        )
        for session_id in in_order
        for place, one in enumerate(sessions[session_id])
    ]


def as_decision(fields: Fields) -> Decision:
    known = {
        role: {name: cell for name, cell in fields.get(role, {}).items() if cell is not None}
        for role in ("state", "attr", "result")
    }
    kind, state = fields.get("kind", DEFAULT_KIND), known["state"] | known["attr"]
    return Decision(None, kind, fields["offered"], fields["chosen"], state, known["result"])


def recent_outcomes(
    sessions: dict[str, list[Fields]], losing_outcome: str | None
) -> list[SessionOutcome]:
    """A session's last event is the one that counts."""
    lasts = [own[-1] for own in sessions.values()]
    lost = losing_outcome.lower() if losing_outcome else None
    return [
        SessionOutcome(
            one["difficulty"], one.get("measure"), one.get("outcome", "").lower() == lost
        )
        for one in lasts
    ]
