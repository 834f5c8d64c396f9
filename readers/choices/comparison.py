"""Putting the decisions of a log on sides, for the views `comparisons` and `player_changes` to compare."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from infra.errors import PlaytellError
from readers.inputs.cohorts import logged_game
from readers.population.pseudo_values import store_pseudo_values
from readers.profiles import best_reader
from warehouse import Workspace
from warehouse.games.description import Game, own_column
from warehouse.names import plain_name
from warehouse.query.catalog import literal, quoted
from warehouse.storage.landing import Writer
from warehouse.storage.runs import instant_run

_MAX_SIDES = 12
# Whole sessions go to one half or the other, unless a player has only one.
_HALVES = """
    ['early', 'late'][if(sittings > 1, 1 + (2 * sitting > sittings + 1)::INT,
                         ntile(2) OVER (PARTITION BY player_id ORDER BY moment, t_s, position, seq))]"""
_DECISIONS = """
    WITH visits AS (
        SELECT *, max(sitting) OVER (PARTITION BY player_id) AS sittings FROM (
            SELECT *, dense_rank() OVER (PARTITION BY player_id ORDER BY began, first) AS sitting FROM (
                SELECT session_id, player_id, regime, name, started_at, position,
                       min(started_at) OVER same AS began, min(position) OVER same AS first
                FROM sessions SEMI JOIN log_population USING (game, player_id)
                JOIN imported_sessions USING (session_id) WHERE game = $1
                WINDOW same AS (PARTITION BY player_id, name)))
    ), placed AS (
        SELECT session_id, position, seq, kind, offered, chosen,
               started_at + to_microseconds((1e6 * coalesce(t_s, 0))::BIGINT) AS moment, {side} AS side
        FROM (SELECT session_id, seq, t_s, kind, offered, chosen FROM decisions WHERE game = $1)
        JOIN visits USING (session_id) {state}
    )"""
_RATES = """
    SELECT session_id, side, kind, option, NULL AS trait, count(*) AS offered, avg((option = chosen)::INT) AS value
    FROM (SELECT *, unnest(offered) AS option FROM placed WHERE side IN $2 AND len(offered) > 1)
    GROUP BY session_id, side, kind, option
    UNION ALL
    SELECT session_id, side, NULL, NULL, trait, decisions, estimate
    FROM (SELECT session_id, min(side) AS side, count(*) AS decisions FROM placed
          GROUP BY session_id HAVING count(side) = count(*) AND min(side) = max(side))
    JOIN current_readings USING (session_id) WHERE reader_id = $3 AND side IN $2 AND estimate IS NOT NULL"""


class _Sides:
    """SQL that gives each decision its side."""

    def __init__(self, workspace: Workspace, game: Game, by: str) -> None:
        self._workspace, self._game, self._by, self._state = workspace, game, by, ""
        described = (
            workspace.rows(f"DESCRIBE {quoted(game.state_table)}") if game.state_table else []
        )
        kinds = {row["column_name"]: row["column_type"] for row in described[2:]}
        self.is_number = kinds.get(own_column(by)) == "DOUBLE"
        if own_column(by) in kinds:
            self.column = "state"
            self._state = f"""LEFT JOIN (SELECT session_id, seq, {quoted(own_column(by))} AS state
                              FROM {quoted(str(game.state_table))}) USING (session_id, seq)"""
        elif not (column := {"regime": "regime", "session": "name", "time": _HALVES}.get(by)):
            raise PlaytellError(
                f"Cannot compare by {by!r}. Use one of: {', '.join(['time', 'regime', 'session', *kinds])}. "
                "Another column must be imported with --state."
            )
        else:
            self.column = column

    def placed(self, side: str) -> str:
        return _DECISIONS.format(side=side, state=self._state)

    def _values(self, side: str, order: str) -> list[Any]:
        found = f"SELECT side FROM placed WHERE side IS NOT NULL GROUP BY side ORDER BY {order} LIMIT {_MAX_SIDES + 1}"
        return [
            row["side"]
            for row in self._workspace.rows(self.placed(side) + found, [self._game.name])
        ]

    def _cut(self, at: str) -> tuple[str, list[str]]:
        kind, value, names = "DOUBLE", self.column, [f"under {at}", f"{at} or more"]
        if self.column == _HALVES:
            is_dated = bool(self._values("started_at", "side"))
            kind, value = ("TIMESTAMPTZ", "moment") if is_dated else ("DOUBLE", "t_s")
            names = [f"before {at}", f"from {at}"]
        elif not self.is_number:
            raise PlaytellError(
                f"--at goes with time or a column of numbers. For {self._by}, give --sides."
            )
        try:
            cut = float(at) if kind == "DOUBLE" else datetime.fromisoformat(at)
        except ValueError:
            wanted = (
                "a number, since the logs have no dates here"
                if kind == "DOUBLE"
                else "a date such as 2026-03-01"
            )
            raise PlaytellError(f"--at must be {wanted}, not {at!r}.") from None
        # A time with no zone is UTC, as in the logs.
        cut = cut if isinstance(cut, float) or cut.tzinfo else cut.replace(tzinfo=UTC)
        given = f"{literal(str(cut))}::{kind}"
        return f"[{', '.join(map(literal, names))}][1 + ({value} >= {given})::INT]", names

    def chosen(self, at: str | None, sides: Sequence[str]) -> tuple[str, list[str]]:
        """The SQL and the names of the sides, of which the first is the baseline."""
        if (
            at is None
            and self.is_number
            and not sides
            and len(self._values("state", "side")) > _MAX_SIDES
        ):
            middle = "SELECT quantile_disc(side, 0.5) AS m, min(side) AS least FROM placed"
            (row,) = self._workspace.rows(self.placed("state") + middle, [self._game.name])
            at = f"{row['m'] if row['m'] > row['least'] else self._values('state', 'side')[1]:.12g}"
        side = "regexp_replace(state::TEXT, '\\.0$', '')" if self.is_number else self.column
        side, wanted = (side, list(sides)) if at is None else self._cut(at)
        order = "min(side::DOUBLE)" if self.is_number and at is None else "min((position, seq))"
        within = (
            f"CASE WHEN ({side}) IN ({', '.join(map(literal, wanted))}) THEN {side} END"
            if wanted
            else side
        )
        found = self._values(within, order)
        if lacking := [name for name in wanted if name not in found]:
            raise PlaytellError(
                f"No decision has a {self._by} of {lacking[0]!r}."
                if at is None
                else f"No decision is {lacking[0]}."
            )
        if not 2 <= len(found) <= _MAX_SIDES:
            advice = "Name some with --sides." if len(found) > 1 else "There is nothing to compare."
            raise PlaytellError(
                f"{self._by} has {'too many values' if len(found) > 1 else 'fewer than two values'}. {advice}"
            )
        return side, wanted or (["early", "late"] if side == _HALVES else found)


def compare(
    workspace: Workspace,
    name: str,
    by: str = "time",
    at: str | None = None,
    sides: Sequence[str] = (),
) -> str:
    """Traits are compared by the best reader that has read the sessions, where a session is all on one side."""
    game, by = logged_game(workspace, name), plain_name(by)
    if at is not None and sides:
        raise PlaytellError("Give --at or --sides, not both.")
    side, names = (placing := _Sides(workspace, game, by)).chosen(at, sides)
    reader = best_reader(workspace, name)
    # The sides are values from people's rows, so they land only with the record of whose they are.
    run = instant_run("comparison", game, 0, {"by": by, "sides": names, "reader": reader})
    run.use_logs(workspace, name)
    rows = workspace.arrow(placing.placed(side) + _RATES, [name, names, reader])
    run.add("compared_sessions", **dict(zip(rows.column_names, rows.columns, strict=True)))
    store_pseudo_values(run, workspace, reader, rows)
    Writer(workspace.path).land_tables(**run.tables())
    return run.id
