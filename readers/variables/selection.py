"""The people whom a `--where` keeps, and the record of those whom it leaves out."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import duckdb
import pyarrow as pa

from infra.digests import digest
from infra.errors import PlaytellError
from readers.variables.table import VariableTable
from warehouse import Workspace
from warehouse.names import plain_name
from warehouse.query import catalog
from warehouse.storage.runs import Run

_FAILS, _UNKNOWN = "excluded by --where", "no value for --where to test"
_TEXT_OR_NAME = re.compile(r"""'[^']*'|"([^"]*)"|([^\W\d]\w*)""")
_MISSING_COLUMN = re.compile(r'Referenced column "(.*?)" not found')
_NAMES_OF_PLAYER = ("player", "player_id")


def record_left_out(run: Run, game: str, reasons: Mapping[str, str]) -> None:
    run.add("left_out", game=game, player_id=list(reasons), reason=list(reasons.values()))


class Selection(NamedTuple):
    condition: str  # it is empty if everyone is kept
    left_out: Mapping[str, str]  # the reason, by player

    @property
    def version(self) -> str | None:
        """For a run's settings, so that a fit is reused only for the same people. It names nobody."""
        return digest(sorted(self.left_out)) if self.left_out else None

    def record(self, run: Run, game: str) -> None:
        if self.condition:
            run.add("run_conditions", game=game, condition=self.condition)
            record_left_out(run, game, self.left_out)


EVERYONE = Selection("", {})


def _rows_for(condition: str, table: VariableTable) -> pa.Table:
    """A row for each person, with a column for each variable that the condition may name."""
    columns = dict.fromkeys(_NAMES_OF_PLAYER, pa.array(table.players, pa.string()))
    for quoted, bare in _TEXT_OR_NAME.findall(condition):
        name = (quoted or bare).lower()
        if name not in columns and table.has(plain_name(name)):
            variable = table.get(name)
            values = variable.numbers or variable.texts
            columns[name] = pa.array([values.get(player) for player in table.players])
    return pa.table(columns)


def select_people(workspace: Workspace, game: str, condition: str | None) -> Selection:
    """Test each of the game's people. Someone for whom the condition is NULL is left out, as in SQL."""
    if not condition:
        return EVERYONE
    table = VariableTable(workspace, game)
    with catalog.in_memory() as db:
        try:
            rows = db.from_arrow(_rows_for(condition, table))
            tested = rows.select(
                duckdb.ColumnExpression("player_id"), duckdb.SQLExpression(condition)
            )
            passes = dict(tested.fetchall())
        except duckdb.Error as error:
            if missing := _MISSING_COLUMN.search(str(error)):
                raise PlaytellError(f"Cannot use --where: {table.unknown(missing[1])}") from None
            raise PlaytellError(f"Cannot use --where: {str(error).splitlines()[0]}") from None
    if not set(map(type, passes.values())) <= {bool, type(None)}:
        raise PlaytellError("--where must be true or false for each person, as in 'age >= 18'.")
    if not any(passes.values()):
        raise PlaytellError(f"None of the {len(passes):,} people of {game} passes --where.")
    left_out = {
        player: _UNKNOWN if passed is None else _FAILS
        for player, passed in passes.items()
        if not passed
    }
    return Selection(condition, left_out)


def last_condition(workspace: Workspace, game: str, experiment: str) -> str:
    """The `--where` of the game's latest run of that experiment. It is empty if there was none."""
    found = workspace.rows(
        "SELECT condition FROM run_conditions JOIN latest_runs USING (run_id, game) WHERE game = ? AND experiment = ?",
        [game, experiment],
    )
    return found[0]["condition"] if found else ""


def selection_for(workspace: Workspace, game: str, experiment: str, where: str | None) -> Selection:
    """If `where` is None, the experiment's last one holds, so that an update never undoes the user's choice."""
    condition = last_condition(workspace, game, experiment) if where is None else where
    return select_people(workspace, game, condition)
