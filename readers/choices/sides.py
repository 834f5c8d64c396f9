"""Dividing the decisions or attempts of a log into *sides*, such as two periods or two groups."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from infra.errors import PlaytellError
from readers.inputs.cohorts import games_with_attempts, logged_games
from readers.variables.table import ARM, VariableTable
from warehouse import Workspace
from warehouse.games.description import Game, own_column
from warehouse.query.catalog import literal, quoted

_MOST_SIDES = 12  # more could not be read in one table
_KEY_COLUMNS = 2  # a state table starts with session_id and seq
# Whole sessions go to one half or the other, unless a player has only one.
_HALVES = """
    ['early', 'late'][if(sittings > 1, 1 + (2 * sitting > sittings + 1)::INT,
                         ntile(2) OVER (PARTITION BY player_id ORDER BY moment, t_s, position, seq))]"""
# How long someone plays depends on whether they win, so their own halves would differ even if their skill did not.
# Attempts are instead divided after the same number of rows for everyone.
_FIRST_ATTEMPTS = """
    ['early', 'late'][1 + (row_number() OVER (PARTITION BY player_id ORDER BY started_at NULLS FIRST, position, seq) > (
        SELECT median(size) / 2 FROM (SELECT count(*) AS size FROM attempts JOIN visits USING (session_id)
                                      GROUP BY player_id)))::INT]"""
_HALVES_OF = {"decisions": _HALVES, "attempts": _FIRST_ATTEMPTS}
# Defines the table `placed`, which has every row of the log with its side. Its parameters are the game and the
# players who are left out.
_PLACED = """
    WITH visits AS (
        SELECT *, max(sitting) OVER (PARTITION BY player_id) AS sittings FROM (
            SELECT *, dense_rank() OVER (PARTITION BY player_id ORDER BY began, first) AS sitting FROM (
                SELECT session_id, player_id, regime, name, started_at, position,
                       min(started_at) OVER (PARTITION BY player_id) AS joined_at,
                       min(started_at) OVER same AS began, min(position) OVER same AS first
                FROM sessions SEMI JOIN log_population USING (game, player_id)
                JOIN imported_sessions USING (session_id) SEMI JOIN {table} USING (session_id)
                WHERE game = $1 AND player_id NOT IN (SELECT unnest($2::TEXT[]))
                WINDOW same AS (PARTITION BY player_id, name)))
    ), placed AS (
        SELECT made.*, position, player_id, sitting, joined_at,
               started_at + to_microseconds((1e6 * coalesce(t_s, 0))::BIGINT) AS moment, {side} AS side
        FROM (FROM {table} WHERE game = $1) AS made
        JOIN visits USING (session_id) {state}
    )"""


class _Sides(NamedTuple):
    expression: str  # SQL for a decision's side
    names: list[str]  # the first is the baseline


def _threshold(at: str, is_date: bool) -> str:
    """The value of `--at`, as an SQL literal. A time with no zone is UTC, as in the logs."""
    try:
        if not is_date:
            return f"{literal(str(float(at)))}::DOUBLE"
        moment = datetime.fromisoformat(at)
    except ValueError:
        wanted = (
            "a date such as 2026-03-01"
            if is_date
            else "a number, since the logs have no dates here"
        )
        raise PlaytellError(f"--at must be {wanted}, not {at!r}.") from None
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=UTC)
    return f"{literal(str(moment))}::TIMESTAMPTZ"


class _Divider:
    """Writes the SQL that divides a game's decisions or attempts by time, regime, session, state or a variable."""

    def __init__(
        self, workspace: Workspace, game: Game, table: str, by: str, left_out: list[str]
    ) -> None:
        self._workspace, self._parameters = workspace, [game.name, left_out]
        variables = VariableTable(workspace, game.name)
        self._table, self._halves = table, _HALVES_OF[table]
        built_in_columns = {"regime": "regime", "session": "name", "time": self._halves}
        self._by = by
        state_types = {}
        if game.state_table:
            described = workspace.rows(f"DESCRIBE {quoted(game.state_table)}")[_KEY_COLUMNS:]
            state_types = {row["column_name"]: row["column_type"] for row in described}
        self._is_numeric = state_types.get(own_column(by)) == "DOUBLE"
        if own_column(by) in state_types:
            self._column = "state"
            self._state_join = f"""LEFT JOIN (SELECT session_id, seq, {quoted(own_column(by))} AS state
                                   FROM {quoted(str(game.state_table))}) USING (session_id, seq)"""
        elif by in built_in_columns:
            self._column = built_in_columns[by]
            self._state_join = ""
        elif by in variables.imported:
            self._column, self._is_numeric = "state", variables.get(by).numbers is not None
            self._state_join = f"""LEFT JOIN (SELECT player_id, {"number" if self._is_numeric else "text"} AS state
                FROM person_variables WHERE game = $1 AND variable = {literal(by)}) USING (player_id)"""
        elif by == ARM and len(variables.assigned):
            self._column = "state"
            self._state_join = """LEFT JOIN (SELECT player_id, arm AS state FROM assigned_arms WHERE game = $1)
                                  USING (player_id)"""
        else:
            known = ", ".join(["time", "regime", "session", *state_types, *variables.imported])
            raise PlaytellError(
                f"Cannot compare by {by!r}. Use one of: {known}. Another column must be imported with --state or "
                "--people."
            )

    def placed(self, side: str) -> str:
        """The start of a query, in which `placed` has each decision with that expression as its `side`."""
        return _PLACED.format(table=self._table, side=side, state=self._state_join)

    def _values(self, side: str, order: str = "side") -> list[Any]:
        """The first values of that expression. There is one more than `_MOST_SIDES` if it has too many."""
        query = f"SELECT side FROM placed WHERE side IS NOT NULL GROUP BY side ORDER BY {order} LIMIT {_MOST_SIDES + 1}"
        rows = self._workspace.rows(self.placed(side) + query, self._parameters)
        return [row["side"] for row in rows]

    def _median(self) -> str:
        """The median of a numeric column. If that is also its least value, the next, so that neither side is empty."""
        query = "SELECT quantile_disc(side, 0.5) AS median, min(side) AS least FROM placed"
        (row,) = self._workspace.rows(self.placed("state") + query, self._parameters)
        cut = row["median"] if row["median"] > row["least"] else self._values("state")[1]
        return f"{cut:.12g}"

    def _cut_at(self, at: str) -> _Sides:
        if self._column == self._halves:
            is_date = bool(self._values("started_at"))
            value = "moment" if is_date else "t_s"
            names = [f"before {at}", f"from {at}"]
        elif self._is_numeric:
            is_date = False
            value = self._column
            names = [f"under {at}", f"{at} or more"]
        else:
            raise PlaytellError(
                f"--at goes with time or a column of numbers. For {self._by}, give --sides."
            )
        listed = ", ".join(map(literal, names))
        return _Sides(f"[{listed}][1 + ({value} >= {_threshold(at, is_date)})::INT]", names)

    def _occurring(self, wanted: _Sides, order: str) -> list[str]:
        """Those of the wanted sides that some decision is on. If none is named, all that occur."""
        side = wanted.expression
        if wanted.names:
            side = (
                f"CASE WHEN ({side}) IN ({', '.join(map(literal, wanted.names))}) THEN {side} END"
            )
        return self._values(side, order)

    def sides(self, at: str | None, names: Sequence[str]) -> _Sides:
        """The two sides of `at`, or else the named values, or else all values.

        A numeric column that has too many values is cut at its median.
        """
        if (
            at is None
            and self._is_numeric
            and not names
            and len(self._values("state")) > _MOST_SIDES
        ):
            at = self._median()
        order = "min((position, seq))"  # of first appearance
        if at is not None:
            wanted = self._cut_at(at)
        elif self._is_numeric:
            wanted = _Sides("regexp_replace(state::TEXT, '\\.0$', '')", list(names))
            order = "min(side::DOUBLE)"
        else:
            wanted = _Sides(self._column, list(names))

        found = self._occurring(wanted, order)
        lacking = [name for name in wanted.names if name not in found]
        if lacking and at is None:
            raise PlaytellError(
                f"No {self._table.removesuffix('s')} has a {self._by} of {lacking[0]!r}."
            )
        if lacking:
            raise PlaytellError(f"No {self._table.removesuffix('s')} is {lacking[0]}.")
        if len(found) < 2:
            raise PlaytellError(
                f"{self._by} has fewer than two values. There is nothing to compare."
            )
        if len(found) > _MOST_SIDES:
            raise PlaytellError(f"{self._by} has too many values. Name some with --sides.")
        if wanted.names:
            return wanted
        return wanted._replace(
            names=["early", "late"] if wanted.expression == self._halves else found
        )


def divided(
    workspace: Workspace,
    game: Game,
    by: str,
    at: str | None,
    sides: Sequence[str],
    left_out: list[str],
) -> tuple[list[str], dict[str, str]]:
    """Name the sides, and give the start of a query for each of the game's tables that has those sides."""
    games_of = {"decisions": logged_games(workspace), "attempts": games_with_attempts(workspace)}
    tables = [table for table, games in games_of.items() if game.name in games]
    if not tables:
        raise PlaytellError(
            f"{game.name} has no decisions or attempts. To compare its people, give --outcome."
        )
    found, refusals = {}, []
    for table in tables:
        divider = _Divider(workspace, game, table, by, left_out)
        try:
            side, names = divider.sides(at, sides)
        except PlaytellError as refusal:
            refusals.append(refusal)
        else:
            found[table] = names, divider.placed(side)
    if not found:
        raise refusals[0]
    first_names, _ = next(iter(found.values()))
    queries = {
        table: query for table, (names, query) in found.items() if set(names) == set(first_names)
    }
    return first_names, queries
