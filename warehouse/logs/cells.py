"""The cells of a log's files as one view, `cells`, and what each mapped column holds."""

import re
from collections.abc import Mapping, Sequence

import duckdb

from infra.errors import PlaytellError
from warehouse.logs import values
from warehouse.logs.mapping import LogMapping
from warehouse.logs.sources import Source
from warehouse.query.catalog import Database, literal, literal_path, quoted

FILE_SHIFT = 40  # a row's `place` is its file's number, and then its own in this many bits


class Cells:
    """Columns go by made-up names in SQL, so that a user's names never enter it unquoted."""

    def __init__(
        self,
        db: Database,
        sources: Sequence[Source],
        mapping: LogMapping,
        stored_types: Mapping[str, str],
    ) -> None:
        self._db, self._sources, self._mapping = db, sources, mapping
        self._stored_types = stored_types
        self.names = sorted({name for source in sources for name in source.names if name})
        rows = " UNION ALL ".join(self._rows_of(*numbered) for numbered in enumerate(sources))
        db.execute(f"CREATE VIEW every_row AS {rows}")
        self._keep(self._holds_data())
        if mapping.where:
            self._filter(mapping.where)
        self._numbers = self._numbers_in([*mapping.values, *mapping.figures])
        self.clock = self._clock()

    def __getitem__(self, name: str | None) -> str:
        return f"v{self.names.index(name)}" if name else "NULL::VARCHAR"

    def _rows_of(self, number: int, source: Source) -> str:
        cells = (
            f"cell(c{source.names.index(name)})" if name in source.names else "NULL::VARCHAR"
            for name in self.names
        )
        return f"""
            SELECT {number << FILE_SHIFT} + file_row_number AS place, flaw,
                   {", ".join(f"{cell} AS v{i}" for i, cell in enumerate(cells))}
            FROM read_parquet({literal(literal_path(source.staged))}, hive_partitioning = false)"""

    def _keep(self, condition: str) -> None:
        self._db.execute(f"CREATE OR REPLACE VIEW cells AS FROM every_row WHERE {condition}")

    def _holds_data(self) -> str:
        """Blank rows go, and the headers that repeat in files joined end to end."""
        mapping = self._mapping
        player, choice = (
            rf"regexp_replace(lower({self[name]}), '[\s_-]+', '_', 'g') = {literal(name)}"
            for name in (mapping.player, [*mapping.figures, *mapping.choice_columns][-1])
        )
        players = f"(SELECT DISTINCT {self[mapping.player]} FROM every_row)"
        if not self._db.execute(f"FROM {players} WHERE coalesce({player}, true)").fetchall():
            return "true"  # the usual case, which then costs nothing for each row
        filled = f"coalesce({', '.join(self[name] for name in mapping.columns)}) IS NOT NULL"
        return f"{filled} AND NOT coalesce({player} AND {choice}, false)"

    def _numbers_in(self, names: Sequence[str]) -> values.Numbers:
        semicolons = any(s.layout and s.layout.separator == ";" for s in self._sources)
        columns = {name: self[name] for name in names}
        return values.Numbers(self._db, columns, self._mapping.decimal, semicolons)

    def _clock(self) -> values.Clock:
        if not (name := self._mapping.time):
            return values.Clock("NULL::DOUBLE", False)
        mapping = self._mapping
        return values.clock(self._db, name, self[name], mapping.decimal, mapping.time_format)

    def _filter(self, where: str) -> None:
        """The condition sees each column under its plain name, with numbers and dates typed."""
        flat = re.sub(r"[\s_-]+", "_", where.lower())
        used = [n for n in self.names if re.search(rf"(?<![^\W_]){re.escape(n)}(?![^\W_])", flat)]
        numbers = self._numbers_in(used)
        typed = {name: numbers.sql(name) or self[name] for name in used}
        if (time := self._mapping.time) in used and not numbers.sql(time):
            typed[time] = f"to_timestamp({self._clock().sql})"
        typed |= {name.replace("_", gap): sql for name, sql in typed.items() for gap in " -"}
        fields = "".join(f", {sql} AS {quoted(name)}" for name, sql in typed.items())
        try:
            rows = self._db.sql(f'SELECT place AS "Row_ place" {fields} FROM cells')
            rows.filter(duckdb.SQLExpression(where)).select('"Row_ place"').create("kept")
        except duckdb.Error as error:
            raise PlaytellError(f"Cannot use --where: {str(error).splitlines()[0]}") from None
        self._keep("place IN (FROM kept)")

    def number(self, name: str) -> str:
        """A column that must hold numbers, with NULL where it does not."""
        return self._numbers.sql(name) or f"finite(try_cast({self[name]} AS DOUBLE))"

    def typed(self, name: str) -> tuple[str, str]:
        """A column of state, results or attributes, and its type. Once stored, a column keeps its type."""
        number, stored = self._numbers.sql(name), self._stored_types.get(name)
        if stored == "DOUBLE":
            return self.number(name), stored
        if stored == "VARCHAR" or not number:
            return f"known({self[name]})", "VARCHAR"
        return number, "DOUBLE"

    def problem(self) -> str:
        """SQL for what is wrong with a row apart from its choice, or NULL."""
        mapping = self._mapping
        checks = {"flaw IS NOT NULL": "flaw"}
        for name in filter(None, [mapping.player, mapping.decision, mapping.regime, *mapping.key]):
            checks[f"{self[name]} IS NULL"] = literal(f"no {name}")
        strict = {mapping.time: (self.clock.sql, "a time")} if mapping.time else {}
        for name in mapping.values:
            if self._stored_types.get(name) == "DOUBLE":
                strict[name] = self.typed(name)[0], "a number, as in earlier imports"
        if mapping.difficulty and mapping.measure:
            knob = self.number(mapping.difficulty)
            strict[mapping.measure] = self.number(mapping.measure), "a number"
            strict[mapping.difficulty] = (
                f"if({knob} BETWEEN 0 AND 1, 1, NULL)",
                "a difficulty from 0 to 1",
            )
        for name, (sql, wanted) in strict.items():
            unread = f"{sql} IS NULL AND known({self[name]}) IS NOT NULL"
            checks[unread] = f"{literal(name)} || ' ' || said({self[name]}) || ' is not {wanted}'"
        return f"CASE {' '.join(f'WHEN {c} THEN {said}' for c, said in checks.items())} END"

    def content(self) -> str:
        """SQL for a digest of every cell outside the session and the choice, mapped or not."""
        mapping = self._mapping
        apart = {mapping.player, mapping.session, mapping.regime, mapping.kind, mapping.time}
        rest = [name for name in self.names if name not in {*apart, *mapping.choice_columns}]
        # Column by column, so that DuckDB digests each distinct value only once.
        parts = [f"cell_digest({literal(name)}, {self[name]})" for name in rest]
        parts += [f"coalesce(short_digest({self[mapping.option]}), 0)"] if mapping.option else []
        moment = f"coalesce(try_cast(abs({self.clock.sql}) * 1000 AS UBIGINT), 0)"
        return _xor([moment, *parts])


def _xor(parts: Sequence[str]) -> str:
    half = len(parts) // 2
    return f"xor({_xor(parts[:half])}, {_xor(parts[half:])})" if half else parts[0]
