"""How each session of a log went: the last difficulty, measure and outcome that its rows give."""

from collections.abc import Iterator

import pyarrow as pa

from warehouse.logs.mapping import OUTCOMES_ONLY, LogMapping
from warehouse.logs.parsing.cells import MappedCells
from warehouse.query.catalog import Database
from warehouse.storage.batches import schema_of


def remarks_on_outcomes(db: Database) -> Iterator[str]:
    """Say which sessions were left out or replaced. Call this after `new_outcomes`."""
    ((lacking, changed),) = db.execute("""
        SELECT count(*) FILTER (NOT is_whole), count(*) FILTER (is_whole AND figures <> (difficulty, value, outcome))
        FROM session_outcomes""").fetchall()
    if lacking:
        yield f"Sessions left out for lack of a difficulty, or of both measure and outcome: {lacking:,}."
    if changed:
        yield f"Warning: earlier outcomes that this replaces, for the same player and session: {changed:,}."


def new_outcomes(db: Database, cells: MappedCells, mapping: LogMapping, game: str) -> pa.Table:
    """Build the rows of `imported_outcomes`, leaving out forgotten players and outcomes that are stored already."""
    if not (mapping.difficulty and mapping.measure):
        return schema_of("imported_outcomes").empty_table()
    db.execute(f"""
        CREATE TABLE session_outcomes AS
        WITH rows AS (
            SELECT place, {cells.name(mapping.player)} AS who, {cells.name(mapping.session)} AS called,
                   {cells.name(mapping.regime)} AS setting, {cells.clock.sql} AS t,
                   known({cells[mapping.outcome]}) AS ending,
                   {cells.number(mapping.difficulty)} AS knob, {cells.measure()} AS amount
            FROM cells ANTI JOIN rejects USING (place)
        ), given AS (
            SELECT session_id, player, min(place) AS first, if({cells.clock.dated}, min(t), NULL) AS begun,
                   -- In a log of sessions, a time that is no date is a count of days or attempts.
                   if({mapping.shape == OUTCOMES_ONLY}, min(t), NULL) AS nth,
                   arg_max(knob, (t, place)) AS difficulty, arg_max(amount, (t, place)) AS value,
                   arg_max(ending, (t, place)) AS outcome
            FROM rows JOIN (FROM visits ANTI JOIN forgotten_players USING (player))
                ON who = player AND called IS NOT DISTINCT FROM name AND setting IS NOT DISTINCT FROM regime
            GROUP BY session_id, player
        ), stored AS (
            SELECT session_id, arg_max((difficulty, value, outcome), position) AS figures
            FROM imported_outcomes GROUP BY session_id
        )
        SELECT *, difficulty IS NOT NULL AND coalesce(value::TEXT, outcome) IS NOT NULL AS is_whole
        FROM given LEFT JOIN stored USING (session_id)""")
    found = db.sql(
        """
        SELECT session_id, $game AS game, player AS player_id, to_timestamp(begun) AS started_at,
               (SELECT coalesce(max(position), 0) FROM imported_outcomes)
                   + row_number() OVER (ORDER BY nth, first) AS position,
               difficulty, value, outcome
        FROM session_outcomes WHERE is_whole AND figures IS DISTINCT FROM (difficulty, value, outcome)""",
        params={"game": game},
    )
    return found.to_arrow_table().cast(schema_of("imported_outcomes"))
