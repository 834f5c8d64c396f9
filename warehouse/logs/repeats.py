"""Telling a row that comes again from another decision that looks the same. For logs with no key.

Rows with a time of day are told apart by it. Otherwise only their order can show that one file continues
another, or continues what is stored.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from infra.errors import PlaytellError
from warehouse.logs.files.log import Log
from warehouse.query.catalog import Database

_CLEAR_BITS = (
    30  # of surprise in the choices that two files share, beyond which it is no coincidence
)
_ROW = 8  # bytes
_SETTLE = (
    "Give --repeats same if they are the same decisions, or --repeats different if not. "
    "Mapping a --session, --time or --key that tells them apart also settles it."
)


class _Stretch(NamedTuple):
    """One file's rows of one session."""

    source: int
    start: int
    content: bytes


class _Overlap(NamedTuple):
    earlier: int  # the source
    rows: slice
    is_whole: bool  # one of the two stretches is all in the other


def _carried_over(before: bytes, after: bytes) -> int:
    """The length of the longest end of one that the other starts with."""
    at = before.find(after[:_ROW], max(len(before) - len(after), 0))
    while at >= 0 and (at % _ROW or not after.startswith(memoryview(before)[at:])):
        at = before.find(after[:_ROW], at + 1)
    return len(before) - at if at >= 0 else 0


def _overlap(earlier: _Stretch, later: _Stretch) -> _Overlap:
    """Either file may be the older, and may have its newest rows first."""
    old, new = earlier.content, later.content
    head, tail = _carried_over(old, new), _carried_over(new, old)
    if old.startswith(new) or old.endswith(new):
        head = len(new)
    first, size = (0, head) if head >= tail else (len(new) - tail, tail)
    start = later.start + first // _ROW
    return _Overlap(
        earlier.source, slice(start, start + size // _ROW), size == min(len(old), len(new))
    )


def _overlaps(stretches: Sequence[_Stretch]) -> Iterator[tuple[int, _Overlap]]:
    """Each is set beside the one before, the longest so far, and any twin."""
    longest, twins = stretches[0], {stretches[0].content: stretches[0]}
    for before, one in itertools.pairwise(stretches):
        found = (
            _overlap(earlier, one) for earlier in {before, longest, twins.get(one.content, before)}
        )
        yield (
            one.source,
            max(
                found, key=lambda overlap: (overlap.rows.stop - overlap.rows.start, overlap.earlier)
            ),
        )
        longest = max(longest, one, key=lambda stretch: len(stretch.content))
        twins.setdefault(one.content, one)


def _surprise(choices: np.ndarray) -> float:
    counts = np.unique(choices, return_counts=True)[1]
    return float(-counts @ np.log2(counts / len(choices))) if len(choices) else 0.0


def _continued(db: Database, log: Log) -> np.ndarray:
    """The places of the rows that a file takes over from another."""
    rows = db.sql(f"""
        SELECT visit, {log.source_of} AS source, place, content, hash(chosen) AS choice
        FROM choices JOIN menus USING (menu) WHERE visit IN (
            SELECT visit FROM choices GROUP BY visit, content HAVING min({log.source_of}) < max({log.source_of}))
        ORDER BY visit, source, place""").fetchnumpy()
    visits, sources, by_file = rows["visit"], rows["source"], defaultdict(list)
    cuts = (
        [0, *(1 + np.flatnonzero(np.diff(visits) | np.diff(sources))).tolist(), len(visits)]
        if len(visits)
        else []
    )
    for _, own in itertools.groupby(itertools.pairwise(cuts), lambda ends: visits[ends[0]]):
        stretches = [_Stretch(int(sources[a]), a, rows["content"][a:b].tobytes()) for a, b in own]
        for source, overlap in _overlaps(stretches):
            by_file[source].append(overlap)
    repeated = np.zeros(len(visits), bool)
    for source, overlaps in sorted(by_file.items()):
        is_whole = all(overlap.is_whole for overlap in overlaps)
        bits = [_surprise(rows["choice"][overlap.rows]) for overlap in overlaps]
        if is_whole and sum(bits) >= _CLEAR_BITS:
            for overlap in overlaps:
                repeated[overlap.rows] = True
        elif max(bits) >= _CLEAR_BITS and len(overlaps) == 1:
            repeated[overlaps[0].rows] = True
        elif (
            is_whole
            or max(bits) >= _CLEAR_BITS
            or all(o.rows.stop - o.rows.start > 15 for o in overlaps)
        ):
            names = (log.sources[number].label for number in (source, overlaps[0].earlier))
            raise PlaytellError(
                "{} has rows that are also in {}, and may or may not continue it.\n".format(*names)
                + _SETTLE
            )
    return rows["place"][repeated]


def _number(db: Database, part: str) -> None:
    """`counted` says which rows are known, if each `part` is set beside what is stored."""
    db.execute(f"""
        CREATE OR REPLACE TABLE counted AS
        SELECT place, visit, part, nth <= coalesce(stored, 0) AS is_known, nth > 1 OR stored > 1 AS recurs FROM (
            SELECT place, visit, content, {part} AS part,
                   row_number() OVER (PARTITION BY visit, content, {part} ORDER BY place) AS nth FROM choices)
        LEFT JOIN (SELECT visit, content, count(*) AS stored FROM earlier GROUP BY ALL) USING (visit, content)""")


def _doubtful(db: Database) -> list[int]:
    """The parts whose known rows do not stand as they would in the stored log, or in a later copy of it."""
    rows = db.execute("""
        WITH open AS MATERIALIZED (
            FROM (SELECT visit, part, count(*) AS n, count_if(is_known) AS k, bool_or(recurs) AS recurs
                  FROM counted GROUP BY ALL HAVING k > 0)
            JOIN (SELECT visit, count(*) AS stored FROM earlier GROUP BY visit) USING (visit)
            WHERE NOT (k = n AND k = stored) AND (recurs OR k NOT IN (n, stored))
        ), ours AS (
            SELECT visit, part, string_agg(token(chosen), '' ORDER BY t, place) FILTER (is_known) AS known,
                   max((t, place)) FILTER (is_known) < min((t, place)) FILTER (NOT is_known) AS comes_first
            FROM counted SEMI JOIN open USING (visit, part)
            JOIN (SELECT place, t, menu FROM choices) USING (place) JOIN menus USING (menu) GROUP BY visit, part
        ), theirs AS (
            SELECT visit, string_agg(token(chosen), '' ORDER BY seq) AS landed
            FROM decisions JOIN (FROM visits SEMI JOIN open USING (visit)) USING (session_id) GROUP BY visit
        )
        SELECT part FROM counted SEMI JOIN earlier USING (visit)
        -- Rows that hold little more than a choice match some players' by chance, and not others'.
        WHERE (SELECT 4 * count(DISTINCT content) < count(*) FROM (FROM choices LIMIT 10000))
        GROUP BY part HAVING count(DISTINCT visit) FILTER (is_known) BETWEEN 1 AND count(DISTINCT visit) - 1
        UNION
        SELECT part FROM open JOIN ours USING (visit, part) JOIN theirs USING (visit)
        WHERE NOT if(k = n, contains(landed, known), ends_with(landed, known) AND (comes_first OR k = stored))
        ORDER BY part""").fetchall()
    return [part for (part,) in rows]


def _drop(db: Database, places: str) -> int:
    return db.execute(f"DELETE FROM choices WHERE place IN ({places})").fetchall()[0][0]


def _drop_repeated(db: Database, log: Log, repeats: str | None) -> int:
    if repeats == "same":
        return _drop(db, f"""
            SELECT place FROM (SELECT place, visit, content, row_number() OVER (
                PARTITION BY visit, content, {log.source_of} ORDER BY place) AS nth FROM choices)
            QUALIFY place > min(place) OVER (PARTITION BY visit, content, nth)""")  # fmt: skip
    db.register(
        "taken_over",
        pa.table({"place": pa.array([] if repeats else _continued(db, log), pa.int64())}),
    )
    return _drop(db, "FROM taken_over")


def _drop_stored(db: Database, log: Log, repeats: str | None) -> int:
    _number(db, "0")
    if repeats != "same" and _doubtful(db):
        _number(db, log.source_of)
        doubtful = _doubtful(db)
        db.execute("DELETE FROM counted WHERE part IN (SELECT unnest(?::BIGINT[]))", [doubtful])
        # If the other files hold all that is stored, these can only be new.
        ((spare,),) = db.execute(
            "SELECT count(*) - (SELECT count(*) FROM counted WHERE is_known) FROM earlier"
        ).fetchall()
        if spare < 0 or (doubtful and spare and not repeats):
            label = log.sources[doubtful[0]].label if doubtful else "The log"
            raise PlaytellError(
                f"{label} has rows like some that were imported, but not in their order.\n{_SETTLE}"
            )
    return _drop(db, "SELECT place FROM counted WHERE is_known")


def drop_repeats(db: Database, log: Log, repeats: str | None, dated: bool) -> dict[str, int]:
    """How many rows were in another file, and how many were stored."""
    is_timed = f"""
        SELECT bool_or(t % 3600 <> 0) AND 2 * count(DISTINCT ({log.source_of}, visit, t)) > count(*)
        FROM (FROM choices LIMIT 100000)"""
    if dated and not repeats and db.execute(is_timed).fetchall()[0][0]:
        repeats = "same"
    repeated = _drop_repeated(db, log, repeats) if len(log.sources) > 1 else 0
    known = _drop_stored(db, log, repeats) if db.execute("FROM earlier LIMIT 1").fetchall() else 0
    return {"repeated": repeated, "known": known}
