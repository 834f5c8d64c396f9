"""Deleting from `choices` the rows that must not be stored: missing, bad, forgotten or already known."""

from collections.abc import Iterator

from infra.errors import PlaytellError
from warehouse.games.description import tombstone
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.filtering import repeats
from warehouse.logs.mapping import ATTEMPTS, OUTCOMES_ONLY, PEOPLE, LogMapping
from warehouse.logs.parsing.cells import MappedCells
from warehouse.logs.sorting import order
from warehouse.query.catalog import Database, first_row, streamed
from warehouse.storage.rejects import RejectedRow


def _drop(db: Database, condition: str) -> int:
    ((count,),) = db.execute(f"DELETE FROM choices WHERE {condition}").fetchall()
    return count


def define_forgotten(db: Database, game: str, cells: MappedCells, mapping: LogMapping) -> bool:
    """List the log's forgotten players in `forgotten_players`, and tell whether there are any.

    A tombstone is a digest, which may be of the name as the log spells it or with its spaces tidied.
    """
    tombstones = {one for (one,) in db.execute("FROM tombstones").fetchall()}
    forgotten = []
    if tombstones:
        spellings = db.execute(f"""
            SELECT tidy(name), name FROM (SELECT DISTINCT {cells[mapping.player]} AS name FROM cells)""")
        for tidied, as_written in spellings.fetchall():
            if tombstone(game, tidied) in tombstones or tombstone(game, as_written) in tombstones:
                forgotten.append(tidied)
    db.execute(
        "CREATE TABLE forgotten_players AS SELECT unnest(?::VARCHAR[]) AS player", [forgotten]
    )
    return bool(forgotten)


def _drop_forgotten(db: Database, game: str, cells: MappedCells, mapping: LogMapping) -> int:
    if not define_forgotten(db, game, cells, mapping):
        return 0
    return _drop(
        db, "visit IN (SELECT visit FROM visits SEMI JOIN forgotten_players USING (player))"
    )


def _set_bad_aside(db: Database) -> None:
    db.execute("""
        CREATE TABLE rejects AS SELECT place, fault AS cause
        FROM choices JOIN (FROM menus WHERE fault IS NOT NULL) USING (menu) WHERE NOT has_problem""")
    if first_row(db, "FROM choices WHERE has_problem"):
        db.execute("""
            INSERT INTO rejects SELECT place, problem
            FROM offers SEMI JOIN (FROM choices WHERE has_problem) USING (place)""")
    _drop(db, "place IN (SELECT place FROM rejects)")


def count_bad(db: Database, log: RawLog, mapping: LogMapping, skip_bad: bool) -> int:
    ((count,),) = db.execute("SELECT count(*) FROM rejects").fetchall()
    if count and not skip_bad:
        things = "rows" if mapping.shape in (ATTEMPTS, PEOPLE) else "decisions"
        raise PlaytellError(
            f"{first_reject(db, log)}.\nNothing was imported. Bad {things}: {count:,}. "
            "Mend them, or give --skip-bad to import the rest."
        )
    return count


def exclude_rows(
    db: Database, game: str, cells: MappedCells, mapping: LogMapping, skip_bad: bool
) -> dict[str, int]:
    """Delete those rows, and count the decisions that were left out for each reason. The bad ones go to `rejects`."""
    left_out = {"known": 0, "repeated": 0}
    repeats.define_sources(db, cells.log, game)
    left_out["forgotten"] = _drop_forgotten(db, game, cells, mapping)
    left_out["missing"] = _drop(db, "menu IN (SELECT menu FROM menus WHERE missing)")
    _set_bad_aside(db)
    # Bad rows are reported before any question about repeats, since a bad row may be what raises it.
    count_bad(db, cells.log, mapping, skip_bad)
    if mapping.shape != OUTCOMES_ONLY:
        order.define_turns(db, cells, mapping)
        left_out |= repeats.set_repeats_aside(db, cells, mapping)
    return left_out | {"rejected": count_bad(db, cells.log, mapping, skip_bad)}


def first_reject(db: Database, log: RawLog) -> str:
    ((place, cause),) = db.execute("FROM rejects ORDER BY place LIMIT 1").fetchall()
    printable = "".join(character if character.isprintable() else " " for character in cause)
    return f"{log.where(db, place)}: {printable}"


def rejected_rows(db: Database, cells: MappedCells, mapping: LogMapping) -> Iterator[RejectedRow]:
    """Give the bad rows in the log's order. A bad decision that spans several rows gives all of them."""
    log = cells.log
    bad = "rejects"
    if mapping.shape == "long":
        bad = "(SELECT o.place, cause FROM option_rows AS o JOIN rejects AS r ON r.place = first)"
    places = [place for (place,) in db.execute(f"SELECT place FROM {bad} ORDER BY 1").fetchall()]
    locations = log.located(db, places)
    columns = ", ".join(log[name] for name in log.spelled)
    db.execute(f"""
        SELECT cause, tidy(cell({log[mapping.player]})), {columns}
        FROM {bad} JOIN {log.rows} USING (place) ORDER BY place""")
    return (
        RejectedRow(source.label, line, cause, row, player)
        for (source, line), (cause, player, *row) in zip(locations, streamed(db), strict=True)
    )
