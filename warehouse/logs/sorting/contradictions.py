"""Checks that no unmapped column of trials or times contradicts the order of the rows.

Such a column never moves a row. If it disagrees with their order, the import stops and asks the user.
"""

from infra.errors import PlaytellError
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.mapping import AS_ROWS, LogMapping
from warehouse.logs.parsing.counters import TIME_NAME, unmapped_columns
from warehouse.logs.parsing.values import LEAST_UNIX_TIME
from warehouse.query.catalog import Database, first_row, literal

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 5000, 100  # bound the search for an unnamed counter
_LEAST_IN_SESSION, _LEAST_IN_ALL = 3, 8  # with fewer rows, a column may count them by chance
_SHARE_OF_SESSIONS = 0.8  # that a column must number, to pass for a counter
# A shuffled counter has at least this many steps back for each step forward. One that restarts in blocks has fewer.
_STEPS_BACK_IF_SHUFFLED = 2 / 3

# The first row at which a counter goes back, if that cannot be the start of a new block. It cannot be if no value
# comes twice in any session, if some session has each value once, or if the counter goes back too often.
_STEPS = f"""
    WITH merged AS NOT MATERIALIZED (
        SELECT visit, seq, instant(t) AS instant, trial, place FROM numbered
        UNION ALL SELECT visit, seq, instant, trial, NULL FROM renumbered
    ), steps AS (
        SELECT visit, instant, place, trial, trial - lag(trial) OVER moment AS step,
               coalesce(place, lag(place) OVER moment) AS near
        FROM merged WHERE trial IS NOT NULL
            AND visit IN (SELECT visit FROM merged GROUP BY visit HAVING min(trial - seq) < max(trial - seq))
        WINDOW moment AS (PARTITION BY visit, instant ORDER BY seq)
    ), sessions AS (
        SELECT min(near) FILTER (step < 0) AS place, count(*) FILTER (step < 0) AS back,
               count(*) FILTER (step > 0) AS forward, count(DISTINCT trial) = count(*) AS is_unique,
               is_unique AND max(trial) - min(trial) + 1 = count(*) AND count(*) >= {_LEAST_IN_SESSION} AS is_whole
        FROM steps GROUP BY visit, instant
    )
    SELECT min(place) FROM sessions HAVING min(place) IS NOT NULL AND (
        bool_and(is_unique) OR bool_or(is_whole AND back > 0)
        OR sum(back) > {_STEPS_BACK_IF_SHUFFLED} * sum(forward))"""


def _refusal(
    name: str, where: str, role: str = "count trials", option: str = "--order"
) -> PlaytellError:
    return PlaytellError(
        f"{where}: the column {name!r} seems to {role}, and the rows are not in its order.\n"
        f"Give {option} {name} to follow it, or --order {AS_ROWS} to keep the rows as they stand."
    )


def refuse_order_of(db: Database, name: str, log: RawLog) -> None:
    """Refuse `numbered` if the counter goes back in it, other than by starting again."""
    if found := first_row(db, _STEPS):
        raise _refusal(name, log.where(db, found[0]))


def refuse_unmapped_time(db: Database, log: RawLog, mapping: LogMapping) -> None:
    """Refuse a log whose ISO or Unix times go back within a session, if their column is named as times are."""
    for name in filter(TIME_NAME.fullmatch, unmapped_columns(log, mapping)):
        found = first_row(
            db,
            f"""WITH times AS (
                SELECT place, try_cast({log[name]} AS DOUBLE) AS number,
                       if(number >= {LEAST_UNIX_TIME}, number, epoch(try_cast({log[name]} AS TIMESTAMPTZ))) AS moment
                FROM (FROM {log.rows} LIMIT {_SAMPLED_ROWS})
            )
            SELECT place FROM times JOIN choices USING (place) WHERE moment IS NOT NULL
            QUALIFY moment < lag(moment) OVER (PARTITION BY visit ORDER BY place) ORDER BY place""",
        )
        if found:
            raise _refusal(name, log.where(db, found[0]), "hold times", "--time")


def refuse_unnamed(db: Database, log: RawLog, mapping: LogMapping) -> None:
    """Refuse a log in which any column numbers each session's rows one by one, in another order than theirs."""
    names = unmapped_columns(log, mapping)[:_SAMPLED_COLUMNS]
    if not names:
        return
    session = ", ".join(log[name] for name in (mapping.player, mapping.session) if name)
    numbers = ", ".join(f"try_cast({log[name]} AS DOUBLE)" for name in names)
    found = first_row(
        db,
        f"""WITH cells AS (
            SELECT place, hash({session}) AS session, unnest([{", ".join(map(literal, names))}]) AS name,
                   unnest([{numbers}]) AS number
            FROM (FROM {log.rows} LIMIT {_SAMPLED_ROWS})
        ), sessions AS (
            SELECT name, min(place) AS place, count(*) AS n,
                   count(DISTINCT number) = n AND max(number) - min(number) + 1 = n AS counts,
                   counts AND list(number ORDER BY place) <> list(number ORDER BY number) AS disagrees
            FROM cells WHERE number IS NOT NULL GROUP BY name, session, source_of(place)
            HAVING n >= {_LEAST_IN_SESSION}
        )
        SELECT name, min(place) FILTER (disagrees) FROM sessions GROUP BY name
        HAVING bool_or(disagrees) AND avg(counts::INT) >= {_SHARE_OF_SESSIONS} AND sum(n) >= {_LEAST_IN_ALL}
        ORDER BY name""",
    )
    if found:
        name, place = found
        raise _refusal(name, log.where(db, place))
