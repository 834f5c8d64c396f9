"""The rows of each measure that `compare` tests, with the context that they were in.

A rate's rows are offers of its option, and its context is the state, the attributes, the other options on offer and
the player's tenure. A trait's rows are sessions, and its context is what is constant within a session.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from infra.errors import PlaytellError
from readers.variables.table import VariableTable
from warehouse import Workspace
from warehouse.games.description import Game, own_column
from warehouse.query.catalog import Database, quoted
from warehouse.query.workspace import connect

TENURE, OFFERS, NOTHING = "tenure", "offers", "none"
_KEYS = ("session_id", "seq", "option")
_MOST_OFFERS = 1_000_000  # A larger log is sampled, with as many from each player on each side.
_MEASURE = ["kind", "option", "trait"]

_KEPT = f"""
    FROM (SELECT *, epoch(moment - joined_at) / 86400 AS days FROM placed WHERE side IN $3 AND len(offered) > 1)
    QUALIFY sum(len(offered)) OVER (PARTITION BY player_id, side ORDER BY hash(hash(session_id, seq)), session_id, seq)
        - len(offered) < {_MOST_OFFERS} / count(DISTINCT (player_id, side)) OVER ()"""
_SESSIONS = """SELECT session_id, any_value(player_id) AS player_id, any_value(sitting) AS sitting,
                      min(epoch(moment - joined_at)) / 86400 AS days FROM placed GROUP BY session_id"""
# `mean` is over the whole log, though the rows may be a sample. `appeal` is an option's rate over everyone.
_OFFERED = """
    CREATE TABLE offers AS
    WITH sides AS (
        SELECT player_id, side, kind, option, sum(offered * value) AS taken, sum(offered) AS offers
        FROM compared JOIN played USING (session_id) WHERE trait IS NULL GROUP BY ALL
    ), rates AS (
        SELECT *, taken / offers AS mean, (sum(taken) OVER own + 1) / (sum(offers) OVER own + 2) AS appeal
        FROM sides WINDOW own AS (PARTITION BY kind, option)
    )
    SELECT session_id, seq, player_id, side, kind, option, sitting, days, mean, (option = chosen)::INT AS is_taken,
           round(appeal / sum(appeal) OVER (PARTITION BY session_id, seq), 9) AS share
    FROM (SELECT *, unnest(offered) AS option FROM kept) JOIN rates USING (player_id, side, kind, option)"""
_OF_RATES = """
    SELECT kind, o.option, NULL::TEXT AS trait, player_id, side,
           is_taken + mean - avg(is_taken) OVER (PARTITION BY player_id, side, kind, o.option) AS value,
           NULL::DOUBLE AS score {columns}
    FROM offers AS o {joins} ORDER BY kind, o.option, o.session_id, o.seq"""
_OF_TRAITS = """
    SELECT kind, option, trait, player_id, side, coalesce(p.value, o.value) AS value, score {columns}
    FROM (FROM compared JOIN played USING (session_id) WHERE trait IS NOT NULL) AS o
    LEFT JOIN pseudo_values AS p USING (session_id, trait) {joins} ORDER BY trait, o.session_id"""


class ContextColumn(NamedTuple):
    name: str  # as the user knows it. Several columns may share one.
    values: pa.ChunkedArray
    is_derived: bool  # whether it is tenure that was worked out from the log


class MeasureRows(NamedTuple):
    """Each array has an entry for each row."""

    key: dict[str, Any]  # its kind, option and trait
    player: np.ndarray  # numbered from 0
    side: pa.ChunkedArray
    value: np.ndarray
    score: np.ndarray  # the value on the scale on which it is tested
    context: list[ContextColumn]


class _Wanted(NamedTuple):
    name: str
    sql: str
    is_derived: bool = False


class ComparisonContext:
    """What one comparison holds fixed.

    Args:
        by: What the sides are taken by, which is never held fixed.
        is_of_tenure: Whether the sides are early and late play, so that tenure is held fixed only on request.
        adjust: The names that the user gave. Without any, it is all that the log has.
    """

    def __init__(
        self, workspace: Workspace, game: Game, by: str, is_of_tenure: bool, adjust: Sequence[str]
    ) -> None:
        self._workspace, self._game = workspace, game
        self._state, self._attributes = (
            self._columns_of(game.state_table),
            self._columns_of(game.options_table),
        )
        logged = [*self._state, *self._attributes, OFFERS]
        usual = logged if is_of_tenure else [*logged, TENURE]
        self._names = set(map(own_column, adjust) if adjust else usual) - {own_column(by), NOTHING}
        table = VariableTable(workspace, game.name)
        others = {
            name for name in self._names - {*logged} if name != TENURE or name in table.imported
        }
        if unknown := [name for name in sorted(others) if not table.has(name)]:
            known = ", ".join(dict.fromkeys([*logged, TENURE, *table.imported, NOTHING]))
            raise PlaytellError(f"Cannot adjust for {unknown[0][:60]!r}. Use one of: {known}.")
        self._variables = [table.get(name) for name in sorted(others)]

    @property
    def has_tenure(self) -> bool:
        return TENURE in self._names

    def _columns_of(self, table: str | None) -> dict[str, bool]:
        """Whether each holds numbers."""
        schema = self._workspace.arrow(f"FROM {quoted(table)} LIMIT 0").schema if table else []
        return {one.name: pa.types.is_floating(one.type) for one in schema if one.name not in _KEYS}

    def _of_players(self, db: Database) -> tuple[list[_Wanted], str]:
        """Tenure and people's variables, which rates and traits share, with the joins that they need."""
        wanted, joins = (
            [_Wanted(TENURE, f"ln(1 + o.{count})", True) for count in ("sitting", "days")],
            "",
        )
        for number, variable in enumerate(self._variables):
            values = variable.numbers or variable.texts
            players = pa.array(list(values), pa.string())
            db.register(f"v{number}", pa.table({"who": players, "cell": list(values.values())}))
            wanted.append(_Wanted(variable.name, f"v{number}.cell"))
            joins += f" LEFT JOIN v{number} ON v{number}.who = o.player_id"
        return wanted, joins

    def _of_offers(self) -> tuple[list[_Wanted], str]:
        wanted, joins = [_Wanted(OFFERS, "o.share")], ""
        for table, alias, columns, keys in (
            (self._game.state_table, "s", self._state, _KEYS[:2]),
            (self._game.options_table, "a", self._attributes, _KEYS),
        ):
            # The user's columns are renamed, so that none can clash with one of ours.
            renamed = [f"{quoted(name)} AS {alias}{i}" for i, name in enumerate(columns)]
            wanted += [_Wanted(name, f"{alias}{i}") for i, name in enumerate(columns)]
            if table:
                same = " AND ".join(f"{alias}.{key} = o.{key}" for key in keys)
                joins += f" LEFT JOIN (SELECT {', '.join([*keys, *renamed])} FROM {quoted(table)}) AS {alias} ON {same}"
        wanted += [
            _Wanted(name, f"a{i} - avg(a{i}) OVER (PARTITION BY o.session_id, o.seq)")
            for i, (name, is_numeric) in enumerate(self._attributes.items())
            if is_numeric
        ]
        return wanted, joins

    def _of_sessions(self, db: Database) -> tuple[list[_Wanted], str]:
        """State that changes within a session is in the player's model already, and may follow from the trait."""
        wanted, joins = [], ""
        for number, name in enumerate(self._state):
            by_session = f"""SELECT session_id AS id, min({quoted(name)}) AS cell, cell <> max({quoted(name)}) AS varies
                             FROM {quoted(str(self._game.state_table))} GROUP BY session_id"""
            if not db.execute(f"FROM ({by_session}) WHERE varies LIMIT 1").fetchall():
                wanted.append(_Wanted(name, f"s{number}.cell"))
                joins += f" LEFT JOIN ({by_session}) AS s{number} ON s{number}.id = o.session_id"
        return wanted, joins

    def _split(
        self, db: Database, query: str, *parts: tuple[list[_Wanted], str]
    ) -> Iterator[MeasureRows]:
        wanted = [one for own, _ in parts for one in own if one.name in self._names]
        columns = "".join(f", {one.sql} AS c{number}" for number, one in enumerate(wanted))
        joins = "".join(own for _, own in parts)
        rows, start = db.sql(query.format(columns=columns, joins=joins)).to_arrow_table(), 0
        sizes = (
            rows.group_by(_MEASURE, use_threads=False).aggregate([([], "count_all")]).to_pylist()
        )
        # The rows are in DuckDB's order of measures, which is by bytes. Arrow's groups may be in any order.
        for key in sorted(sizes, key=lambda key: [(key[name] or "").encode() for name in _MEASURE]):
            own = rows.slice(start, key.pop("count_all"))
            start += len(own)
            value, score = own["value"].to_numpy(), own["score"].to_numpy()
            yield MeasureRows(
                key,
                own["player_id"].combine_chunks().dictionary_encode().indices.to_numpy(),
                own["side"],
                value,
                np.where(np.isnan(score), value, score),
                [
                    ContextColumn(one.name, own[f"c{n}"], one.is_derived)
                    for n, one in enumerate(wanted)
                ],
            )

    def measures(
        self, placed: str, parameters: Sequence[Any], compared: pa.Table, pseudo_values: pa.Table
    ) -> Iterator[MeasureRows]:
        """`placed` starts a query in which each decision has its side. `compared` has each session's values."""
        if not self._names:
            return
        with connect(
            self._workspace, f"{placed} {self._game.state_table} {self._game.options_table}"
        ) as db:
            db.register("compared", compared)
            db.register("pseudo_values", pseudo_values)
            db.execute(f"CREATE TABLE kept AS {placed} {_KEPT}", parameters)
            db.execute(f"CREATE TABLE played AS {placed} {_SESSIONS}", parameters[:2])
            db.execute(_OFFERED)
            of_players = self._of_players(db)
            yield from self._split(db, _OF_RATES, self._of_offers(), of_players)
            yield from self._split(db, _OF_TRAITS, self._of_sessions(db), of_players)
