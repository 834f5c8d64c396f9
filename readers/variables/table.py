"""Each person's variables: the columns of the table of people, and those that are derived from the logs."""

import functools
import re
from typing import NamedTuple

import pyarrow as pa

from infra.errors import PlaytellError
from warehouse import Workspace
from warehouse.games.description import IMPORTED, own_column
from warehouse.names import plain_name
from warehouse.query.catalog import quoted
from warehouse.storage.runs import stored_game

_MOST_NAMED = 30
_LEAST_SHARE_OF_NUMBERS = 0.9  # as in `import`. The other cells of such a column are missing.
_RETENTION = re.compile(r"retained_(?P<first>\d{1,4})(?:_(?P<last>\d{1,4}))?d")
_EVERYONE = """SELECT player_id FROM _logged_players WHERE game = $1
               UNION SELECT player_id FROM imported_variables WHERE game = $1
               UNION SELECT player_id FROM assigned_arms WHERE game = $1 ORDER BY 1"""
_THEIR_SESSIONS = "(FROM sessions WHERE game = $1 AND source = 'imported')"
_TOTALS = {
    "sessions": f"""SELECT player_id, count(DISTINCT session_id) AS number FROM (
                        SELECT player_id, session_id FROM {_THEIR_SESSIONS}
                        UNION ALL SELECT player_id, session_id FROM imported_outcomes WHERE game = $1) GROUP BY 1""",
    "decisions": f"""SELECT player_id, sum(taken) AS number
                     FROM choice_counts JOIN {_THEIR_SESSIONS} USING (session_id) GROUP BY 1""",
    "attempts": f"""SELECT player_id, sum(attempts) AS number
                    FROM attempts JOIN {_THEIR_SESSIONS} USING (session_id) GROUP BY 1""",
}
# The log's last day may be incomplete, so a player counts only if their window closed before it. A few rows that are
# dated in the future, or long after all the others, come from a wrong clock and do not move that day.
# With $4, players are followed from the day on which the service assigned them, even if they never played.
_RETAINED = """
    WITH days AS (FROM active_days WHERE game = $1),
    totals AS (
        SELECT day, (day - lag(day) OVER (ORDER BY day) > 7 OR day > current_date + 1)
                    AND sum(count(*)) OVER (ORDER BY day DESC) < 0.02 * sum(count(*)) OVER () AS is_stray
        FROM days GROUP BY day
    ),
    ending AS (SELECT max(day) AS last_day FROM totals WHERE day < ALL (SELECT day FROM totals WHERE is_stray)),
    assigned AS (
        SELECT player_id, (assigned_at AT TIME ZONE 'UTC')::DATE AS assigned_day FROM assigned_arms, ending
        WHERE game = $1 AND $4 QUALIFY min(assigned_day) OVER () <= last_day
    ),
    origins AS (
        SELECT player_id, coalesce(assigned_day, first_day) AS origin
        FROM (SELECT player_id, min(day) AS first_day FROM days GROUP BY player_id) FULL JOIN assigned USING (player_id)
    )
    SELECT player_id,
           if(origin + $3::INT < last_day, (count(*) FILTER (day - origin BETWEEN $2 AND $3) > 0)::INT, NULL) AS number
    FROM origins LEFT JOIN days USING (player_id), ending GROUP BY player_id, origin, last_day"""
ARM = "arm"


class Variable(NamedTuple):
    """One variable's values, by player. Those who have none are left out."""

    name: str
    texts: dict[str, str]
    numbers: dict[str, float] | None  # None if the variable holds text
    lack: str  # why a person may have no value, in words
    is_censored: bool = False  # whether those who lack it only joined too late


def _of_numbers(name: str, numbers: dict[str, float], lack: str) -> Variable:
    texts = {player: f"{number:.12g}" for player, number in numbers.items()}
    return Variable(name, texts, numbers, lack)


def _by_player(rows: pa.Table, column: str) -> dict:
    known = rows.filter(rows[column].is_valid())
    return dict(zip(known["player_id"].to_pylist(), known[column].to_pylist(), strict=True))


class VariableTable:
    """The variables of one game's people. An imported column hides a derived variable of the same name.

    Attributes:
        from_assignment: Whether retention is counted from the day on which the service gave a player their arm.
    """

    def __init__(self, workspace: Workspace, game: str) -> None:
        self._workspace, self._game = workspace, game
        self.from_assignment = False

    @functools.cached_property
    def assigned(self) -> pa.Table:
        """The rows of `assigned_arms`. There are none if a column of the user's is called `arm`."""
        is_hidden = ARM in self.imported or ARM in self._in_logs
        return self._workspace.arrow(
            "FROM assigned_arms WHERE game = ? AND NOT ?", [self._game, is_hidden]
        )

    @functools.cached_property
    def players(self) -> list[str]:
        """Everyone in the logs or in the table of people."""
        return self._workspace.arrow(_EVERYONE, [self._game])["player_id"].to_pylist()

    @functools.cached_property
    def imported(self) -> list[str]:
        sql = "SELECT DISTINCT variable FROM imported_variables WHERE game = ? ORDER BY 1"
        return [row["variable"] for row in self._workspace.rows(sql, [self._game])]

    @functools.cached_property
    def _in_logs(self) -> dict[str, str]:
        """For each column of the logs, SQL for its rows, with their `session_id` and `value`."""
        columns = {"regime": "SELECT session_id, regime AS value FROM sessions"}
        game = stored_game(self._workspace, self._game, IMPORTED)
        if game and game.state_table:
            table = quoted(game.state_table)
            for name in self._workspace.arrow(f"FROM {table} LIMIT 0").column_names[2:]:
                columns[name] = f"SELECT session_id, {quoted(name)} AS value FROM {table}"
        return columns

    def has(self, name: str) -> bool:
        known = name in (*self.imported, *_TOTALS) or own_column(name) in self._in_logs
        return known or (name == ARM and len(self.assigned) > 0) or bool(_RETENTION.fullmatch(name))

    def unknown(self, name: str) -> PlaytellError:
        names = [*self.imported, *_TOTALS, "retained_7d"][:_MOST_NAMED]
        return PlaytellError(
            f"{self._game} has no variable {name[:60]!r}. It has: {', '.join(names)}. "
            "To add one, use `playtell import --people`."
        )

    def _imported(self, name: str) -> Variable:
        rows = self._workspace.arrow(
            "FROM person_variables WHERE game = ? AND variable = ?", [self._game, name]
        )
        texts, numbers = _by_player(rows, "text"), _by_player(rows, "number")
        lack = f"no value of {name}"
        if len(numbers) < _LEAST_SHARE_OF_NUMBERS * len(texts):
            return Variable(name, texts, None, lack)
        variable = _of_numbers(name, numbers, lack)
        # Yes and no keep their words, in one spelling each.
        words = {number: texts[one] for one, number in numbers.items() if texts[one].isalpha()}
        spelled = {one: words.get(numbers[one], text) for one, text in variable.texts.items()}
        return variable._replace(texts=spelled)

    def _retention(self, name: str, first: int, last: int) -> Variable:
        if not 1 <= first <= last:
            raise PlaytellError(
                f"{name} names no days: use retained_7d, or retained_7_14d for a range."
            )
        rows = self._workspace.arrow(_RETAINED, [self._game, first, last, self.from_assignment])
        if not len(rows):
            raise PlaytellError(
                f"{name} is derived from dates, and the logs of {self._game} have none. Import them with --time."
            )
        numbers = _by_player(rows, "number")
        if not numbers:
            raise PlaytellError(
                f"{name} is not known of anyone: the logs end before anyone's day {last} does."
            )
        lack = f"not observed for long enough to have {name}"
        return _of_numbers(name, numbers, lack)._replace(is_censored=True)

    def _constant_in_logs(self, name: str) -> Variable:
        """A column of the logs, which must have one value for each person."""
        rows = self._workspace.arrow(
            f"""SELECT player_id, min(value) AS value, min(value) <> max(value) AS varies
                FROM ({self._in_logs[own_column(name)]}) JOIN {_THEIR_SESSIONS} USING (session_id) GROUP BY 1""",
            [self._game],
        )
        varying = sum(_by_player(rows, "varies").values())
        if varying:
            raise PlaytellError(
                f"{name} changes within the logs of {varying:,} of {len(rows):,} people, "
                "and this needs one value for each person."
            )
        values, lack = _by_player(rows, "value"), f"no value of {name}"
        if pa.types.is_floating(rows["value"].type):
            return _of_numbers(name, values, lack)
        return Variable(name, values, None, lack)

    def get(self, name: str) -> Variable:
        name = plain_name(name)
        if name in self.imported:
            return self._imported(name)
        if own_column(name) in self._in_logs:
            return self._constant_in_logs(name)
        if name == ARM and len(self.assigned):
            return Variable(name, _by_player(self.assigned, ARM), None, "not in the experiment")
        if name in _TOTALS:
            rows = self._workspace.arrow(_TOTALS[name], [self._game])
            totals = _by_player(rows, "number")
            return _of_numbers(name, {one: float(totals.get(one, 0)) for one in self.players}, "")
        if days := _RETENTION.fullmatch(name):
            return self._retention(name, int(days["first"]), int(days["last"] or days["first"]))
        raise self.unknown(name)
