"""Removing one player's data, and all that was derived from it."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq

from infra.files import replace_file
from warehouse.games.description import tombstone
from warehouse.query.catalog import Database
from warehouse.query.players import LIVE_GAME
from warehouse.query.spreadsheets import spreadsheet_cell
from warehouse.query.workspace import connect
from warehouse.schema import TABLES
from warehouse.storage.batches import table_of
from warehouse.storage.folder import Folder
from warehouse.storage.landing import Writer
from warehouse.upkeep.generations import carry_file, next_generation, scan, tables_of, write

# A model fitted to many players has something of each in all its results, so its runs go whole.
_DOOMED = """
    CREATE TABLE own_sessions AS SELECT session_id FROM sessions WHERE game = $game AND player_id = $player;
    -- The players of a plug-in that has no `play` met the offers and states of the people in its logs.
    CREATE TABLE gone_versions AS SELECT game, game_version FROM games
        WHERE game = $game AND json_extract(spec, '$.meets_logs')::BOOLEAN AND EXISTS (
            FROM own_sessions SEMI JOIN imported_sessions USING (session_id));
    CREATE TABLE gone_sessions AS FROM own_sessions
        UNION SELECT session_id FROM sessions SEMI JOIN gone_versions USING (game, game_version);
    CREATE TABLE gone_people AS SELECT $game AS game, $player AS player_id;
    CREATE TABLE gone_players AS SELECT DISTINCT player_id FROM (
        SELECT player_id FROM sessions WHERE game = $game AND source <> 'imported'
        UNION ALL SELECT player_id FROM participants WHERE $game = $live_game) WHERE player_id = $player;
    CREATE TABLE gone_runs AS
        SELECT run_id FROM run_starts WHERE game = $game AND EXISTS (FROM own_sessions) AND (
            experiment IN ('tendencies', 'audit-logs', 'model-check')
            OR run_id IN (SELECT run_id FROM population_draws))
        UNION SELECT run_id FROM run_starts SEMI JOIN gone_versions USING (game, game_version)
        UNION SELECT run_id FROM run_sessions GROUP BY run_id HAVING bool_and(session_id IN (FROM gone_sessions));
    CREATE TABLE gone_levels AS
        SELECT level FROM live_levels WHERE player_id IN (FROM gone_players)
        UNION SELECT level FROM generated_levels WHERE player_id IN (FROM gone_players)
        EXCEPT SELECT level FROM sessions WHERE session_id NOT IN (FROM gone_sessions)"""
_TESTS = {
    "session_id": "session_id IN (FROM gone_sessions UNION ALL FROM gone_players)",
    "player_id": "player_id IN (FROM gone_players)",
    "run_id": "run_id IN (FROM gone_runs)",
    "level": "level IN (FROM gone_levels)",
}


def _condition(file: Path) -> str | None:
    """Sessions say whose they are, and a player's name may be another's in another game."""
    columns = set(pq.read_schema(file).names) & _TESTS.keys()
    if "session_id" in columns:
        columns &= {"session_id", "run_id"} if file.stem in TABLES else {"session_id"}
    if file.stem == "llm_attempts":  # other requests of the same run were paid for
        columns = {"session_id"}
    if file.stem in ("tendency_fits", "response_fits", "personal_evidence"):
        columns = {"run_id"}
    if file.stem == "player_readings":
        return f"{_TESTS['run_id']} OR (game, player_id) IN (SELECT (game, player_id) FROM gone_people)"
    if file.stem == "imported_outcomes":
        return "(game, player_id) IN (SELECT (game, player_id) FROM gone_people)"
    if file.stem == "reader_models":
        return "(game, game_version) IN (SELECT (game, game_version) FROM gone_versions)"
    return " OR ".join(f"coalesce({_TESTS[column]}, false)" for column in columns) or None


def _without(db: Database, batches: Sequence[Path], generation: Path) -> None:
    for batch in batches:
        (generation / batch.name).mkdir()
        for file in tables_of(batch):
            target, gone = generation / batch.name / file.name, _condition(file)
            if gone and db.execute(f"SELECT 1 FROM {scan([file])} WHERE {gone} LIMIT 1").fetchall():
                write(db, f"FROM {scan([file])} WHERE NOT ({gone})", target)
            else:
                carry_file(file, target)


def _clean_files(folder: Folder, player: str) -> None:
    for report in folder.path.glob("*report.html*"):
        report.unlink()
    for path in folder.rejects.glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            kept = [row for row in csv.reader(file) if spreadsheet_cell(player) not in row[3:]]
        csv.writer(text := io.StringIO()).writerows(kept)
        replace_file(path, text.getvalue().encode())


def forget(path: Path, game: str, player: str) -> int:
    """Returns the number of their sessions. If it is interrupted, running it again finishes the work."""
    folder, writer = Folder(path), Writer(path)
    with folder.upkeep_lock():
        writer.land_tables(tombstones=table_of("tombstones", tombstone=tombstone(game, player)))
        _clean_files(folder, player)
        with connect(writer.workspace, f"{_DOOMED} imported_outcomes") as db:
            for statement in _DOOMED.split(";"):
                named = {"game": game, "player": player, "live_game": LIVE_GAME}
                db.execute(statement, {k: v for k, v in named.items() if f"${k}" in statement})
            ((sessions,),) = db.execute("""SELECT count(*) FROM (FROM own_sessions UNION
                SELECT session_id FROM imported_outcomes SEMI JOIN gone_people USING (game, player_id))""").fetchall()

            def rewrite(batches: Sequence[Path], generation: Path) -> None:
                _without(db, batches, generation)

            next_generation(folder, rewrite, rewrite, keep_old=False)
        folder.clear_staging(older_than_s=60)
    return sessions
