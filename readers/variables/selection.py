"""The people whom a `--where` keeps, and the record of those whom it leaves out."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import duckdb
import pyarrow as pa

from infra.digests import digest
from infra.errors import PlaytellError
from readers.variables.table import VariableTable
from warehouse import Workspace
from warehouse.games.description import tombstone
from warehouse.names import plain_name
from warehouse.query import catalog
from warehouse.query.catalog import literal, quoted
from warehouse.storage.runs import Run

_FAILS, _UNKNOWN = "excluded by --where", "no value for --where to test"
_TEXT = re.compile(r"'(?:[^']|'')*'")
_TEXT_OR_NAME = re.compile(rf'{_TEXT.pattern}|"([^"]*)"|([^\W\d]\w*+)(?!\s*\()')
_PLAYER = re.compile(r"\bplayer(_id)?\b", re.IGNORECASE)
_NUMBERED_PLAYERS = re.compile(
    rf'{_PLAYER.pattern}"?\s*((==?|<>|!=)\s*\d+\b|(NOT\s+)?IN\s*\([\d\s,]+\))', re.IGNORECASE
)
_DIGEST_LENGTH = 16
_MISSING_COLUMN = re.compile(r'Referenced column "(.*?)" not found')
_NAMES_OF_PLAYER = ("player", "player_id")
_HOW_TO_WRITE = "Text goes in single quotes, a name with punctuation goes in double quotes, and yes and no are 1 and 0."


def record_left_out(run: Run, game: str, reasons: Mapping[str, str]) -> None:
    run.add("left_out", game=game, player_id=list(reasons), reason=list(reasons.values()))


class Selection(NamedTuple):
    condition: str  # with digests for players' names. It is empty if everyone is kept.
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


def _stand_ins(game: str, players: Sequence[str]) -> dict[str, str]:
    """For each player's name as SQL text, what takes its place in a stored condition."""
    return {
        literal(player): literal(f"#{tombstone(game, player)[:_DIGEST_LENGTH]}")
        for player in players
    }


def _with_texts_replaced(condition: str, replacements: Mapping[str, str]) -> str:
    return _TEXT.sub(lambda text: replacements.get(text[0], text[0]), condition)


def _concealed(condition: str, game: str, players: Sequence[str]) -> str:
    """A stored condition names nobody, so that it goes on holding for the others after one is forgotten."""
    if not _PLAYER.search(condition):
        return condition
    return _with_texts_replaced(condition, _stand_ins(game, players))


def _revealed(condition: str, game: str, players: Sequence[str]) -> str:
    if not _PLAYER.search(condition):
        return condition
    names = {stand_in: name for name, stand_in in _stand_ins(game, players).items()}
    return _with_texts_replaced(condition, names)


def _with_players_as_text(condition: str) -> str:
    """Names are text, though people write `player <> 7`."""
    return _NUMBERED_PLAYERS.sub(lambda test: re.sub(r"\d+", r"'\g<0>'", test[0]), condition)


def _prepared(condition: str, table: VariableTable) -> tuple[str, pa.Table]:
    """Quote each variable, since a name such as `group` is a word of SQL. Also give a row of them for each person."""
    columns = dict.fromkeys(_NAMES_OF_PLAYER, pa.array(table.players, pa.string()))

    def with_column(found: re.Match[str]) -> str:
        name = plain_name(found[1] or found[2] or "")
        if name not in columns:
            if not table.has(name):
                return found[0]
            variable = table.get(name)
            values = variable.numbers or variable.texts
            columns[name] = pa.array([values.get(player) for player in table.players])
        return quoted(name)

    return _TEXT_OR_NAME.sub(with_column, condition), pa.table(columns)


def _tested(condition: str, table: VariableTable) -> dict[str, object]:
    """The condition's value for each person."""
    sql, rows = _prepared(condition, table)
    with catalog.in_memory() as db:
        try:
            columns = duckdb.ColumnExpression("player_id"), duckdb.SQLExpression(sql)
            return dict(db.from_arrow(rows).select(*columns).fetchall())
        except duckdb.Error as error:
            missing = _MISSING_COLUMN.search(str(error))
            cause = table.unknown(missing[1]) if missing else str(error).splitlines()[0]
            raise PlaytellError(f"Cannot use --where: {cause}\n{_HOW_TO_WRITE}") from None


def select_people(workspace: Workspace, game: str, condition: str | None) -> Selection:
    """Test each of the game's people. Someone for whom the condition is NULL is left out, as in SQL."""
    if not condition:
        return EVERYONE
    table = VariableTable(workspace, game)
    condition = _revealed(_with_players_as_text(condition), game, table.players)
    passes = _tested(condition, table)
    if not set(map(type, passes.values())) <= {bool, type(None)}:
        raise PlaytellError("--where must be true or false for each person, as in 'age >= 18'.")
    if not any(passes.values()):
        raise PlaytellError(f"None of the {len(passes):,} people of {game} passes --where.")
    left_out = {
        player: _UNKNOWN if passed is None else _FAILS
        for player, passed in passes.items()
        if not passed
    }
    return Selection(_concealed(condition, game, table.players), left_out)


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
