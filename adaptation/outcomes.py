"""How sessions turned out, as the view `outcomes` has it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from warehouse import Workspace
from warehouse.query.batch_index import about

# The fields of a `SessionOutcome`.
_COLUMNS = (
    "difficulty, value, lost, coalesce(minutes, 1) AS minutes, coalesce(pace, 1) AS pace, plain"
)


class SessionOutcome(NamedTuple):
    """How one session went."""

    difficulty: float
    value: float | None  # of the challenge's measure
    lost: bool = False
    minutes: float = 1.0
    pace: float = 1.0  # the mean factor on enemy fire, if the level was paced
    plain: bool = False  # whether it had the standard level's content, whatever its difficulty


def outcome_in(row: Mapping[str, Any]) -> SessionOutcome:
    return SessionOutcome(**{name: row[name] for name in SessionOutcome._fields})


def load_outcomes(workspace: Workspace, session_ids: Sequence[str]) -> dict[str, SessionOutcome]:
    """Load the outcomes of those sessions that ended, at a difficulty that is known."""
    rows = about(workspace, session_ids).rows(
        f"""SELECT session_id, {_COLUMNS} FROM outcomes
            WHERE session_id IN (SELECT unnest(?::VARCHAR[])) AND difficulty IS NOT NULL""",
        [list(session_ids)],
    )
    return {row["session_id"]: outcome_in(row) for row in rows}


def played_rows(workspace: Workspace, game: str, player: str | None = None) -> list[dict[str, Any]]:
    """Load one player's outcomes in the order played, or else those of everyone in the game's logs."""
    return workspace.rows(
        f"""SELECT player_id, session_id, epoch(started_at) AS started, {_COLUMNS} FROM outcomes
            LEFT JOIN (SELECT session_id, min(round) AS round FROM run_sessions GROUP BY 1) USING (session_id)
            WHERE game = $1 AND difficulty IS NOT NULL AND coalesce(player_id = $2, game_version = 'imported')
            ORDER BY started_at NULLS FIRST, position, round NULLS FIRST, session_id""",
        [game, player],
    )


def load_histories(
    workspace: Workspace, game: str, player: str | None = None
) -> dict[str, list[SessionOutcome]]:
    """Group `played_rows` by player."""
    histories: dict[str, list[SessionOutcome]] = {}
    for row in played_rows(workspace, game, player):
        histories.setdefault(row["player_id"], []).append(outcome_in(row))
    return histories
