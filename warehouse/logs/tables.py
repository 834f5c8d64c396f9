"""Writing the sifted `choices` as the files of one batch."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from warehouse.games.description import IMPORTED, own_column, own_table_name
from warehouse.logs.cells import Cells
from warehouse.logs.counting import write_counts
from warehouse.logs.mapping import LogMapping, stored_name
from warehouse.query.catalog import Database, literal, quoted
from warehouse.schema import SQL_TYPES, TABLES
from warehouse.storage.batches import COMMENTS_KEY
from warehouse.upkeep.renumbering import Moves


def own_tables(game: str) -> dict[str, str]:
    """The names of a game's tables of imported values, by their fields in its description."""
    parts = "state", "results", "options"
    return {f"{part}_table": own_table_name(game, f"log_{part}") for part in parts}


def _copy(db: Database, query: str, path: Path, more: str = "") -> None:
    options = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, WRITE_BLOOM_FILTER false"
    db.execute(f"COPY ({query}) TO {literal(str(path))} ({options} {more})")


def _own(db: Database, path: Path, about: str, columns: Mapping[str, str], origin: str) -> None:
    comments = {"about": about, "columns": dict.fromkeys(columns, "From the log.")}
    named = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in columns.items())
    metadata = f", KV_METADATA {{{literal(COMMENTS_KEY)}: {literal(json.dumps(comments))}}}"
    _copy(db, f"SELECT session_id, seq, {named} FROM {origin}", path, metadata)


def _define_landing(db: Database, dated: bool) -> None:
    """A dated session starts with its earliest row, stored or new. `begun` is in microseconds."""
    db.execute(f"""
        CREATE TABLE starts AS
        SELECT visit, v.session_id, player, name, v.regime, first, stored, epoch_us(started_at) AS stored_start,
               CASE WHEN {dated} AND (stored = 0 OR stored_start IS NOT NULL)
                    THEN least(stored_start, instant(earliest)::BIGINT) END AS begun
        FROM spans JOIN visits AS v USING (visit) LEFT JOIN sessions USING (session_id);
        CREATE VIEW landing AS FROM numbered JOIN starts USING (visit) WHERE stored_seq IS NULL""")


def moves_of(db: Database) -> Moves:
    """After `write_tables`: what the new rows change in those that are stored."""
    decisions = """SELECT session_id, stored_seq, seq FROM numbered JOIN visits USING (visit)
                   WHERE stored_seq <> seq"""
    starts = "SELECT session_id, stored_start - begun AS earlier_us FROM starts WHERE begun < stored_start"
    return Moves(db.sql(decisions).to_arrow_table(), db.sql(starts).to_arrow_table())


def write_tables(
    db: Database, folder: Path, mapping: LogMapping, cells: Cells, game: str, run_id: str
) -> None:
    def shared(table: str, origin: str, **given: str) -> None:
        """A column that is not given comes from the one of its name."""
        given |= {
            "game": literal(game),
            "game_version": literal(IMPORTED),
            "run_id": literal(run_id),
        }
        columns = (
            f"({given.get(c.name, c.name)})::{SQL_TYPES[c.kind]} AS {quoted(c.name)}"
            for c in TABLES[table].columns
        )
        _copy(db, f"SELECT {', '.join(columns)} FROM {origin}", folder / f"{table}.parquet")

    _define_landing(db, cells.clock.dated)
    new, start = "starts WHERE stored = 0", "make_timestamptz(begun)"
    nulls = dict.fromkeys(("level", "policy", "seed", "duration_s", "outcome"), "NULL")
    shared("sessions", new, player_id="player", source="'imported'", started_at=start, **nulls)
    after = "(SELECT coalesce(max(position), 0) FROM imported_sessions)"
    shared("imported_sessions", new, position=f"{after} + row_number() OVER (ORDER BY first)")
    t_s = "(instant - coalesce(begun, 0)) / 1e6"
    with ThreadPoolExecutor(1) as thread:
        counting = thread.submit(write_counts, db.cursor(), folder / "choice_counts.parquet")
        shared("decisions", "landing JOIN menus USING (menu)", t_s=t_s, kind="called")
        counting.result()
    row_key = "key" if mapping.is_keyed else "file"
    with_files = "landing JOIN sources ON source = source_of(place)"
    shared("import_rows", with_files, row_key=row_key, row_digest="content")
    if cells.counter:
        shared("import_trials", "landing WHERE trial IS NOT NULL")
    own = own_tables(game)
    for names, letter, table, about in (
        (mapping.state, "s", own["state_table"], "The state at"),
        (mapping.result, "r", own["results_table"], "What came of"),
    ):
        if columns := {own_column(name): f"{letter}{i}" for i, name in enumerate(names)}:
            about += f" each imported decision of {game}. Joins `decisions`."
            _own(db, folder / f"{table}.parquet", about, columns, "landing")
    if mapping.attr:
        columns = {"option": "option"} | {
            own_column(stored_name(n)): f"a{i}" for i, n in enumerate(mapping.attr)
        }
        about = f"What each option cost or gave, in the imported decisions of {game}."
        origin = """(SELECT place AS first, session_id, seq, offered FROM landing JOIN menus USING (menu))
                    JOIN option_rows USING (first) WHERE list_contains(offered, option)"""
        _own(db, folder / f"{own['options_table']}.parquet", about, columns, origin)
