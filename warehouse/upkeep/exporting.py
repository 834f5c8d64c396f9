"""Writing a query's result to a file."""

import uuid
from collections.abc import Sequence
from pathlib import Path

from infra.errors import CannotWrite, PlaytellError
from warehouse.query.catalog import Database, literal, quoted, views
from warehouse.query.spreadsheets import FORMULA, spreadsheet_cell
from warehouse.query.workspace import Workspace, connect
from warehouse.schema import TABLES

FORMATS = {
    "parquet": "FORMAT parquet, COMPRESSION zstd",
    "csv": "FORMAT csv, HEADER",
    "jsonl": "FORMAT json",
}


def _as_written(name: str, kind: str, form: str) -> str:
    column = quoted(name)
    if kind == "BLOB":
        column = f"hex({column})"
    elif kind in ("DOUBLE", "FLOAT"):
        column = f"CASE WHEN isfinite({column}) THEN {column} END"
    elif form == "csv" and kind == "VARCHAR":
        column = f"CASE WHEN regexp_matches({column}, {literal(FORMULA)}) THEN '''' || {column} ELSE {column} END"
    elif form == "csv" and (kind.endswith("]") or kind.startswith(("MAP", "STRUCT"))):
        column = f"to_json({column})"
    return f"{column} AS {quoted(spreadsheet_cell(name) if form == 'csv' else name)}"


def write_query(db: Database, query: str, path: Path, form: str) -> int:
    """Write a query's result to a file, which appears whole or not at all. Returns its number of rows."""
    db.execute("SET TimeZone = 'UTC'")
    if form != "parquet":
        columns = db.execute(f"DESCRIBE {query}").fetchall()
        query = f"SELECT {', '.join(_as_written(name, kind, form) for name, kind, *_ in columns)} FROM ({query})"
    partial = path.absolute().with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        partial.touch()
        ((rows,),) = db.execute(
            f"COPY ({query}) TO {literal(str(partial))} ({FORMATS[form]})"
        ).fetchall()
        partial.replace(path)
    except OSError as error:
        raise CannotWrite(path, error.strerror) from None
    finally:
        if partial.exists():
            partial.unlink()
    return rows


def _of_game(db: Database, name: str, columns: Sequence[str], game: str) -> str:
    known = [one for (one,) in db.execute("SELECT DISTINCT game FROM games ORDER BY 1").fetchall()]
    if game not in known:
        raise PlaytellError(f"Unknown game {game!r}. There are: {', '.join(known) or 'none'}.")
    test = f"game = {literal(game)}"
    for column, table in (("session_id", "sessions"), ("run_id", "runs")):
        if column in columns and ("game" not in columns or name not in {*TABLES, *views()}):
            return f"{column} IN (SELECT {column} FROM {table} WHERE {test})"
    if "game" not in columns:
        raise PlaytellError(f"{name} is of no one game, so --game does not apply.")
    return test


def export_view(
    workspace: Workspace, name: str, path: Path, form: str, run_id: str | None, game: str | None
) -> int:
    """Write a table or view to a file. `decisions` gains `player_id`, so that the file can be imported as it is."""
    with connect(workspace, f"{name} sessions runs games") as db:
        if not db.execute(
            "FROM duckdb_views() WHERE view_name = ? AND NOT internal", [name]
        ).fetchall():
            raise PlaytellError(
                f"There is no table or view {name!r}. List them with: playtell sql 'SHOW TABLES'"
            )
        query = f"FROM {quoted(name)}"
        if name == "decisions":
            query = "SELECT decisions.*, player_id FROM decisions JOIN sessions USING (session_id)"
        columns, tests = db.table(quoted(name)).columns, ["true"]
        if game:
            tests.append(_of_game(db, name, columns, game))
        if run_id:
            if "run_id" not in columns:
                raise PlaytellError(f"{name} has no run_id, so --run does not apply.")
            if not db.execute("FROM runs WHERE run_id = ?", [run_id]).fetchall():
                raise PlaytellError(f"Unknown run {run_id!r}. See: playtell sql 'FROM runs'")
            tests.append(f"run_id = {literal(run_id)}")
        return write_query(db, f"FROM ({query}) WHERE {' AND '.join(tests)}", path, form)
