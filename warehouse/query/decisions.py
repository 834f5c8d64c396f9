"""Sessions' decisions in order, each with its state, its options' attributes and its result."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from warehouse.games.description import Game, own_column
from warehouse.names import plain_name
from warehouse.query.catalog import Database, quoted
from warehouse.query.workspace import Workspace, connect

_KEYS = ("session_id", "seq", "option")


def column_key(name: str) -> str:
    """Give the key by which a column of state, attributes or results is matched between a log and a plug-in."""
    return plain_name(own_column(name))


class NoResults(dict[str, Any]):
    """The result of a decision in a game that records none at all, as against a gap in one that does."""


class Decision(NamedTuple):
    """One decision. Values are floats or text, and a missing one is left out. An attribute is a list in `state`."""

    t_s: float | None
    kind: str
    offered: list[str]
    chosen: str
    state: dict[str, Any]
    result: dict[str, Any]


ANY_NAME = ""  # among `AskedNames`, it says that the model asked whether there was anything at all


class AskedNames(NamedTuple):
    """The names that a model looked up in some decisions, each as its `column_key`."""

    state: set[str]  # which includes attributes
    results: set[str]


@dataclass(frozen=True)
class Decisions:
    """The decisions of several sessions, held as Arrow so that they are cheap to send to an actor."""

    rows: pa.Table  # t_s, kind, offered, chosen, and `state ...`, `attr ...` and `result ...`
    lengths: np.ndarray  # of each session

    def take(self, first: int, last: int) -> Self:
        """Copy the sessions from `first` up to `last`, so that they share no memory with the others."""
        rows = np.arange(self.lengths[:first].sum(), self.lengths[:last].sum())
        return type(self)(self.rows.take(rows), self.lengths[first:last])

    def _fields(self, *roles: str) -> Iterator[dict[str, Any]]:
        named = (column.partition(" ") for column in self.rows.column_names)
        columns = {n: self.rows[f"{role} {n}"].to_pylist() for role, _, n in named if role in roles}
        if not columns:
            return (NoResults() for _ in range(len(self.rows)))
        return (
            {name: cell for name, cell in zip(columns, cells, strict=True) if cell is not None}
            for cells in zip(*columns.values(), strict=True)
        )

    def sessions(self) -> list[list[Decision]]:
        plain = (self.rows[name].to_pylist() for name in ("t_s", "kind", "offered", "chosen"))
        made = map(Decision, *plain, self._fields("state", "attr"), self._fields("result"))
        return [list(itertools.islice(made, length)) for length in self.lengths]


def _columns(db: Database, game: Game, role: str, table: str) -> dict[str, str]:
    """Give SQL for each column of a game's table. A plug-in's versions share one, so a number may be stored as text."""
    columns = {}
    for name in db.table(quoted(table)).columns:
        if name not in _KEYS:
            key, sql = f"{role} {column_key(name)}", f"{role}.{quoted(name)}"
            columns[key] = f"try_cast({sql} AS DOUBLE)" if game.columns.get(key) else sql
    return columns


def _own_tables(game: Game) -> dict[str, str]:
    tables = {"state": game.state_table, "result": game.results_table, "attr": game.options_table}
    return {role: table for role, table in tables.items() if table}


def columns_of(workspace: Workspace, logs: Game) -> dict[str, bool]:
    """List an imported game's columns, in the form of `Game.columns`."""
    return {
        f"{role} {column_key(field.name)}": pa.types.is_floating(field.type)
        for role, table in _own_tables(logs).items()
        for field in workspace.arrow(f"FROM {quoted(table)} LIMIT 0").schema
        if field.name not in _KEYS
    }


def load_decisions(workspace: Workspace, game: Game, session_ids: Sequence[str]) -> Decisions:
    """Load the decisions of these sessions, in the order given. All must be of this version of `game`."""
    tables = _own_tables(game)
    with connect(workspace, f"decisions {' '.join(tables.values())}") as db:
        places = pa.table({"id": session_ids, "place": np.arange(len(session_ids))})
        db.register("wanted", places.cast(pa.schema({"id": pa.string(), "place": pa.int64()})))
        db.execute("CREATE TABLE made AS FROM decisions JOIN wanted ON session_id = id")
        selected = joins = ""
        for role, table in tables.items():
            columns, origin = _columns(db, game, role, table), quoted(table)
            if role == "attr":
                lists = ", ".join(
                    f"CASE WHEN count({sql}) > 0 THEN list({sql} ORDER BY slot) END AS {quoted(key)}"
                    for key, sql in columns.items()
                )
                origin = f"""(
                    SELECT session_id, seq, {lists}
                    FROM (SELECT session_id, seq, unnest(offered) AS option,
                                 generate_subscripts(offered, 1) AS slot FROM made)
                    LEFT JOIN {origin} AS attr USING (session_id, seq, option) GROUP BY session_id, seq)"""
                columns = {key: f"attr.{quoted(key)}" for key in columns}
            selected += "".join(f", {sql} AS {quoted(key)}" for key, sql in columns.items())
            joins += f" LEFT JOIN {origin} AS {role} ON ({role}.session_id, {role}.seq) = (d.session_id, d.seq)"
        query = (
            f"SELECT d.place, d.t_s, d.kind, d.offered, d.chosen {selected} FROM made AS d {joins}"
        )
        rows = db.sql(f"{query} ORDER BY d.place, d.seq").to_arrow_table()
    lengths = np.bincount(rows["place"].to_numpy(), minlength=len(session_ids))
    return Decisions(rows.drop_columns("place"), lengths)
