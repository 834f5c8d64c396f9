"""How each session of a log went: the last difficulty, measure and outcome that its rows give."""

import pyarrow as pa

from warehouse.logs.cells import Cells
from warehouse.logs.mapping import LogMapping
from warehouse.query.catalog import Database
from warehouse.storage.batches import schema_of


def new_outcomes(db: Database, cells: Cells, mapping: LogMapping, game: str) -> pa.Table:
    """Rows of `imported_outcomes`, for the sessions of players who are not forgotten, unless they are stored."""
    if not (mapping.difficulty and mapping.measure):
        return schema_of("imported_outcomes").empty_table()
    found = db.sql(
        f"""
        WITH rows AS (
            SELECT place, {cells[mapping.player]} AS who, {cells[mapping.session]} AS called,
                   {cells[mapping.regime]} AS setting, {cells.clock.sql} AS t,
                   known({cells[mapping.outcome]}) AS ending,
                   {cells.number(mapping.difficulty)} AS knob, {cells.number(mapping.measure)} AS amount
            FROM cells ANTI JOIN rejects USING (place)
        ), given AS (
            SELECT session_id, player, min(place) AS first, if({cells.clock.dated}, min(t), NULL) AS begun,
                   arg_max(knob, (t, place)) AS difficulty, arg_max(amount, (t, place)) AS value,
                   arg_max(ending, (t, place)) AS outcome
            FROM rows JOIN (FROM visits ANTI JOIN buried USING (player))
                ON who = player AND called IS NOT DISTINCT FROM name AND setting IS NOT DISTINCT FROM regime
            GROUP BY session_id, player HAVING difficulty IS NOT NULL AND coalesce(value::TEXT, outcome) IS NOT NULL
        ), stored AS (
            SELECT session_id, arg_max((difficulty, value, outcome), position) AS figures
            FROM imported_outcomes GROUP BY session_id
        )
        SELECT session_id, $game AS game, player AS player_id, to_timestamp(begun) AS started_at,
               (SELECT coalesce(max(position), 0) FROM imported_outcomes)
                   + row_number() OVER (ORDER BY first) AS position,
               difficulty, value, outcome
        FROM given LEFT JOIN stored USING (session_id) WHERE figures IS DISTINCT FROM (difficulty, value, outcome)""",
        params={"game": game},
    )
    return found.to_arrow_table().cast(schema_of("imported_outcomes"))
