"""The run that compares the sides of a log. The views `comparisons` and `player_changes` test what it stores."""

from collections.abc import Sequence

import pyarrow as pa

from infra.errors import PlaytellError
from readers.choices.adjusting import adjustments
from readers.choices.context import ComparisonContext
from readers.choices.sides import divided
from readers.inputs.cohorts import logged_game
from readers.population.pseudo_values import store_pseudo_values
from readers.profiles import best_reader
from readers.variables.selection import select_people
from warehouse import Workspace
from warehouse.names import plain_name
from warehouse.storage.batches import rows_of, schema_of
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, instant_run

# Each session's rate for each option on each side, and then the traits of the sessions that lie on one side.
_RATES = """
    SELECT session_id, side, kind, option, NULL AS trait, count(*) AS offered, avg((option = chosen)::INT) AS value
    FROM (SELECT *, unnest(offered) AS option FROM placed WHERE side IN $3 AND len(offered) > 1)
    GROUP BY session_id, side, kind, option
    UNION ALL
    SELECT session_id, side, NULL, NULL, trait, decisions, estimate
    FROM (SELECT session_id, min(side) AS side, count(*) AS decisions FROM placed
          GROUP BY session_id HAVING count(side) = count(*) AND min(side) = max(side))
    JOIN current_readings USING (session_id) WHERE reader_id = $4 AND side IN $3 AND estimate IS NOT NULL"""
_ATTEMPTS = "SELECT session_id, seq, side FROM placed WHERE side IN $3"


def _add_rows(run: Run, table: str, rows: Sequence[dict]) -> None:
    run.add_table(table, rows_of(table, [{"run_id": run.id, **row} for row in rows]))


def _stored(run: Run, table: str) -> pa.Table:
    schema = schema_of(table)
    return pa.concat_tables(
        [schema.empty_table(), *(part.cast(schema) for part in run.results.get(table, []))]
    )


def compare(
    workspace: Workspace,
    name: str,
    by: str = "time",
    at: str | None = None,
    sides: Sequence[str] = (),
    where: str | None = None,
    adjust: Sequence[str] = (),
) -> str:
    """Store each session's rates and traits on each side, and any change in skill, and return the run's id.

    Traits come from the best reader that has read the sessions, and only from sessions that lie wholly on one side.
    """
    game, by = logged_game(workspace, name), plain_name(by)
    if at is not None and sides:
        raise PlaytellError("Give --at or --sides, not both.")
    selection = select_people(workspace, name, where)
    left_out = list(selection.left_out)
    names, placed = divided(workspace, game, by, at, sides, left_out)
    # To compare each player's early play with their later play is to ask what tenure does.
    is_of_tenure = by == "session" or (by == "time" and at is None)
    context = ComparisonContext(workspace, game, by, is_of_tenure, list(map(plain_name, adjust)))
    reader, parameters = best_reader(workspace, name), [name, left_out, names]
    # The sides are values from people's rows, so they are committed only with the record of whose they are.
    run = instant_run("comparison", game, 0, {"by": by, "sides": names, "reader": reader})
    run.use_logs(workspace, name)
    selection.record(run, name)
    if "decisions" in placed:
        rows = workspace.arrow(placed["decisions"] + _RATES, [*parameters, reader])
        run.add("compared_sessions", **dict(zip(rows.column_names, rows.columns, strict=True)))
        store_pseudo_values(run, workspace, reader, rows)
        measures = context.measures(
            placed["decisions"], parameters, rows, _stored(run, "compared_traits")
        )
        _add_rows(
            run, "context_adjustments", [row for one in measures for row in adjustments(one, names)]
        )
    if "attempts" in placed:
        from readers.skill.comparison import skill_changes  # Only such a game pays for its kernels.

        attempts = workspace.arrow(placed["attempts"] + _ATTEMPTS, parameters)
        changes = skill_changes(workspace, name, attempts, names, left_out)
        _add_rows(run, "compared_skill", [one.whole for one in changes])
        if context.has_tenure:
            _add_rows(run, "context_adjustments", [one.at_equal_practice for one in changes])
    Writer(workspace.path).land_tables(**run.tables())
    return run.id
