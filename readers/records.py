"""One session's whole record, as a transcript needs it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from infra.errors import PlaytellError
from readers.evidence import WANTED
from warehouse import Workspace
from warehouse.catalog import quoted
from warehouse.game import Game
from warehouse.runs import stored_game
from warehouse.workspace import connect


@dataclass(frozen=True)
class Record:
    """It holds no identifier, seed, policy or truth."""

    level: str
    duration_s: float
    outcome: str | None
    measures: dict[str, float]
    state_names: list[str]
    decisions: list[tuple[Any, ...]]  # t_s, kind, offered, chosen, then the state
    events: list[tuple[Any, ...]]  # t_s, kind, value
    windows: list[tuple[Any, ...]]  # t_s, duration_s, measures


def find_session(workspace: Workspace, prefix: str) -> tuple[str, Game]:
    """The one session whose identifier starts so, and its game."""
    found = workspace.rows(
        "SELECT session_id, game, game_version FROM sessions WHERE starts_with(session_id, ?) "
        "ORDER BY session_id LIMIT 2",
        [prefix],
    )
    if not found:
        raise PlaytellError(
            f"Unknown session {prefix!r}. List some with: playtell sql 'FROM sessions LIMIT 5'"
        )
    if len(found) > 1 and found[0]["session_id"] != prefix:
        raise PlaytellError(f"Several sessions start with {prefix!r}. Give more of the identifier.")
    game = stored_game(workspace, found[0]["game"], found[0]["game_version"])
    assert game is not None  # a game is described before its first session lands
    return found[0]["session_id"], game


def load_records(workspace: Workspace, game: Game, session_ids: Sequence[str]) -> list[Record]:
    decisions = "SELECT session_id, t_s, kind, offered, chosen"
    if game.state_table:
        decisions += (
            ", state.* EXCLUDE (session_id, seq) FROM decisions LEFT JOIN "
            f"(FROM {quoted(game.state_table)} WHERE {WANTED}) AS state USING (session_id, seq)"
        )
    else:
        decisions += " FROM decisions"
    queries = {
        "sessions": ("SELECT session_id, level, duration_s, outcome FROM sessions", "1"),
        "measures": ("SELECT session_id, measure, value FROM measures", "measure"),
        "events": ("SELECT session_id, t_s, kind, value FROM events", "seq"),
        "windows": ("SELECT session_id, t_s, duration_s, measures FROM windows", "t_s"),
        "decisions": (decisions, "seq"),
    }
    rows: dict[tuple[str, str], list[tuple[Any, ...]]] = defaultdict(list)
    with connect(workspace, " ".join(select for select, _ in queries.values())) as db:
        for part, (select, order) in queries.items():
            sql = f"{select} WHERE {WANTED} ORDER BY {order}"
            for row in db.execute(sql, [list(session_ids)] * sql.count(WANTED)).fetchall():
                rows[part, row[0]].append(row[1:])
        state_names = [column[0] for column in db.description[5:]]
    records = []
    for session in session_ids:
        level, duration_s, outcome = rows["sessions", session][0]
        records.append(
            Record(
                # A custom level's name may say whom it was made for.
                level=level if level in game.levels else "custom",
                duration_s=duration_s,
                outcome=outcome,
                measures=dict(rows["measures", session]),
                state_names=state_names,
                decisions=rows["decisions", session],
                events=rows["events", session],
                windows=rows["windows", session],
            )
        )
    return records
