"""One session's whole record, as a transcript needs it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import pyarrow as pa

from infra.errors import PlaytellError
from readers.evidence import WANTED
from warehouse import Workspace
from warehouse.catalog import literal, quoted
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
    decisions: list[tuple[Any, ...]]  # t_s, kind, offered, chosen, state; the last four as text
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


def _decisions_query(db: duckdb.DuckDBPyConnection, game: Game) -> str:
    """Lists and states are put into words here, which is much faster than in Python."""
    select = "SELECT session_id, t_s, kind, array_to_string(offered, '/'), chosen"
    if not game.state_table:
        return f"{select}, '' FROM decisions"
    table = quoted(game.state_table)
    names = [name for name in db.table(table).columns if name not in ("session_id", "seq")]
    parts = (f"{literal(name.replace('_', ' ') + ' ')} || state.{quoted(name)}" for name in names)
    return (
        f"{select}, concat_ws(', ', {', '.join(parts)}) FROM decisions "
        f"LEFT JOIN (FROM {table} WHERE {WANTED}) AS state USING (session_id, seq)"
    )


def _by_session(table: pa.Table) -> dict[str, list[tuple[Any, ...]]]:
    rows = defaultdict(list)
    session_ids, *columns = (column.to_numpy().tolist() for column in table.columns)
    for session_id, row in zip(session_ids, zip(*columns, strict=True), strict=True):
        rows[session_id].append(row)
    return rows


def load_records(workspace: Workspace, game: Game, session_ids: Sequence[str]) -> list[Record]:
    with connect(workspace, f"sessions measures events windows decisions {game.state_table}") as db:

        def fetch(select: str, order: str) -> dict[str, list[tuple[Any, ...]]]:
            sql = f"{select} WHERE {WANTED} ORDER BY {order}"
            wanted = [list(session_ids)] * sql.count(WANTED)
            return _by_session(db.sql(sql, params=wanted).to_arrow_table())

        sessions = fetch("SELECT session_id, level, duration_s, outcome FROM sessions", "1")
        measures = fetch("SELECT session_id, measure, value FROM measures", "measure")
        events = fetch("SELECT session_id, t_s, kind, value FROM events", "seq")
        windows = fetch(
            "SELECT session_id, t_s, duration_s, to_json(measures)::VARCHAR FROM windows", "t_s"
        )
        decisions = fetch(_decisions_query(db, game), "seq")
    records = []
    for session in session_ids:
        level, duration_s, outcome = sessions[session][0]
        records.append(
            Record(
                # A custom level's name may say whom it was made for.
                level=level if level in game.levels else "custom",
                duration_s=duration_s,
                outcome=outcome,
                measures=dict(measures[session]),
                decisions=decisions[session],
                events=events[session],
                windows=[(*span, json.loads(counts)) for *span, counts in windows[session]],
            )
        )
    return records
