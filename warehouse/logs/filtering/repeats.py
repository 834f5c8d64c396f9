"""Which rows are repeats of others.

A row is identified by its player, its session and its key, or without a key by all its cells. Identical rows
with no key are one decision only where that is certain. Otherwise the user is asked.
"""

import pyarrow as pa

from infra.digests import derive_seed
from infra.errors import PlaytellError
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.mapping import LogMapping
from warehouse.logs.parsing.cells import MappedCells
from warehouse.query.catalog import Database, first_row

_SETTLE = (
    "Give --repeats same if they are the same decisions, or --repeats different if not. "
    "A --session, --time or --key that tells them apart also settles it."
)
_QUARTER_HOUR_S = 900  # a bare date is a whole number of these in every time zone

# With a key, a later row with the same content is a repeat, and one with other content is bad. Stored rows have
# the place -1, so that they come first.
_BY_KEY = """
    CREATE TABLE firsts AS
    SELECT visit, key, min(place) AS first, arg_min(content, place) AS content
    FROM (SELECT visit, key, content, place FROM choices
          UNION ALL SELECT visit, key, content, -1 FROM earlier SEMI JOIN choices USING (visit, key))
    GROUP BY visit, key HAVING count(*) > 1;
    INSERT INTO rejects
    SELECT place, CASE WHEN first < 0 THEN 'this row has changed since its key was imported'
                       ELSE 'an earlier row has the same key and other content (is a --session missing?)' END
    FROM choices AS c JOIN firsts AS f USING (visit, key) WHERE c.content <> f.content;
    DELETE FROM choices WHERE place IN (SELECT place FROM rejects);
    INSERT INTO repeats
    SELECT place, first < 0, false FROM choices JOIN firsts USING (visit, key) WHERE place > first"""

# A DataFrame has no path, so its origin is a digest of all its rows. A file of just those rows is that DataFrame.
_FRAME_ORIGINS = """
    UPDATE sources SET origin = whole FROM (
        SELECT source_of(place) AS frame, sum(xor(content, session)) % (1::HUGEINT << 64) AS whole
        FROM choices JOIN (SELECT visit, short_digest(session_id) AS session FROM visits) USING (visit)
        GROUP BY frame)
    WHERE source = frame AND (origin IS NULL OR whole IN (SELECT row_key FROM import_rows))"""
# How many copies of each given row are stored, from each origin. Rows that an earlier release imported have no
# origin, and their files cannot be known now, so their run stands in for it.
_MATCHES = """
    CREATE TABLE matches AS
    SELECT visit, content, key AS origin, if(key IS NULL, run_id, NULL) AS run_id, count(*) AS stored
    FROM earlier SEMI JOIN choices USING (visit, content) GROUP BY ALL;
    CREATE TABLE imported_before (place BIGINT)"""
# The rows of each origin that has come again in full, perhaps with more.
_COME_AGAIN = """
    INSERT INTO imported_before
    WITH given AS (
        SELECT place, visit, content, {origin} AS origin,
               row_number() OVER (PARTITION BY visit, content, {origin} ORDER BY turn(place)) AS nth
        FROM choices JOIN sources ON source = source_of(place) ANTI JOIN imported_before USING (place)
    ), found AS MATERIALIZED (
        SELECT m.origin, run_id, stored, nth, place FROM matches AS m JOIN given AS g
        ON m.visit = g.visit AND m.content = g.content AND m.origin IS NOT DISTINCT FROM g.origin
    ), whole AS (
        SELECT origin, run_id, count(*) FROM found WHERE nth <= stored GROUP BY ALL
        INTERSECT
        SELECT row_key, if(row_key IS NULL, run_id, NULL), count(*) FROM import_rows
        WHERE row_key IS NULL OR row_key IN (SELECT origin FROM sources) GROUP BY ALL
    )
    SELECT place FROM found AS f
    SEMI JOIN whole AS w ON f.origin IS NOT DISTINCT FROM w.origin AND f.run_id IS NOT DISTINCT FROM w.run_id
    GROUP BY place, nth HAVING nth <= sum(stored)"""
# A session that has come again with no new row needs none of the slow search for twins.
_SETTLED = """
    CREATE TABLE unsettled AS SELECT DISTINCT visit FROM choices ANTI JOIN imported_before USING (place);
    INSERT INTO repeats SELECT place, true, false FROM choices ANTI JOIN unsettled USING (visit)"""
# A twin is a row that may repeat another. To find them, a session's rows are cut into stretches: a new one starts
# at each file, repeated header, time or trial. Identical rows within a stretch are different decisions, so the
# nth of them is a twin only if the workspace or an earlier stretch also has n of them.
_TWINS = """
    CREATE TABLE alike AS
    WITH marked AS (
        SELECT place, visit, content, t, part,
               (part, t, trial) IS DISTINCT FROM lag((part, t, trial)) OVER in_order AS starts
        FROM with_parts(choices) SEMI JOIN unsettled USING (visit)
        WHERE visit IN (SELECT visit FROM choices GROUP BY visit, content HAVING count(*) > 1
                        UNION SELECT visit FROM matches)
        WINDOW in_order AS (PARTITION BY visit ORDER BY source_of(place), turn(place))
    ), stretches AS (
        SELECT *, count_if(starts) OVER (PARTITION BY visit ORDER BY source_of(place), turn(place)) AS stretch
        FROM marked
    ), numbered AS (
        SELECT *, row_number() OVER (PARTITION BY visit, content, stretch ORDER BY turn(place)) AS nth
        FROM stretches
    )
    SELECT place, visit, t, stretch, nth > 1 OR coalesce(stored, 0) > 1 AS recurs,
           nth <= coalesce(stored, 0) AS is_stored, arg_min(place, stretch) OVER copies AS original,
           -- Where saves follow each other with no header, the first may run into the second. The last is whole.
           max(stretch) OVER (PARTITION BY visit, content, part, nth)
               < max(stretch) OVER (PARTITION BY visit, content, part) AS is_surplus,
           is_stored OR is_surplus OR place <> original AS is_twin
    FROM numbered
    LEFT JOIN (SELECT visit, content, sum(stored) AS stored FROM matches GROUP BY ALL) USING (visit, content)
    WINDOW copies AS (PARTITION BY visit, content, nth);
    INSERT INTO repeats SELECT place, is_stored, recurs FROM alike WHERE is_twin"""
# The twins that a time of day shows to be repeats. Where rows of a session share a time, it cannot show that for
# one row alone, so the twins must be all of the file's rows over some period.
_NAMED_BY_TIME = """
    WITH shared AS (
        SELECT visit FROM alike GROUP BY visit, stretch HAVING count(*) > 1
        UNION SELECT visit FROM stored_rows SEMI JOIN alike USING (visit)
        GROUP BY visit, instant HAVING count(*) > 1
    ), periods AS (
        SELECT *, min(t) FILTER (is_twin) OVER file AS since, max(t) FILTER (is_twin) OVER file AS until
        FROM alike WINDOW file AS (PARTITION BY visit, source_of(place))
    )
    SELECT place FROM periods
    QUALIFY t IS NOT NULL AND (is_stored OR source_of(original) <> source_of(place))
        AND (visit NOT IN (FROM shared) OR since < until
             AND bool_and(is_twin OR t <= since OR t >= until) OVER (PARTITION BY visit, source_of(place)))"""
# Repeats whose order contradicts the rows that they would repeat. With no trial numbers, the choices that a file
# has at one time must be an unbroken run of those that the session will have.
_OUT_OF_LINE = """
    WITH given AS (
        SELECT visit, instant(t) AS instant, min(place) FILTER (is_repeat) AS place,
               string_agg(token(chosen), '' ORDER BY turn(place)) AS choices
        FROM with_parts(all_rows) JOIN menus USING (menu) SEMI JOIN repeated USING (visit) WHERE trial IS NULL
        GROUP BY visit, instant, part HAVING count(*) > 1 AND bool_or(is_repeat AND ({strict} OR recurs))
    ), merged AS (
        SELECT visit, instant, string_agg(token(chosen), '' ORDER BY seq NULLS LAST, turn(place)) AS choices
        FROM (SELECT visit, instant, seq, chosen FROM stored_rows UNION ALL BY NAME
              SELECT visit, instant(t) AS instant, place, chosen FROM choices JOIN menus USING (menu))
        SEMI JOIN given USING (visit) GROUP BY visit, instant
    )
    SELECT place FROM given AS g JOIN merged AS m ON g.visit = m.visit AND g.instant IS NOT DISTINCT FROM m.instant
    WHERE NOT contains(m.choices, g.choices) ORDER BY place"""


def define_sources(db: Database, log: RawLog, game: str) -> None:
    """Give each source an `origin`: the digest that is stored with its rows, to know it when it comes again."""
    addresses = [source.address for source in log.sources]
    origins = pa.array([derive_seed(game, one) if one else None for one in addresses], pa.uint64())
    numbers = pa.array(range(len(origins)), pa.int64())
    db.from_arrow(pa.table({"source": numbers, "origin": origins})).create("sources")
    db.execute(f"CREATE MACRO source_of(place) AS {log.source_of}")
    if None in addresses or first_row(db, "FROM import_rows"):
        db.execute(_FRAME_ORIGINS)


def _find_imported_before(db: Database) -> None:
    if first_row(db, "FROM matches WHERE origin IS NOT NULL"):
        db.execute(_COME_AGAIN.format(origin="origin"))
    if first_row(db, "FROM matches WHERE origin IS NULL"):
        db.execute(_COME_AGAIN.format(origin="NULL::UBIGINT"))


def _refuse_doubtful(db: Database, cells: MappedCells) -> None:
    """Stop at a twin, unless its file has come again or its time of day shows it to be a repeat."""
    doubtful = "SELECT place, original, is_stored FROM alike ANTI JOIN imported_before USING (place) WHERE is_twin"
    if cells.clock.dated and first_row(db, f"FROM choices WHERE t % {_QUARTER_HOUR_S} <> 0"):
        doubtful += f" AND place NOT IN ({_NAMED_BY_TIME})"
    if found := first_row(db, f"{doubtful} ORDER BY is_surplus, place"):
        place, original, is_stored = found
        other = "one that was imported" if is_stored else f"that at {cells.log.where(db, original)}"
        raise PlaytellError(
            f"{cells.log.where(db, place)}: this row is identical to {other}, and may be a repeat.\n{_SETTLE}"
        )


def _find_twins(db: Database, cells: MappedCells, mapping: LogMapping) -> None:
    db.execute(_MATCHES)
    has_stretches = len(cells.log.sources) > 1 or mapping.time or cells.counter
    if not (has_stretches or first_row(db, "FROM headers") or first_row(db, "FROM matches")):
        return
    if not mapping.repeats:
        _find_imported_before(db)
    db.execute(_SETTLED)
    db.execute(_TWINS)
    if not mapping.repeats and first_row(db, "FROM alike WHERE is_twin"):
        _refuse_doubtful(db, cells)


def _refuse_out_of_line(db: Database, log: RawLog, mapping: LogMapping) -> None:
    if found := first_row(db, _OUT_OF_LINE.format(strict=mapping.repeats is None)):
        advice = "Give a --time, --order or --key that says which they are, or --replace the logs."
        raise PlaytellError(
            f"{log.where(db, found[0])}: rows from here on are like others, but not in their order.\n"
            + (advice if mapping.repeats else _SETTLE)
        )


def set_repeats_aside(db: Database, cells: MappedCells, mapping: LogMapping) -> dict[str, int]:
    """Move the repeats from `choices` to `repeated`. Returns how many were stored already, and how many came twice."""
    db.execute("""
        CREATE VIEW earlier AS SELECT visit, run_id, row_key AS key, row_digest AS content
        FROM import_rows JOIN visits USING (session_id);
        CREATE TABLE repeats (place BIGINT, is_stored BOOLEAN, recurs BOOLEAN)""")
    if mapping.repeats != "different":
        if mapping.is_keyed:
            db.execute(_BY_KEY)
        else:
            _find_twins(db, cells, mapping)
    db.execute("""
        CREATE TABLE repeated AS
        SELECT place, visit, t, trial, menu, is_stored, recurs FROM choices JOIN repeats USING (place);
        DELETE FROM choices WHERE place IN (SELECT place FROM repeats);
        CREATE VIEW all_rows AS SELECT *, true AS is_repeat FROM repeated
        UNION ALL BY NAME SELECT place, visit, t, trial, menu, false AS is_repeat FROM choices""")
    counted = "SELECT count(*) FILTER (is_stored), count(*) FILTER (NOT is_stored) FROM repeated"
    ((known, twice),) = db.execute(counted).fetchall()
    if (known or twice) and not mapping.is_keyed:
        _refuse_out_of_line(db, cells.log, mapping)
    return {"known": known, "repeated": twice}
