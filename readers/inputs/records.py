"""One session's whole record, as a transcript needs it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from infra.errors import PlaytellError
from readers.inputs.feature_tables import WANTED
from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.query.catalog import Database, literal, quoted
from warehouse.query.workspace import connect
from warehouse.storage.runs import stored_game

MAX_DECISIONS = 2000  # shown for one session; the totals count them all
_READ = "sessions measures events windows decisions choice_counts"


@dataclass(frozen=True)
class SessionRecord:
    """It holds no identifier, seed, policy or truth."""

    level: str | None
    duration_s: float | None
    outcome: str | None
    measures: dict[str, float]
    decisions: list[tuple[Any, ...]]  # t_s, kind, offered, chosen, state; the last four as text
    events: list[tuple[Any, ...]]  # t_s, kind, value
    windows: list[tuple[Any, ...]]  # t_s, duration_s, measures
    choices: list[tuple[Any, ...]]  # kind, option, offered, taken


def find_session(workspace: Workspace, prefix: str) -> tuple[str, Game]:
    """The one session whose identifier starts so, and its game."""
    found = workspace.rows(
        """SELECT session_id, game, game_version FROM sessions LEFT JOIN imported_sessions USING (session_id)
           WHERE name = $1 OR starts_with(session_id, $1)
           QUALIFY rank() OVER (ORDER BY name IS DISTINCT FROM $1) = 1
           ORDER BY session_id LIMIT 2""",
        [prefix],
    )
    if not found:
        raise PlaytellError(
            f"Unknown session {prefix!r}. List some with: playtell sql 'FROM sessions LIMIT 5'"
        )
    if len(found) > 1 and found[0]["session_id"] != prefix:
        raise PlaytellError(
            f"Several sessions match {prefix!r}. Give a whole session_id, such as {found[0]['session_id']}."
        )
    game = stored_game(workspace, found[0]["game"], found[0]["game_version"])
    assert game is not None  # a game is described before its first session lands
    return found[0]["session_id"], game


def _in_words(db: Database, table: str) -> str:
    """SQL for a row of one of the game's own tables, as "hp 80, danger 0.5"."""
    columns, parts = db.table(quoted(table)), []
    for name, kind in zip(columns.columns, columns.types, strict=True):
        value = (
            quoted(name)
            if kind != "DOUBLE"
            else rf"regexp_replace({quoted(name)}::VARCHAR, '\.0$', '')"
        )
        if name not in ("session_id", "seq", "option"):
            parts.append(f"{literal(name.replace('_', ' ') + ' ')} || {value}")
    return f"concat_ws(', ', {', '.join(parts)})"


def _decisions_query(db: Database, game: Game) -> str:
    """Lists and states are put into words here, which is much faster than in Python."""
    offered, state, joins = "array_to_string(offered, '/')", "''", ""
    if table := game.state_table:
        said = f"SELECT session_id, seq, {_in_words(db, table)} AS state FROM {quoted(table)} WHERE {WANTED}"
        state, joins = "state", f"LEFT JOIN ({said}) USING (session_id, seq)"
    if table := game.options_table:
        said = f"""SELECT session_id, seq,
                          string_agg(option || ' [' || {_in_words(db, table)} || ']', '/' ORDER BY option) AS priced
                   FROM {quoted(table)} WHERE {WANTED} GROUP BY ALL"""
        offered = f"coalesce(priced, {offered})"
        joins = f"{joins} LEFT JOIN ({said}) USING (session_id, seq)"
    if table := game.results_table:
        said = f"SELECT session_id, seq, {_in_words(db, table)} AS came FROM {quoted(table)} WHERE {WANTED}"
        state = f"concat_ws('; ', nullif({state}, ''), 'then ' || nullif(came, ''))"
        joins += f" LEFT JOIN ({said}) USING (session_id, seq)"
    shown = f"(FROM decisions WHERE seq < {MAX_DECISIONS})"
    return f"SELECT session_id, t_s, kind, {offered}, chosen, {state} FROM {shown} {joins}"


def _listed(column: pa.ChunkedArray) -> list[Any]:
    return column.to_pylist() if column.null_count else column.to_numpy().tolist()


def _by_session(table: pa.Table) -> dict[str, list[tuple[Any, ...]]]:
    rows = defaultdict(list)
    session_ids, *columns = (_listed(column) for column in table.columns)
    for session_id, row in zip(session_ids, zip(*columns, strict=True), strict=True):
        rows[session_id].append(row)
    return rows


def load_records(
    workspace: Workspace, game: Game, session_ids: Sequence[str]
) -> list[SessionRecord]:
    own = f"{game.state_table} {game.options_table} {game.results_table}"
    with connect(workspace, f"{_READ} {own}") as db:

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
        choices = fetch(
            """SELECT session_id, kind, option, offered, taken FROM (
                   SELECT session_id, kind, option, sum(offered)::INT AS offered, sum(taken)::INT AS taken
                   FROM choice_counts GROUP BY ALL)""",
            "offered DESC, kind, option",
        )
    records = []
    for session in session_ids:
        level, duration_s, outcome = sessions[session][0]
        records.append(
            SessionRecord(
                # A custom level's name may say whom it was made for.
                level=level if level in (*game.levels, None) else "custom",
                duration_s=duration_s,
                outcome=outcome,
                measures=dict(measures[session]),
                decisions=decisions[session],
                events=events[session],
                windows=[(*span, json.loads(counts)) for *span, counts in windows[session]],
                choices=choices[session],
            )
        )
    return records
