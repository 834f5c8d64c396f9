"""The mapped columns of a log as one view, `cells`, and what each holds."""

import re
from collections.abc import Iterator, Mapping, Sequence

import duckdb

from infra.errors import PlaytellError
from warehouse.logs.files.nested import derive
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.mapping import OPTION, LogMapping, stored_name
from warehouse.logs.parsing import counters, patterns, values
from warehouse.names import plain_name
from warehouse.query.catalog import Database, literal, quoted

_DIGESTED_AT_ONCE = 50  # columns, since the time to plan a query grows with their square
# How a long identifier is written once it has been a floating-point number, as in 7.65612E+16.
_ROUNDED = r"\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)|\d{17,}\.0"
_QUOTED_OR_DOTTED = r"""'[^']*'|"[^"]*"|([^\W\d]\w*)(?:\.\w+)+(?![\w(])"""


def _columns_in(log: RawLog, condition: str) -> tuple[str, list[str]]:
    """The condition with each dotted path made one name, and the columns that it may name."""
    paths: list[str] = []

    def whole(match: re.Match[str]) -> str:
        if not match[1] or not (plain_name(match[1]) in log or plain_name(match[0]) in log):
            return match[0]
        paths.append(plain_name(match[0]))
        return quoted(paths[-1])

    condition = re.sub(_QUOTED_OR_DOTTED, whole, condition)
    flat = re.sub(r"[\s_-]+", "_", condition.lower())
    named = (n for n in (*log.spelled, *log.derived) if n in flat)
    return condition, [
        *paths,
        *(n for n in named if re.search(rf"(?<![^\W_]){re.escape(n)}(?![^\W_])", flat)),
    ]


class MappedCells:
    """Gives SQL over `cells`, which has the rows that hold data and pass `--where`.

    Attributes:
        counter: The column of --order, or else one that is named as a count of trials.
        flags: For each option that has one, the column that says whether it was on offer.
        spread: For each attribute that a pattern names, the column of each option.
        types: Of the columns that are stored, by their stored names.
    """

    def __init__(
        self, db: Database, log: RawLog, mapping: LogMapping, stored_types: Mapping[str, str]
    ) -> None:
        self._db, self.log, self._mapping, self._stored_types = db, log, mapping, stored_types
        self.flags = patterns.flag_columns(log, mapping)
        self.spread = {
            stored_name(one): patterns.attribute_columns(log, mapping, one)
            for one in mapping.attr
            if OPTION in one
        }
        self._columns_of = {name: [name] for name in mapping.values if OPTION not in name}
        self._columns_of |= {name: list(of.values()) for name, of in self.spread.items()}
        stored = [column for columns in self._columns_of.values() for column in columns]
        conditions = filter(None, [mapping.where, *mapping.when.values()])
        tested = [name for condition in conditions for name in _columns_in(log, condition)[1]]
        derive(db, log, [*mapping.columns, *tested])
        self.counter = mapping.order_column if mapping.order else counters.by_name(log, mapping)
        counter = filter(None, [self.counter])
        self._used = list(dict.fromkeys([*mapping.columns, *stored, *tested, *counter]))
        self._refuse_unreadable()
        self._define()
        if mapping.where:
            self._keep(self.passing(mapping.where, "where"))
        self._numbers = self._numbers_in(
            [*stored, *mapping.figures, *filter(None, [mapping.order_column])]
        )
        self.types = {
            name: stored_types.get(name)
            or ("DOUBLE" if all(map(self._numbers.sql, columns)) else "VARCHAR")
            for name, columns in self._columns_of.items()
        }
        self.clock = self._clock()

    def __getitem__(self, name: str | None) -> str:
        return f"v{self._used.index(name)}" if name else "NULL::VARCHAR"

    def name(self, column: str | None) -> str:
        """A column that names someone or something."""
        return f"tidy({self[column]})" if column else self[column]

    def _refuse_unreadable(self) -> None:
        """A file may be left out only if it has no choices, nor a column that could be theirs by another name."""
        log, mapping = self.log, self._mapping
        choice = mapping.chosen or mapping.picked or mapping.measure or ""
        for refusal, names in log.lacking:
            if not names <= log.spelled.keys() - {choice, choice.partition(".")[0]}:
                raise refusal
        for name in log.unreadable.keys() & self._used:
            raise PlaytellError(log.unreadable[name])

    def _digest(self) -> tuple[str, str]:
        """SQL for a digest of the cells outside the session and the choice, and the rows that it is over."""
        mapping, log = self._mapping, self.log
        apart = {mapping.player, mapping.session, mapping.regime, mapping.kind, mapping.time}
        apart |= {*mapping.choice_columns, *self.flags.values()}
        # Column by column, so that DuckDB digests each distinct value only once.
        parts = [
            f"cell_digest({literal(name)}, cell({log[name]}))"
            for name in log.names
            if name not in apart
        ]
        if len(parts) <= _DIGESTED_AT_ONCE:
            return _xor(["0::UBIGINT", *parts]), log.rows
        self._db.execute("CREATE TABLE digests (place BIGINT, part UBIGINT)")
        for first in range(0, len(parts), _DIGESTED_AT_ONCE):
            some = _xor(parts[first : first + _DIGESTED_AT_ONCE])
            self._db.execute(f"INSERT INTO digests SELECT place, {some} FROM {log.rows}")
        self._db.execute(
            "CREATE TABLE wholes AS SELECT place, bit_xor(part) AS whole FROM digests GROUP BY 1"
        )
        self._db.execute("DROP TABLE digests")
        return "whole", f"{log.rows} JOIN wholes USING (place)"

    def _define(self) -> None:
        """Blank rows go, and the headers that repeat in files joined end to end. `headers` has their places."""
        log, mapping, (digest, rows) = self.log, self._mapping, self._digest()
        used = "".join(f", cell({log[name]}) AS v{i}" for i, name in enumerate(self._used))
        flags = ", chr(31), ".join(log[name] for name in self.flags.values()) or "''"
        own = [name for name in log.spelled if name not in log.constants]
        # A row whose player is in the path is a missing choice if it holds anything at all.
        filled = (
            own
            if mapping.player in log.constants
            else [n for n in mapping.columns if n not in log.constants]
        )
        known = [
            name
            for name in (mapping.player, *mapping.figures, *mapping.choice_columns)
            if name in own
        ]
        known = known or own[:1]
        first, last = (
            rf"regexp_replace(lower(cell({log[name]})), '[\s_-]+', '_', 'g') = {literal(name)}"
            for name in (known[0], known[-1])
        )
        unusual = f"FROM (SELECT DISTINCT {log[known[0]]} FROM {log.rows}) WHERE coalesce({first}, true) LIMIT 1"
        holds_data = "true"  # the usual case, which then costs nothing for each row
        is_header = "false"
        if self._db.execute(unusual).fetchall():
            is_header = f"coalesce({first} AND {last}, false)"
            holds_data = f"trim(concat({', '.join(log[name] for name in filled)})) <> ''"
            holds_data += f" AND NOT {is_header}"
        self._db.execute(f"""
            CREATE TABLE headers AS SELECT place FROM {log.rows} WHERE {is_header};
            CREATE VIEW every_row AS SELECT place, flaw, concat({flags}) AS flags, {digest} AS others {used}
            FROM {rows} WHERE {holds_data}""")
        self._keep("true")

    def _keep(self, condition: str) -> None:
        self._db.execute(f"CREATE OR REPLACE VIEW cells AS FROM every_row WHERE {condition}")

    def _numbers_in(self, names: Sequence[str]) -> values.NumberParser:
        columns = {name: self[name] for name in names}
        return values.NumberParser(
            self._db, columns, self._mapping.decimal, self.log.has_semicolons
        )

    def _clock(self) -> values.TimeColumn:
        if not (name := self._mapping.time):
            return values.TimeColumn("NULL::DOUBLE", False)
        mapping = self._mapping
        return values.clock(self._db, name, self[name], mapping.decimal, mapping.time_format)

    def passing(self, condition: str, option: str, number: int = 0) -> str:
        """A user's condition sees each column under its plain name, with numbers and dates typed."""
        condition, used = _columns_in(self.log, condition)
        numbers = self._numbers_in(used := [name for name in used if name in self._used])
        typed = {name: numbers.sql(name) or self.name(name) for name in used}
        typed |= {name: self.name(name) for name in used if numbers.has_strays(name)}
        if (time := self._mapping.time) in used and not numbers.sql(time):
            typed[time] = f"to_timestamp({self._clock().sql})"
        typed |= {name.replace("_", gap): sql for name, sql in typed.items() for gap in " -"}
        fields = "".join(f", {sql} AS {quoted(name)}" for name, sql in typed.items())
        try:
            rows = self._db.sql(f'SELECT place AS "Row_ place" {fields} FROM cells')
            rows.filter(duckdb.SQLExpression(condition)).select('"Row_ place"').create(
                f"{option}{number}"
            )
        except duckdb.Error as error:
            raise PlaytellError(f"Cannot use --{option}: {str(error).splitlines()[0]}") from None
        return f"place IN (FROM {option}{number})"

    def number(self, name: str) -> str:
        """A column that must hold numbers, with NULL where it does not."""
        return self._numbers.sql(name) or f"finite(try_cast({self[name]} AS DOUBLE))"

    def trial(self) -> str:
        """SQL for a row's number in the counter, or NULL."""
        if self._mapping.order_column:
            return self.number(self._mapping.order_column)
        return f"finite(try_cast({self[self.counter]} AS DOUBLE))"

    def typed(self, name: str, column: str | None = None) -> str:
        """A column of state, results or attributes, as it is stored. Once stored, a name keeps its type."""
        column = column or name
        return (
            self.number(column) if self.types[name] == "DOUBLE" else f"known({self.name(column)})"
        )

    def _strict(self) -> Iterator[tuple[str, str, str]]:
        """The columns that must be read if they are filled, each with its SQL and what it should be."""
        mapping = self._mapping
        if mapping.time:
            yield mapping.time, self.clock.sql, "a time (see --time-format)"
        if mapping.order_column:
            yield mapping.order_column, self.trial(), "a number, which --order needs"
        for name in (name for name, kind in self.types.items() if kind == "DOUBLE"):
            for column in self._columns_of[name]:
                if name in self._stored_types:
                    yield column, self.number(column), "a number, as in earlier imports"
                elif self._numbers.has_strays(column):
                    yield column, self.number(column), "a number, unlike the rest of its column"
        if mapping.difficulty and mapping.measure:
            yield mapping.measure, self.number(mapping.measure), "a number"
            knob = f"if({self.number(mapping.difficulty)} BETWEEN 0 AND 1, 1, NULL)"
            yield mapping.difficulty, knob, "a difficulty from 0 to 1"

    def _is_rounded(self, name: str) -> str:
        cell = self[name]
        if limit := self.log.exact_below.get(name):
            return f"abs(try_cast({cell} AS DOUBLE)) >= {limit}"
        is_float = f"contains({cell}, '+') OR suffix({cell}, '.0')"  # spares most rows the pattern
        return f"CASE WHEN {is_float} THEN regexp_full_match({cell}, '{_ROUNDED}') END"

    def problem(self) -> str:
        """SQL for what is wrong with a row apart from its choice, or NULL."""
        mapping = self._mapping
        checks = {"flaw IS NOT NULL": "flaw"}
        needed = mapping.player, mapping.decision, mapping.regime, mapping.order_column
        for name in filter(None, [*needed, *mapping.key]):
            checks[f"{self[name]} IS NULL"] = literal(f"no {name}")
        for name in filter(None, [mapping.player, mapping.session, mapping.decision, *mapping.key]):
            lost = "was saved as a number, and has lost digits. Save the column as text"
            checks[self._is_rounded(name)] = (
                f"{literal(name)} || ' ' || said({self[name]}) || ' {lost}'"
            )
        for name, sql, wanted in self._strict():
            unread = f"{sql} IS NULL AND known({self[name]}) IS NOT NULL"
            checks[unread] = f"{literal(name)} || ' ' || said({self[name]}) || ' is not {wanted}'"
        return f"CASE {' '.join(f'WHEN {c} THEN {said}' for c, said in checks.items())} END"

    def content(self) -> str:
        """SQL for a digest of every cell outside the session and the choice, mapped or not."""
        option = self._mapping.option
        parts = [f"coalesce(short_digest({self.name(option)}), 0)"] if option else []
        moment = f"coalesce(try_cast(abs({self.clock.sql}) * 1000 AS UBIGINT), 0)"
        return _xor([moment, "others", *parts])


def _xor(parts: Sequence[str]) -> str:
    half = len(parts) // 2
    return f"xor({_xor(parts[:half])}, {_xor(parts[half:])})" if half else parts[0]
