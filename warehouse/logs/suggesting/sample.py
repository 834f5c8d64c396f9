"""A log's first rows, and the questions that a guess at its mapping asks of them."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from infra.errors import PlaytellError
from warehouse.logs.files.nested import derive, keys_of
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.parsing import values
from warehouse.names import plain_name
from warehouse.query.catalog import Database, first_row, literal, macros

GAPS = {"", "NA", "N/A", "na", "n/a", "NaN", "nan", "NULL", "null", "None"}
_SAMPLED_CELLS = 1_000_000  # the sample is held in Python lists, so its size is bounded
_SAMPLED_KEYS = 20  # keys of a column of JSON objects that are considered
_MACROS = Path(__file__).parents[1] / "parsing" / "macros.sql"


class LogSample:
    """A log's first rows as text, with `1.0` as `1`. Each key in a column of JSON objects is a column too."""

    def __init__(self, db: Database, log: RawLog) -> None:
        self._db, self._log = db, log
        db.execute(macros() + _MACROS.read_text("utf-8"))
        # A repeated header is told by its first cells.
        own = [name for name in log.spelled if name not in log.constants][:2]
        tests = [f"letters(cell({log[name]})) = letters({literal(name)})" for name in own]
        db.execute(f"""
            CREATE TABLE sampled AS FROM {log.rows} WHERE ({" AND ".join(tests)}) IS NOT TRUE
            ORDER BY place LIMIT {_SAMPLED_CELLS // len(log.spelled)}""")
        self.length = len(db.table("sampled"))
        self.columns = {name: self._read(name) for name in log.spelled}
        self.opened: set[str] = set()  # the columns of objects, which their keys stand for
        for name in log.spelled:
            if any(cell.startswith('{"') for cell in self.columns[name]):
                self.opened.add(name)
                keys = keys_of(db, log, log[name])[:_SAMPLED_KEYS]
                inner = [f"{name}.{plain_name(key)}" for key in keys if "." not in key]
                derive(db, log, inner)
                self.columns |= {one: self._read(one) for one in inner}

    def _read(self, name: str) -> list[str]:
        text = rf"regexp_replace(coalesce(trim({self._log[name]}), ''), '^(-?\d+)\.0+$', '\1')"
        rows = self._db.execute(f"SELECT {text} FROM sampled ORDER BY place").fetchall()
        return [cell for (cell,) in rows]

    def keep(self, name: str, wanted: set[str]) -> None:
        """Leave out the rows that have another value in this column."""
        is_kept = [cell in wanted for cell in self.columns[name]]
        self.columns = {
            one: list(itertools.compress(cells, is_kept)) for one, cells in self.columns.items()
        }

    def values(self, name: str) -> set[str]:
        return set(self.columns[name]) - GAPS

    def named(self, patterns: Sequence[str]) -> list[str]:
        """List the columns that match and hold something, in the patterns' order and then the fullest first."""
        found = []
        for pattern in patterns:
            names = [name for name in self.columns if re.fullmatch(rf"(.*\.)?({pattern})", name)]
            found += sorted(filter(self.values, names), key=self._gaps)
        return list(dict.fromkeys(found))

    def _gaps(self, name: str) -> int:
        return sum(cell in GAPS for cell in self.columns[name])

    def rows(self, *names: str) -> list[tuple[str, ...]]:
        return list(zip(*(self.columns[name] for name in names), strict=True))

    def distinct(self, *names: str) -> int:
        return len(set(self.rows(*names)))

    def determines(self, names: Sequence[str], *others: str) -> bool:
        """Whether rows that agree in some columns agree in the others."""
        return self.distinct(*names) == self.distinct(*names, *others)

    def is_copy(self, name: str, other: str) -> bool:
        """Tell whether a column restates another, as minutes do hours. Only values that recur can show that."""
        count = self.distinct(name, other)
        return self.distinct(name) == self.distinct(other) == count <= len(self.columns[name]) / 2

    def says_won(self, name: str) -> bool:
        """Whether an import would read every value as a win or a loss."""
        cells = f"SELECT known(cell({self._log[name]})) AS v FROM sampled"
        return not first_row(self._db, f"FROM ({cells}) WHERE v IS NOT NULL AND is_win(v) IS NULL")

    def is_clock(self, name: str, needs_date: bool) -> bool:
        """Whether an import would read every value as a time, with no further option."""
        self._db.sql(f"SELECT cell({self._log[name]}) AS v FROM sampled").create_view("cells")
        try:
            clock = values.clock(self._db, name, "v", None, None)
        except PlaytellError:
            return False
        unread = f"FROM cells WHERE known(v) IS NOT NULL AND {clock.sql} IS NULL"
        return (clock.dated or not needs_date) and not first_row(self._db, unread)
