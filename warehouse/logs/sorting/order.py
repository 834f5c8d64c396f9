"""The order of a session's decisions: by --time, then by --order, and then as the rows of a file stand.

It holds across imports, so a late row goes in among those that are stored. Where the files leave the order
open, or a column that counts trials contradicts it, the import stops.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from infra.errors import PlaytellError
from warehouse.logs.mapping import AS_ROWS, LogMapping
from warehouse.logs.parsing.cells import MappedCells
from warehouse.logs.sorting.contradictions import refuse_order_of
from warehouse.query.catalog import Database, first_row

# The stored decisions or attempts of the sessions that this log has rows of.
_STORED_ROWS = """
    CREATE VIEW stored_rows AS
    SELECT visit, seq, coalesce(epoch_us(started_at), 0) + instant(t_s) AS instant, trial, chosen
    FROM (SELECT session_id, seq, t_s, chosen FROM decisions UNION ALL SELECT session_id, seq, t_s, level FROM attempts)
    JOIN visits USING (session_id) JOIN sessions USING (session_id)
    LEFT JOIN import_trials USING (session_id, seq)"""
# The files in which no session's clock goes forward, and some session's goes back.
_NEWEST_FIRST = """
    SELECT source FROM (
        SELECT source_of(place) AS source, arg_min({clock}, place) AS first, arg_max({clock}, place) AS last
        FROM choices WHERE coalesce(t, trial) IS NOT NULL GROUP BY source, visit)
    GROUP BY source HAVING bool_or(first > last) AND NOT bool_or(first < last)"""
# A session is mixed if its new rows come from several files, or may not all follow those that are stored.
_SPANS = """
    CREATE TABLE spans AS
    WITH given AS (
        SELECT visit, count(*) AS new, min(turn(place)) AS first,
               min(t) AS earliest, min(trial) AS first_trial,
               min(source_of(place)) < max(source_of(place)) AS has_sources
        FROM choices GROUP BY visit
    ), old AS (
        SELECT visit, count(*) AS n, max(instant) AS last_instant, max(trial) AS last_trial
        FROM stored_rows GROUP BY visit
    )
    SELECT *, coalesce(n, 0) AS stored,
           coalesce(instant(earliest) <= last_instant OR first_trial <= last_trial, false) AS overlaps_stored,
           overlaps_stored OR has_sources AS is_mixed
    FROM given LEFT JOIN old USING (visit);
    CREATE TABLE overlapped AS FROM stored_rows SEMI JOIN (FROM spans WHERE overlaps_stored) USING (visit)"""
# Rows at one time and trial whose order is unknown: no one file holds them all, or the file that does puts a new
# row before a stored one.
_TIES = """
    CREATE TABLE ties AS
    WITH mixed AS (
        SELECT visit, instant(t) AS instant, {rank} AS rank, source_of(place) AS source, place, is_repeat
        FROM all_rows SEMI JOIN (FROM spans WHERE is_mixed) USING (visit)
        UNION ALL SELECT visit, instant, {rank}, NULL, NULL, false FROM overlapped
    ), by_file AS (
        SELECT visit, instant, rank, source, count(*) AS held, count(*) FILTER (NOT is_repeat) AS kept,
               min(place) FILTER (NOT is_repeat) AS first_new,
               min(turn(place)) FILTER (NOT is_repeat) < max(turn(place)) FILTER (is_repeat) AS comes_between
        FROM mixed WHERE coalesce(instant, rank) IS NOT NULL GROUP BY visit, instant, rank, source
    )
    SELECT visit, max(first_new) AS place FROM by_file GROUP BY visit, instant, rank
    HAVING count(first_new) > 0
        AND (max(held) FILTER (source IS NOT NULL) < sum(kept) OR bool_or(comes_between))"""
# Without dates, a clock may start again in each file. Such a session's rows go file by file.
_RESTARTS = """
    CREATE TABLE restarted AS
    SELECT visit FROM ties UNION
    SELECT visit FROM overlapped
    QUALIFY (instant, {rank}) < lag((instant, {rank})) OVER (PARTITION BY visit ORDER BY seq);
    UPDATE overlapped SET instant = NULL, trial = NULL WHERE visit IN (FROM restarted)"""
# The new rows together with the stored rows that they go among, each with a unique `row`.
_TIMELINE = """
    CREATE VIEW timeline AS
    SELECT rowid AS row, visit, place, NULL::INT AS stored_seq, instant(t) AS instant, trial FROM choices
    UNION ALL SELECT rowid + {stored_from}, visit, NULL, seq, instant, trial FROM overlapped"""
# The rows at which a file comes back to a value of --order, as when trials are counted within blocks.
_RETURNS = """
    SELECT place FROM (
        SELECT place, visit, t, trial FROM choices
        WHERE visit IN (SELECT visit FROM choices GROUP BY visit, t, trial HAVING count(*) > 1)
        QUALIFY (t, trial) IS DISTINCT FROM lag((t, trial)) OVER (PARTITION BY visit, source_of(place) ORDER BY place))
    QUALIFY row_number() OVER (PARTITION BY visit, source_of(place), t, trial ORDER BY place) = 2 ORDER BY place"""


def define_turns(db: Database, cells: MappedCells, mapping: LogMapping) -> None:
    """Define `turn(place)`, by which rows sort as their files stand, or from the end of a newest-first file.

    `with_parts(rows)` adds each row's `part`: its file, and the repeated header that it is under.
    """
    db.execute(_STORED_ROWS)
    turn, backward = "place", []
    if mapping.time or mapping.order_column:
        clock = "(t, trial)" if mapping.order_column else "t"
        backward = [
            source for (source,) in db.execute(_NEWEST_FIRST.format(clock=clock)).fetchall()
        ]
    if backward:
        turn = f"if(source_of(place) IN {backward}, xor(place, {cells.log.row_bits}), place)"
    db.execute(f"""
        CREATE MACRO turn(place) AS {turn};
        CREATE MACRO with_parts(rows) AS TABLE
        SELECT r.*, (source_of(r.place), h.place) AS part
        FROM query_table(rows) AS r ASOF LEFT JOIN headers AS h ON r.place > h.place""")


def _refuse_open_order(db: Database, cells: MappedCells, mapping: LogMapping) -> None:
    """Stop if the times and the --order column leave the order of some rows unknown."""
    log = cells.log
    found = first_row(db, _RETURNS) if mapping.order_column else None
    if found:
        raise PlaytellError(
            f"{log.where(db, found[0])}: this session has had this {mapping.order!r} before, so --order would "
            "mix its blocks.\nGive --order with the column of blocks, a --session for each block, "
            f"or --order {AS_ROWS}."
        )
    is_settled = mapping.repeats == "different" or mapping.order == AS_ROWS
    if is_settled:
        return
    if found := first_row(db, "SELECT place FROM ties ORDER BY place"):
        raise PlaytellError(
            f"{log.where(db, found[0])}: a row of this session in another file has the same "
            f"{mapping.order_column or mapping.time!r}, so their order is unknown.\nGive a --session or an --order "
            f"that tells them apart, or --order {AS_ROWS} to take the files in turn. If it is the same decision "
            "with another cell changed, leave that column out: --query 'SELECT * EXCLUDE (COL) FROM log'."
        )


def _number(db: Database, keys: Sequence[str]) -> None:
    """Give each row of `timeline` its `seq`, by the keys within its session.

    Sorting row numbers and counting in NumPy is several times quicker than a window over whole rows.
    """
    ((stored_from,),) = db.execute("SELECT coalesce(max(rowid) + 1, 0) FROM choices").fetchall()
    db.execute(_TIMELINE.format(stored_from=stored_from))
    ordered = f"SELECT row::INT AS row FROM timeline ORDER BY visit, {', '.join(keys)}"
    in_order = db.sql(ordered).fetchnumpy()["row"]
    sessions = db.sql("""
        SELECT new + if(overlaps_stored, stored, 0) AS size, if(overlaps_stored, 0, stored) AS first_seq
        FROM spans ORDER BY visit""").fetchnumpy()
    # A row's seq is its position in the sorted rows, less its session's offset there, plus its first seq.
    offsets = sessions["size"].cumsum() - sessions["size"]
    shifts = (sessions["first_seq"] - offsets).astype(np.int32).repeat(sessions["size"])
    # Rows that were deleted from `choices` leave gaps in the row numbers, which keep their -1.
    seqs = np.full(in_order.max(initial=stored_from - 1) + 1, -1, np.int32)
    seqs[in_order] = np.arange(len(in_order), dtype=np.int32) + shifts
    for name, own in (("new_seqs", seqs[:stored_from]), ("moved_seqs", seqs[stored_from:])):
        db.from_arrow(pa.table({"seq": own[own >= 0]})).create(name)
    db.execute("""
        CREATE VIEW numbered AS FROM choices POSITIONAL JOIN new_seqs;
        CREATE VIEW renumbered AS
        SELECT o.* EXCLUDE (seq), o.seq AS stored_seq, m.seq FROM overlapped AS o POSITIONAL JOIN moved_seqs AS m""")


def put_in_order(db: Database, cells: MappedCells, mapping: LogMapping) -> None:
    """Define `numbered`, the new rows with their `seq`, and `renumbered`, the stored rows that they go among."""
    rank = "trial" if mapping.order_column else "NULL::DOUBLE"
    db.execute(_SPANS)
    keys = ["stored_seq NULLS LAST"] if first_row(db, "FROM overlapped") else []
    if mapping.time or mapping.order_column:
        db.execute(_TIES.format(rank=rank))
        _refuse_open_order(db, cells, mapping)
        keys = ["instant NULLS LAST", f"{rank} NULLS FIRST", *keys]
        if not cells.clock.dated:
            db.execute(_RESTARTS.format(rank=rank))
            keys.insert(0, "if(visit IN (FROM restarted), source_of(place), NULL) NULLS FIRST")
    _number(db, [*keys, "turn(place)"])
    if cells.counter and not mapping.order:
        refuse_order_of(db, cells.counter, cells.log)
