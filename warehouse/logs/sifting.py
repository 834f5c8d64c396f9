"""Taking out of `choices` what must not land: rows that are missing, bad, forgotten or known."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from warehouse.games.description import tombstone
from warehouse.logs.cells import FILE_SHIFT
from warehouse.logs.sources import Source
from warehouse.query.catalog import Database, streamed
from warehouse.query.spreadsheets import spreadsheet_cell

_ROW = (1 << FILE_SHIFT) - 1


def _drop(db: Database, condition: str) -> int:
    return db.execute(f"DELETE FROM choices WHERE {condition}").fetchall()[0][0]


def _drop_known_keys(db: Database) -> int:
    db.execute("""
        CREATE TABLE firsts AS
        SELECT visit, key, min(place) AS first, arg_min(content, place) AS content FROM (
            SELECT visit, key, content, place FROM choices
            UNION ALL SELECT visit, key, content, -1 FROM earlier WHERE key IS NOT NULL
        ) GROUP BY ALL HAVING count(*) > 1;
        INSERT INTO rejects
        SELECT place, CASE WHEN first < 0 THEN 'this row has changed since its key was imported'
                           ELSE 'an earlier row has the same key and other content' END
        FROM choices AS c JOIN firsts AS f USING (visit, key) WHERE c.content <> f.content""")
    _drop(db, "place IN (SELECT place FROM rejects)")
    later = "SELECT place FROM choices JOIN firsts USING (visit, key) WHERE place > first"
    return _drop(db, f"place IN ({later})")


def _drop_known_content(db: Database, files: int) -> int:
    """A row is known if as many like it are stored, or stand in one earlier file."""
    if files == 1 and not db.execute("FROM earlier LIMIT 1").fetchall():
        return 0
    numbered = f"""
        SELECT place, visit, content, row_number() OVER (
            PARTITION BY visit, content, place >> {FILE_SHIFT} ORDER BY place) AS nth
        FROM choices"""
    copy = "OR place > min(place) OVER (PARTITION BY visit, content, nth)" if files > 1 else ""
    db.execute(f"""
        CREATE TABLE repeats AS SELECT place FROM (
            SELECT place, nth <= coalesce(stored, 0) {copy} AS repeated FROM ({numbered})
            LEFT JOIN (SELECT visit, content, count(*) AS stored FROM earlier GROUP BY ALL)
                USING (visit, content)
        ) WHERE repeated""")
    return _drop(db, "place IN (FROM repeats)")


def _drop_forgotten(db: Database, game: str) -> int:
    """Their names are left in `buried`."""
    stones = {stone for (stone,) in db.execute("FROM tombstones").fetchall()}
    players = db.execute("SELECT DISTINCT player FROM visits").fetchall() if stones else []
    names = [player for (player,) in players if tombstone(game, player) in stones]
    db.execute("CREATE TABLE buried AS SELECT unnest(?::VARCHAR[]) AS player", [names])
    return (
        _drop(db, "visit IN (SELECT visit FROM visits SEMI JOIN buried USING (player))")
        if names
        else 0
    )


def sift(db: Database, game: str, keyed: bool, files: int) -> dict[str, int]:
    """How many decisions were left out for each reason. The bad ones are in `rejects`."""
    forgotten = _drop_forgotten(db, game)
    missing = _drop(db, "menu IN (SELECT menu FROM menus WHERE missing)")
    db.execute("""
        CREATE TABLE rejects AS SELECT place, coalesce(problem, fault) AS cause
        FROM choices LEFT JOIN (FROM menus WHERE fault IS NOT NULL) USING (menu)
        WHERE cause IS NOT NULL;
        CREATE VIEW earlier AS SELECT visit, row_key AS key, row_digest AS content
        FROM import_rows JOIN visits USING (session_id)""")
    _drop(db, "place IN (SELECT place FROM rejects)")
    known = _drop_known_keys(db) if keyed else _drop_known_content(db, files)
    ((rejected,),) = db.execute("SELECT count(*) FROM rejects").fetchall()
    return {"known": known, "missing": missing, "forgotten": forgotten, "rejected": rejected}


def _located(
    sources: Sequence[Source], result: Database
) -> Iterator[tuple[Source, int, list[Any]]]:
    """The source and line of each row of a result that is in order of place."""
    for file, group in itertools.groupby(streamed(result), lambda row: row[0] >> FILE_SHIFT):
        lines = enumerate(sources[file].line_numbers())
        for place, *rest in group:
            yield sources[file], next(n for row, n in lines if row == place & _ROW), rest


def first_reject(db: Database, sources: Sequence[Source]) -> str:
    first = db.execute("FROM rejects ORDER BY place LIMIT 1")
    source, line, (cause,) = next(_located(sources, first))
    cause = "".join(c if c.isprintable() else " " for c in cause)
    return f"{source.path}, {source.unit} {line}: {cause}"


def write_rejects(
    db: Database, sources: Sequence[Source], names: Sequence[str], long: bool, path: Path
) -> None:
    """Each rejected row with its place and cause. A decision of several rows has them all."""
    bad = "rejects"
    if long:
        bad = "(SELECT o.place, cause FROM option_rows AS o JOIN rejects AS r ON r.place = first)"
    cells = ", ".join(f"v{i}" for i in range(len(names)))
    db.execute(f"SELECT place, cause, {cells} FROM {bad} JOIN cells USING (place) ORDER BY place")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(spreadsheet_cell, ["file", "line", "cause", *names]))
        for source, line, row in _located(sources, db):
            writer.writerow(map(spreadsheet_cell, [str(source.path), line, *row]))
