"""One session's whole record, as a transcript needs it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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


class WordedDecision(NamedTuple):
    t_s: float | None
    kind: str
    offered: str
    chosen: str
    state: str  # with what came of the choice


class TimedEvent(NamedTuple):
    t_s: float
    kind: str
    value: float | None


class WindowCounts(NamedTuple):
    t_s: float
    duration_s: float
    measures: dict[str, float]


class OptionTotal(NamedTuple):
    kind: str
    option: str
    offered: int
    taken: int


@dataclass(frozen=True)
class SessionRecord:
    """All that a transcript may show of a session. It holds no identifier, seed, policy or truth."""

    level: str | None
    duration_s: float | None
    outcome: str | None
    measures: dict[str, float]
    decisions: list[WordedDecision]
    events: list[TimedEvent]
    windows: list[WindowCounts]
    choices: list[OptionTotal]  # the most often offered first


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
    assert game is not None  # a game is described before its first session is committed
    return found[0]["session_id"], game


def _in_words(db: Database, table: str) -> str:
    """SQL for a row of one of the game's own tables, as "hp 80, danger 0.5"."""
    relation = db.table(quoted(table))
    parts = []
    for name, sql_type in zip(relation.columns, relation.types, strict=True):
        if name in ("session_id", "seq", "option"):
            continue
        value = quoted(name)
        if sql_type == "DOUBLE":
            value = rf"regexp_replace({value}::VARCHAR, '\.0$', '')"
        parts.append(f"{literal(name.replace('_', ' ') + ' ')} || {value}")
    return f"concat_ws(', ', {', '.join(parts)})"


def _decisions_query(db: Database, game: Game) -> str:
    """The fields of `WordedDecision`. Putting lists and states into words is much faster here than in Python."""
    offered = "array_to_string(offered, '/')"
    state = "''"
    joined = []
    if table := game.state_table:
        joined.append(
            f"SELECT session_id, seq, {_in_words(db, table)} AS state FROM {quoted(table)} WHERE {WANTED}"
        )
        state = "state"
    if table := game.options_table:
        joined.append(
            f"""SELECT session_id, seq,
                       string_agg(option || ' [' || {_in_words(db, table)} || ']', '/' ORDER BY option) AS described
                FROM {quoted(table)} WHERE {WANTED} GROUP BY ALL"""
        )
        offered = f"coalesce(described, {offered})"
    if table := game.results_table:
        joined.append(
            f"SELECT session_id, seq, {_in_words(db, table)} AS came FROM {quoted(table)} WHERE {WANTED}"
        )
        state = f"concat_ws('; ', nullif({state}, ''), 'then ' || nullif(came, ''))"
    joins = " ".join(f"LEFT JOIN ({query}) USING (session_id, seq)" for query in joined)
    shown = f"(FROM decisions WHERE seq < {MAX_DECISIONS})"
    return f"SELECT session_id, t_s, kind, {offered}, chosen, {state} FROM {shown} {joins}"


def _listed(column: pa.ChunkedArray) -> list[Any]:
    """NumPy is much faster at this, but would turn a NULL into NaN."""
    return column.to_pylist() if column.null_count else column.to_numpy().tolist()


def _by_session(table: pa.Table) -> dict[str, list[tuple[Any, ...]]]:
    """The rows without their first column, which is the `session_id` that they are grouped by."""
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
                decisions=list(map(WordedDecision._make, decisions[session])),
                events=list(map(TimedEvent._make, events[session])),
                windows=[
                    WindowCounts(start, length, json.loads(counts))
                    for start, length, counts in windows[session]
                ],
                choices=list(map(OptionTotal._make, choices[session])),
            )
        )
    return records
