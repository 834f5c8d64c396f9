"""The raw log: all of an import's tables as scratch Parquet files of text cells, and where each row came from."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from infra.buckets import as_addressed
from infra.errors import PlaytellError
from warehouse.names import plain_name
from warehouse.query.catalog import Database, literal, parquet

MAX_COLUMNS = 2000
FILE_SHIFT = 40  # a row's `place` is its source's number, and then its own in this many bits
_CELLS_A_PART = 1_000_000  # cells that are held in memory before they are written to a scratch file


class RawRecord(NamedTuple):
    cells: Sequence[str | None]
    flaw: str | None = None  # what is wrong with the row's shape


class SkippedFile(NamedTuple):
    """A file that was left out because it lacks a mapped column."""

    refusal: PlaytellError
    columns: set[str]


class LogSource(NamedTuple):
    """A file, a sheet or a data frame."""

    label: str
    unit: str = "row"
    # Where each row began. It may read the file again, so it is for errors only.
    numbers: Callable[[], Iterable[int]] = lambda: itertools.count(1)
    path: Path | None = None  # a data frame has none
    sheet: str | None = None

    @property
    def address(self) -> str | None:
        return f"{as_addressed(self.path.resolve())}/{self.sheet or ''}" if self.path else None


class RawLog:
    """All of an import's tables as one table of text cells, with the source of each row.

    `log[name]` gives the SQL for a column. Columns have made-up names there, so that a user's names never enter
    SQL unquoted.

    Attributes:
        spelled: Each column's plain name, and its spelling in the first file that has it.
        aside: The columns that do not count when rows are compared.
        constants: For each column that comes from a path or a sheet's name, its value in each source.
        derived: SQL for the columns that are read out of others.
        exact_below: For a column that was saved as floating point, the size at which it loses digits.
        unreadable: For a column that must not be used, the reason.
        lacking: The files that were left out because they lack a mapped column.
        as_json: Whether typed tables keep their types, as JSON text.
    """

    source_of = f"(place >> {FILE_SHIFT})"
    row_bits = (1 << FILE_SHIFT) - 1  # the bits of a place that count rows

    def __init__(self, scratch: Path, as_json: bool = False) -> None:
        self.scratch, self.as_json = scratch, as_json
        self.sources: list[LogSource] = []
        self.spelled: dict[str, str] = {}
        self.aside: set[str] = set()
        self.constants: dict[str, dict[int, str]] = {}
        self.derived: dict[str, str] = {}
        self.exact_below: dict[str, float] = {}
        self.unreadable: dict[str, str] = {}
        self.lacking: list[SkippedFile] = []
        self.notes: list[str] = []
        self.kinds: set[str] = set()  # `text` or `typed`
        self.has_semicolons = False
        self._numbers: dict[str, int] = {}
        self._parts: list[Path] = []
        self._waiting: list[pa.Table] = []
        self._waiting_rows = 0

    @property
    def names(self) -> list[str]:
        """The columns by which a row is recognised."""
        return sorted(self.spelled.keys() - self.aside)

    def __contains__(self, name: str) -> bool:
        return name in self.spelled or name in self.derived

    def __getitem__(self, name: str) -> str:
        return self.derived.get(name) or f"c{self._numbers[name]}"

    def _column(self, name: str, spelled: str, aside: bool = False) -> str:
        if name not in self.spelled:
            self._numbers[name], self.spelled[name] = len(self._numbers), spelled
            if aside:
                self.aside.add(name)
        elif not aside:
            self.aside.discard(name)
        return self[name]

    def columns_for(self, label: str, header: Sequence[str]) -> list[str | None]:
        """Give the log's column for each cell of a header. Repeats of a name become `NAME_1`, `NAME_2` and so on."""
        names = [plain_name(cell) for cell in header]
        columns: list[str | None] = []
        if len(names) > MAX_COLUMNS or len({*names, *self.spelled}) > 2 * MAX_COLUMNS:
            raise PlaytellError(f"{label} is over the limit of {MAX_COLUMNS:,} columns.")
        seen: dict[str, int] = {}
        for name, cell in zip(names, header, strict=True):
            nth = seen[name] = seen.get(name, 0) + 1
            if not name or (nth > 1 and f"{name}_{nth}" in names):
                columns.append(None)
            elif nth == 1:
                columns.append(self._column(name, cell.strip().strip("\ufeff")))
            else:
                columns.append(self._column(f"{name}_{nth}", f"{cell}_{nth}", aside=True))
                if f"{name}_1" not in names:
                    self.derived[f"{name}_1"] = self[name]
        return columns

    def add(
        self, source: LogSource, constants: Mapping[str, str], aside: Iterable[str] = ()
    ) -> int:
        """Add a source, and return the place of its first row."""
        for name, value in constants.items():
            self._column(name, name, name in aside)
            self.constants.setdefault(name, {})[len(self.sources)] = value
        self.sources.append(source._replace(label=as_addressed(source.label)))
        return (len(self.sources) - 1) << FILE_SHIFT

    def _new_part(self) -> Path:
        self._parts.append(self.scratch / f"{id(self)}-{len(self._parts)}.parquet")
        return self._parts[-1]

    def copy(
        self, db: Database, base: object, cells: Iterable[tuple[str | None, str]], origin: str
    ) -> None:
        """Add the rows of a query. `base` is SQL for each one's place, less its position in the result."""
        columns = "".join(f", {sql} AS {column}" for column, sql in cells if column)
        try:
            db.execute(
                f"COPY (SELECT ({base})::BIGINT AS base {columns} FROM {origin}) TO {literal(str(self._new_part()))} "
                "(FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false)"
            )
        except BaseException:
            self._parts.pop().unlink(missing_ok=True)
            raise

    def write(
        self, first: int, columns: Sequence[str | None], records: Iterable[RawRecord]
    ) -> None:
        """Add rows from Python, starting at the place `first`. The rows of small files share a scratch file."""
        remaining, place = iter(records), first
        while chunk := list(itertools.islice(remaining, 1 + _CELLS_A_PART // len(columns))):
            texts = {"flaw": pa.array([record.flaw for record in chunk], pa.string())}
            by_column = zip(*(record.cells for record in chunk), strict=True)
            for column, values in zip(columns, by_column, strict=True):
                if column:
                    texts[column] = pa.array(values, pa.string())
            # A row's place is its `base` plus its position in the scratch file.
            base = pa.repeat(place - self._waiting_rows, len(chunk))
            self._waiting.append(pa.table({"base": base, **texts}))
            self._waiting_rows += len(chunk)
            place += len(chunk)
            if self._waiting_rows * len(self.spelled) > _CELLS_A_PART:
                self._flush()

    def _flush(self) -> None:
        """Write the waiting rows to a scratch file. It has every column so far, though it may have no rows."""
        own = ["flaw", *(self[name] for name in self.spelled if name not in self.constants)]
        schema = pa.schema([("base", pa.int64()), *((name, pa.string()) for name in own)])
        rows = pa.concat_tables([schema.empty_table(), *self._waiting], promote_options="default")
        pq.write_table(rows, self._new_part())
        self._waiting, self._waiting_rows = [], 0

    def finish(self) -> None:
        self._flush()
        if self.constants:
            numbers = range(len(self.sources))
            values = {"source": pa.array(numbers)}
            for name, of in self.constants.items():
                values[self[name]] = pa.array(map(of.get, numbers), pa.string())
            pq.write_table(pa.table(values), self.scratch / "constants.parquet")

    @property
    def rows(self) -> str:
        """SQL for the rows, each with its `place` and `flaw`."""
        rows = f"(SELECT base + file_row_number AS place, * FROM {parquet(self._parts)})"
        if not self.constants:
            return rows
        return f"(FROM {rows} JOIN {parquet([self.scratch / 'constants.parquet'])} ON source = {self.source_of})"

    def located(self, db: Database, places: Sequence[int]) -> Iterator[tuple[LogSource, int]]:
        """Find the source and line of each of these places, which must be in order."""
        for number, own in itertools.groupby(places, lambda place: place >> FILE_SHIFT):
            lines = enumerate(self.sources[number].numbers(), number << FILE_SHIFT)
            for place, same in itertools.groupby(own):
                line = next((line for at, line in lines if at == place), 0)
                yield from ((self.sources[number], line) for _ in same)

    def where(self, db: Database, place: int) -> str:
        """Describe a row's place for an error message, as in `log.csv, line 7`."""
        ((source, line),) = self.located(db, [place])
        return f"{source.label}, {source.unit} {line}"
