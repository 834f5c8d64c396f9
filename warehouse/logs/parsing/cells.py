"""The mapped columns of a log as one view, `cells`, and the SQL that parses each of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import duckdb

from infra.errors import PlaytellError
from warehouse.logs.files.nested import derive
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.mapping import OPTION, LogMapping, stored_name
from warehouse.logs.parsing import counters, patterns, values
from warehouse.names import plain_name
from warehouse.query.catalog import Database, literal, quoted

_DIGESTED_AT_ONCE = (
    50  # columns in one query, since the time to plan a query grows with their square
)
# How a long identifier is written once it has been a floating-point number, as in 7.65612E+16.
_ROUNDED = r"\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)|\d{17,}\.0"
_QUOTED_OR_DOTTED = r"""'[^']*'|"[^"]*"|([^\W\d]\w*)(?:\.\w+)+(?![\w(])"""


class _Condition(NamedTuple):
    sql: str  # with each dotted path quoted as one name
    columns: list[str]  # the log's columns that it may name


def _parse_condition(log: RawLog, condition: str) -> _Condition:
    """Find the columns that a user's --where or --when condition may name."""
    paths: list[str] = []

    def quote_path(match: re.Match[str]) -> str:
        text, first_part = match[0], match[1]
        if not first_part or not (plain_name(first_part) in log or plain_name(text) in log):
            return text
        paths.append(plain_name(text))
        return quoted(paths[-1])

    sql = re.sub(_QUOTED_OR_DOTTED, quote_path, condition)
    plain = re.sub(r"[\s_-]+", "_", sql.lower())
    named = [
        name
        for name in (*log.spelled, *log.derived)
        if name in plain and re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", plain)
    ]
    return _Condition(sql, [*paths, *named])


class _StrictColumn(NamedTuple):
    """A column in which a filled cell that cannot be parsed makes the row bad."""

    name: str
    sql: str  # the parsed value, or NULL
    expected: str  # what the cell should be, in words


class MappedCells:
    """Defines the view `cells`, and gives the SQL that parses its columns.

    The view has the log's rows that hold data and pass `--where`. `cells[name]` is the SQL for a column's text.

    Attributes:
        is_checked: Whether playtell made the rows itself. They may then lack a regime, and none is a row of totals.
        counter: The column of --order, or else one that is named as a count of trials.
        flags: For each option that has one, the column that says whether it was on offer.
        spread: For each attribute that a pattern names, the column of each option.
        types: Of the columns that are stored, by their stored names.
    """

    def __init__(
        self, db: Database, log: RawLog, mapping: LogMapping, stored_types: Mapping[str, str]
    ) -> None:
        self._db, self.log, self._mapping, self._stored_types = db, log, mapping, stored_types
        self.is_checked = False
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
        tested = [
            name for condition in conditions for name in _parse_condition(log, condition).columns
        ]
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
        """Give SQL for a column that holds names, with their spaces tidied."""
        return f"tidy({self[column]})" if column else self[column]

    def _refuse_unreadable(self) -> None:
        """Refuse a used column that cannot be read, and a skipped file that may hold choices.

        A file may be skipped only if all its columns are ones that the log has for other purposes. Any other
        column could be its choices under another name.
        """
        log, mapping = self.log, self._mapping
        choice = mapping.chosen or mapping.picked or mapping.won or mapping.measure or ""
        other_columns = log.spelled.keys() - {choice, choice.partition(".")[0]}
        for skipped in log.lacking:
            if not skipped.columns <= other_columns:
                raise skipped.refusal
        if unreadable := log.unreadable.keys() & self._used:
            raise PlaytellError(log.unreadable[min(unreadable)])

    def _digest(self) -> tuple[str, str]:
        """Give SQL for a digest of the cells outside the session and the choice, and SQL for its rows."""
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
        """Define `cells`, without blank rows or the headers that repeat in joined files.

        `headers` has the headers' places.
        """
        log, mapping = self.log, self._mapping
        digest, rows = self._digest()
        used = "".join(f", cell({log[name]}) AS v{i}" for i, name in enumerate(self._used))
        flags = ", chr(31), ".join(log[name] for name in self.flags.values()) or "''"
        own = [name for name in log.spelled if name not in log.constants]
        # A row whose player is in the path is a missing choice if it holds anything at all.
        filled = (
            own
            if mapping.player in log.constants
            else [n for n in mapping.columns if n not in log.constants]
        )
        # A repeated header is recognised by two of its cells, the first and the last of these.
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
        mapping, name = self._mapping, self._mapping.time
        if not name:
            return values.TimeColumn("NULL::DOUBLE", dated=False)
        return values.clock(self._db, name, self[name], mapping.decimal, mapping.time_format)

    def passing(self, condition: str, option: str, number: int = 0) -> str:
        """Give SQL for whether a row passes a user's condition.

        The condition sees each column under its plain name, with numbers and dates typed.
        """
        parsed = _parse_condition(self.log, condition)
        used = [name for name in parsed.columns if name in self._used]
        numbers = self._numbers_in(used)
        typed = {name: numbers.sql(name) or self.name(name) for name in used}
        typed |= {name: self.name(name) for name in used if numbers.has_strays(name)}
        time = self._mapping.time
        if time and time in used and not numbers.sql(time):
            typed[time] = f"to_timestamp({self._clock().sql})"
        typed |= {name.replace("_", gap): sql for name, sql in typed.items() for gap in " -"}
        fields = "".join(f", {sql} AS {quoted(name)}" for name, sql in typed.items())
        try:
            rows = self._db.sql(f'SELECT place AS "Row_ place" {fields} FROM cells')
            rows.filter(duckdb.SQLExpression(parsed.sql)).select('"Row_ place"').create(
                f"{option}{number}"
            )
        except duckdb.Error as error:
            raise PlaytellError(f"Cannot use --{option}: {str(error).splitlines()[0]}") from None
        return f"place IN (FROM {option}{number})"

    def number(self, name: str) -> str:
        """Give SQL for a column that must hold numbers, which is NULL where it does not."""
        return self._numbers.sql(name) or f"finite(try_cast({self[name]} AS DOUBLE))"

    def measure(self) -> str:
        """Give SQL for the session's measure, which is 1 or 0 if it is a yes or no."""
        name = self._mapping.measure or ""
        return f"coalesce({self.number(name)}, is_win({self[name]})::INT)"

    def trial(self) -> str:
        """Give SQL for a row's trial number, which is NULL if the log has no counter."""
        if self._mapping.order_column:
            return self.number(self._mapping.order_column)
        return f"finite(try_cast({self[self.counter]} AS DOUBLE))"

    def typed(self, name: str, column: str | None = None) -> str:
        """Give SQL for a column of state, results or attributes as it is stored. Once stored, a name keeps its type."""
        column = column or name
        return (
            self.number(column) if self.types[name] == "DOUBLE" else f"known({self.name(column)})"
        )

    def _strict_columns(self) -> Iterator[_StrictColumn]:
        mapping = self._mapping
        if mapping.time:
            yield _StrictColumn(mapping.time, self.clock.sql, "a time (see --time-format)")
        if mapping.order_column:
            yield _StrictColumn(mapping.order_column, self.trial(), "a number, which --order needs")
        for name in (name for name, kind in self.types.items() if kind == "DOUBLE"):
            for column in self._columns_of[name]:
                number = self.number(column)
                if name in self._stored_types:
                    yield _StrictColumn(column, number, "a number, as in earlier imports")
                elif self._numbers.has_strays(column):
                    yield _StrictColumn(column, number, "a number, unlike the rest of its column")
        if mapping.difficulty and mapping.measure:
            yield _StrictColumn(mapping.measure, self.measure(), "a number, or a yes or no")
            in_range = f"if({self.number(mapping.difficulty)} BETWEEN 0 AND 1, 1, NULL)"
            yield _StrictColumn(mapping.difficulty, in_range, "a difficulty from 0 to 1")

    def _is_rounded(self, name: str) -> str:
        """Give SQL for whether an identifier has lost digits by being saved as a floating-point number."""
        cell = self[name]
        if limit := self.log.exact_below.get(name):
            return f"abs(try_cast({cell} AS DOUBLE)) >= {limit}"
        is_float = f"contains({cell}, '+') OR suffix({cell}, '.0')"  # spares most rows the pattern
        return f"CASE WHEN {is_float} THEN regexp_full_match({cell}, '{_ROUNDED}') END"

    def problem(self, is_strict: bool = True) -> str:
        """Give SQL for what is wrong with a row apart from its choice, which is NULL for a good row.

        Unless `is_strict`, a cell that cannot be parsed is not wrong.
        """
        mapping = self._mapping
        checks = {"flaw IS NOT NULL": "flaw"}
        needed = [mapping.player, mapping.decision, mapping.order_column]
        needed += [] if self.is_checked else [mapping.regime]
        for name in filter(None, [*needed, mapping.level, *mapping.key]):
            checks[f"{self[name]} IS NULL"] = literal(f"no {name}")
        if mapping.attempts and not self.is_checked:
            # In a log of counts, a spreadsheet's row of sums would pass for one more player.
            checks[f"is_total({self[mapping.player]})"] = literal(
                "this seems to be a row of totals"
            )
        identifiers = mapping.player, mapping.session, mapping.decision, mapping.level, *mapping.key
        for name in filter(None, identifiers):
            lost = "was saved as a number, and has lost digits. Save the column as text"
            checks[self._is_rounded(name)] = (
                f"{literal(name)} || ' ' || said({self[name]}) || ' {lost}'"
            )
        for name, sql, expected in self._strict_columns() if is_strict else ():
            unread = f"{sql} IS NULL AND known({self[name]}) IS NOT NULL"
            checks[unread] = f"{literal(name)} || ' ' || said({self[name]}) || ' is not {expected}'"
        cases = " ".join(f"WHEN {test} THEN {message}" for test, message in checks.items())
        return f"CASE {cases} END"

    def content(self) -> str:
        """Give SQL for a digest of every cell outside the session and the choice, whether mapped or not."""
        option = self._mapping.option
        parts = [f"coalesce(short_digest({self.name(option)}), 0)"] if option else []
        moment = f"coalesce(try_cast(abs({self.clock.sql}) * 1000 AS UBIGINT), 0)"
        return _xor([moment, "others", *parts])


def _xor(parts: Sequence[str]) -> str:
    """Give SQL for the exclusive or of some parts, as a balanced tree so that it is not nested deeply."""
    half = len(parts) // 2
    return f"xor({_xor(parts[:half])}, {_xor(parts[half:])})" if half else parts[0]
