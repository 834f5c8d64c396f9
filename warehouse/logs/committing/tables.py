"""Writing the filtered and sorted `choices` as the files of one batch."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from warehouse.games.description import IMPORTED, own_column, own_table_name
from warehouse.logs.committing.choice_counts import choice_counts
from warehouse.logs.committing.renumbering import Renumbering
from warehouse.logs.mapping import ATTEMPTS, LogMapping, stored_name
from warehouse.query.catalog import Database
from warehouse.storage.batches import COMMENTS_KEY, Tables, table_of, write_parts

_ROWS_AT_ONCE = (
    250_000  # rows that are taken from DuckDB and encoded at a time, which bounds the memory
)
# A dated session starts with its earliest row, stored or new. `begun` is in microseconds.
_STARTS = """
    CREATE TABLE starts AS
    SELECT visit, v.session_id, player, name, v.regime, first, stored, epoch_us(started_at) AS stored_start,
           CASE WHEN {dated} AND (stored = 0 OR stored_start IS NOT NULL)
                THEN least(stored_start, instant(earliest)::BIGINT) END AS begun
    FROM spans JOIN visits AS v USING (visit) LEFT JOIN sessions USING (session_id)"""
_NEW_SESSIONS = """
    SELECT session_id, player, name, regime, make_timestamptz(begun) AS started_at,
           (SELECT coalesce(max(position), 0) FROM imported_sessions) + row_number() OVER (ORDER BY first) AS position
    FROM starts WHERE stored = 0"""
_DECISIONS = """
    SELECT * REPLACE (visit - 1 AS visit, menu - 1 AS menu, trial::DOUBLE AS trial, key::UBIGINT AS key),
           instant(t) AS instant, source_of(place) AS source
    FROM numbered"""
_BY_VISIT = """
    SELECT v.session_id, coalesce(begun, 0)::DOUBLE AS begun
    FROM visits AS v LEFT JOIN starts USING (visit) ORDER BY visit"""
_OPTIONS = """
    SELECT session_id, seq, option, COLUMNS('^a\\d+$')
    FROM (SELECT place AS first, session_id, seq, offered
          FROM numbered JOIN visits USING (visit) JOIN menus USING (menu))
    JOIN option_rows USING (first) WHERE list_contains(offered, option)"""


def own_tables(game: str) -> dict[str, str]:
    """Name a game's tables of imported values, keyed by their fields in its description."""
    parts = "state", "results", "options"
    return {f"{part}_table": own_table_name(game, f"log_{part}") for part in parts}


def _values_table(
    keys: Mapping[str, pa.Array],
    rows: pa.RecordBatch,
    letter: str,
    names: Sequence[str],
    about: str,
) -> pa.Table:
    """Build a table of state, results or attributes from the columns of `rows` that are numbered after `letter`."""
    values = {own_column(stored_name(name)): rows[f"{letter}{i}"] for i, name in enumerate(names)}
    comments = {"about": about, "columns": dict.fromkeys(values, "From the log.")}
    return pa.table({**keys, **values}, metadata={COMMENTS_KEY: json.dumps(comments)})


def _sessions(db: Database, game: str) -> Tables:
    rows = db.sql(_NEW_SESSIONS).to_arrow_table()
    named = {"session_id": rows["session_id"], "name": rows["name"], "position": rows["position"]}
    return {
        "imported_sessions": table_of("imported_sessions", **named),
        "sessions": table_of(
            "sessions",
            session_id=rows["session_id"],
            player_id=rows["player"],
            game=game,
            game_version=IMPORTED,
            source="imported",
            regime=rows["regime"],
            started_at=rows["started_at"],
        ),
    }


def _columns(db: Database, query: str) -> list[pa.Array]:
    return [column.combine_chunks() for column in db.sql(query).to_arrow_table().columns]


def _menu_columns(db: Database, mapping: LogMapping) -> tuple[str, dict[str, pa.Array]]:
    """Name the table that the log's rows go to, and give the columns that each menu has in it."""
    if mapping.shape == ATTEMPTS:
        query = "SELECT chosen, topic, attempts, wins FROM menus ORDER BY menu"
        levels, topics, attempts, wins = _columns(db, query)
        names = {"level": levels.dictionary_encode(), "topic": topics.dictionary_encode()}
        return "attempts", names | {"attempts": attempts, "wins": wins}
    kinds, offers, chosen = _columns(db, "SELECT called, offered, chosen FROM menus ORDER BY menu")
    return "decisions", {
        "kind": kinds.dictionary_encode(),
        "offered": pa.ListArray.from_arrays(offers.offsets, offers.values.dictionary_encode()),
        "chosen": chosen.dictionary_encode(),
    }


def _decisions(db: Database, mapping: LogMapping, game: str, run_id: str) -> Iterator[Tables]:
    """Yield the tables that have a row for each decision or attempt, a part at a time.

    A row's session, menu and file are looked up by position, which is several times quicker than joining them.
    """
    ids, begun = _columns(db, _BY_VISIT)
    (origins,) = _columns(db, "SELECT origin FROM sources ORDER BY source")
    table, of_menus = _menu_columns(db, mapping)
    own = own_tables(game)
    for rows in db.sql(_DECISIONS).to_arrow_reader(_ROWS_AT_ONCE):
        visits, menu = rows["visit"].dictionary_encode(), rows["menu"]
        session = pa.DictionaryArray.from_arrays(visits.indices, ids.take(visits.dictionary))
        keys = {"session_id": session, "seq": rows["seq"]}
        made = {name: column.take(menu) for name, column in of_menus.items()}
        t_s = pc.divide(pc.subtract(rows["instant"], begun.take(rows["visit"])), 1e6)
        row_key = rows["key"] if mapping.is_keyed else origins.take(rows["source"])
        known = {"session_id": session, "row_key": row_key, "row_digest": rows["content"]}
        tables = {
            table: table_of(table, game=game, t_s=t_s, **keys, **made),
            "import_rows": table_of("import_rows", run_id=run_id, **known),
            "import_trials": table_of("import_trials", trial=rows["trial"], **keys).filter(
                rows["trial"].is_valid()
            ),
        }
        each = f"each imported row of {game}. Joins `{table}`."
        if mapping.state:
            tables[own["state_table"]] = _values_table(
                keys, rows, "s", mapping.state, f"The state at {each}"
            )
        if mapping.result:
            tables[own["results_table"]] = _values_table(
                keys, rows, "r", mapping.result, f"What came of {each}"
            )
        yield tables


def _options(db: Database, mapping: LogMapping, game: str) -> Iterator[Tables]:
    about = f"What each option cost or gave, in the imported decisions of {game}."
    for rows in db.sql(_OPTIONS).to_arrow_reader(_ROWS_AT_ONCE):
        keys = {name: rows[name] for name in ("session_id", "seq", "option")}
        yield {
            own_tables(game)["options_table"]: _values_table(keys, rows, "a", mapping.attr, about)
        }


def write_tables(
    db: Database, folder: Path, mapping: LogMapping, dated: bool, game: str, run_id: str
) -> Renumbering:
    """Write the batch's files in `folder`, and return what the new rows change in those that are stored."""
    db.execute(_STARTS.format(dated=dated))
    with ThreadPoolExecutor(1) as thread:
        counts = () if mapping.shape == ATTEMPTS else choice_counts(db.cursor())
        counting = thread.submit(write_parts, folder, counts)
        write_parts(folder, _decisions(db, mapping, game, run_id))
        write_parts(folder, [_sessions(db, game)])
        if mapping.attr:
            write_parts(folder, _options(db, mapping, game))
        counting.result()
    moved = "SELECT session_id, stored_seq, seq FROM renumbered JOIN visits USING (visit) WHERE stored_seq <> seq"
    starts = "SELECT session_id, stored_start - begun AS earlier_us FROM starts WHERE begun < stored_start"
    return Renumbering(db.sql(moved).to_arrow_table(), db.sql(starts).to_arrow_table())
