"""Reading CSV and its relatives, JSON, Parquet, workbooks and data frames into a `Log`, by their content."""

import functools
import itertools
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from infra.errors import PlaytellError
from infra.scratch import scratch_folder
from warehouse.logs.files import delimited, json_files, text, workbooks
from warehouse.logs.files.log import Log, Source
from warehouse.logs.files.paths import from_path
from warehouse.logs.names import plain_name
from warehouse.query.catalog import Database, in_memory, literal, literal_path, parquet, quoted

SHEET = "sheet"
_MAX_SMALL_ROWS = 5_000_000
_SMALL_BYTES = 300_000  # under this, starting a query takes longer than reading the file in Python


class MissingColumn(PlaytellError):
    pass


class Asked(NamedTuple):
    """What is known of the files beforehand."""

    wanted: Sequence[str] = ()  # the columns that each must have, by their plain names
    hints: Set[str] = frozenset()  # others that may help to find the header
    encoding: str | None = None
    from_path: str | None = None


def _starts(name: str) -> list[str]:
    """A dotted name, and the columns that it could be a path into."""
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(len(parts), 0, -1)]


def check_columns(label: str, header: Iterable[str], wanted: Sequence[str]) -> None:
    names = Counter(map(plain_name, header))
    for name in (name for name in wanted if names[name] > 1):
        raise PlaytellError(
            f"{label} has two columns named {name!r}. Call the one that you mean {name}_1 or {name}_2."
        )
    there = {
        *names,
        *(f"{name}_{n + 1}" for name, count in names.items() if count > 1 for n in range(count)),
    }
    if missing := [name for name in wanted if there.isdisjoint(_starts(name))]:
        found = ", ".join(repr(name[:30]) for name in list(names)[:30] if name)
        raise MissingColumn(f"{label} has no column {missing[0]!r}. It has: {found or 'none'}.")


def as_text(column: str, kind: str) -> str:
    if kind in ("DOUBLE", "FLOAT"):  # pandas turns whole numbers into floats, and gaps into NaN
        return rf"nullif(regexp_replace({column}::VARCHAR, '\.0$', ''), 'nan')"
    nested = kind.endswith("]") or kind.startswith(("STRUCT", "MAP"))
    return f"to_json({column})::VARCHAR" if nested else f"{column}::VARCHAR"


class _Stager:
    def __init__(self, db: Database, log: Log, asked: Asked) -> None:
        self._db, self._log, self._asked = db, log, asked
        self._hints = {start for name in asked.wanted for start in _starts(name)} | asked.hints
        self._constants: dict[str, str] = {}  # of the file at hand
        self._address: str | None = None  # of the same
        self._json: list[json_files.JsonFile] = []
        self._empty: list[Path] = []

    def _check(self, label: str, header: Sequence[str], more: Mapping[str, str]) -> None:
        if more and (both := more.keys() & set(map(plain_name, header))):
            raise PlaytellError(
                f"{label} has a column {min(both)!r} of its own. Use another name in --from-path."
            )
        check_columns(label, [*header, *more], self._asked.wanted)

    def _begin(
        self, source: Source, header: Sequence[str], kind: str, sheet: str | None = None
    ) -> tuple[int, list[str | None]]:
        constants = self._constants
        if sheet is not None and SHEET not in map(plain_name, header):
            constants = {SHEET: sheet} | constants
        self._check(source.label, header, constants)
        self._log.kinds.add(kind)
        columns = self._log.columns_for(source.label, header)
        source = source._replace(address=self._address and f"{self._address}/{sheet or ''}")
        return self._log.add(source, constants, constants.keys() - self._constants.keys()), columns

    def _copied(
        self, path: Path, layout: delimited.Layout, first: int, columns: Sequence[str | None]
    ) -> bool:
        """False for a file that DuckDB finds irregular."""
        as_it_is = layout.encoding == "utf-8-sig" and not (layout.skipped or text.is_zipped(path))
        copy, cells = self._log.scratch / "plain.csv", [f"f{i}" for i in range(len(columns))]
        plain = (
            path.resolve()
            if as_it_is
            else text.copy_plain(path, layout.encoding, layout.skipped, copy)
        )
        origin = f"""read_csv({literal(literal_path(plain))}, auto_detect = false, header = true,
            compression = 'none', delim = {literal(layout.separator)}, quote = '"', escape = '"',
            hive_partitioning = false, columns = {{{", ".join(f"'{cell}': 'VARCHAR'" for cell in cells)}}})"""
        try:
            self._log.copy(self._db, first, zip(columns, cells, strict=True), origin)
        except (duckdb.InvalidInputException, duckdb.ConversionException):
            return False
        finally:
            copy.unlink(missing_ok=True)
        return True

    def _delimited(self, path: Path, encoding: str) -> None:
        if not (
            layout := delimited.find_layout(path, encoding, self._hints - self._constants.keys())
        ):
            self._empty.append(path)
            return
        records = functools.partial(delimited.records, path, layout)
        source = Source(str(path), "line", lambda: (number for number, _, _ in records()))
        first, columns = self._begin(source, layout.header, "text")
        self._log.has_semicolons |= layout.separator == ";"
        is_large = path.stat().st_size * (20 if text.is_zipped(path) else 1) > _SMALL_BYTES
        if not (
            is_large
            and layout.separator != delimited.SPACES
            and self._copied(path, layout, first, columns)
        ):
            self._log.write(first, columns, (record[1:] for record in records()))

    def _workbook(self, path: Path) -> None:
        """A sheet that lacks the columns, such as one of notes, is left out if another has them."""
        before, refusals = len(self._log.sources), []
        for name, rows in workbooks.sheets(path):
            if not (filled := [number for number, row in enumerate(rows) if any(row)]):
                continue
            top = rows[filled[0] : filled[0] + delimited.HEADER_WITHIN]
            at = filled[0] + delimited.header_fit(top, self._hints)[1]
            source = Source(
                f"{path}, sheet {name!r}", "row", functools.partial(itertools.count, at + 2)
            )
            try:
                first, columns = self._begin(source, rows[at], "text", name)
            except MissingColumn as refusal:
                refusals.append(refusal)
                continue
            self._log.write(first, columns, ((row, None) for row in rows[at + 1 :]))
        if len(self._log.sources) > before:
            self._log.notes += [f"Warning: a sheet was left out. {refusal}" for refusal in refusals]
        elif refusals:
            raise refusals[0]
        else:
            self._empty.append(path)

    def _typed(self, label: str, origin: str) -> None:
        kinds = {
            name: kind for name, kind, *_ in self._db.execute(f"DESCRIBE FROM {origin}").fetchall()
        }
        first, columns = self._begin(Source(label), list(kinds), "typed")
        cells = (
            f"to_json({quoted(name)})::VARCHAR"
            if self._log.as_json
            else as_text(quoted(name), kind)
            for name, kind in kinds.items()
        )
        self._log.copy(self._db, first, zip(columns, cells, strict=True), origin)

    def _parquet(self, path: Path) -> None:
        plain = self._log.scratch / "plain.parquet" if text.is_zipped(path) else path.resolve()
        if text.is_zipped(path):
            with plain.open("wb") as copy:
                copy.writelines(text.chunks(path))
        try:
            cells = "SELECT coalesce(sum(num_values), 0) FROM parquet_metadata(?)"
            text.check_expansion(
                path, self._db.execute(cells, [literal_path(plain)]).fetchall()[0][0]
            )
            self._typed(str(path), parquet([plain]))
        except duckdb.Error:
            raise PlaytellError(f"{path} is a damaged Parquet file.") from None

    def frame(self, frame: Any) -> None:
        """A pandas index counts as columns if it has names."""
        self._constants = from_path(self._asked.from_path, None)
        self._address = None
        if any(getattr(getattr(frame, "index", None), "names", ())):
            frame = frame.reset_index(
                [name for name in frame.index.names if name and name not in frame]
            )
        try:
            self._db.register("frame", frame)
        except duckdb.Error as error:
            cause = "" if "not suitable" in str(error) else f" {str(error).splitlines()[0]}"
            raise PlaytellError(
                f"Cannot import a {type(frame).__name__}. Give a file, or a pandas, Polars or Arrow table.{cause}"
            ) from None
        self._typed("The table", "frame")

    def file(self, path: Path) -> None:
        self._constants = from_path(self._asked.from_path, path)
        self._address = str(path.resolve())
        with text.unzipped(path) as file:
            head = file.read(4096)
        if head.startswith(workbooks.MARKS):
            self._workbook(path)
        elif head.startswith(b"PAR1"):
            self._parquet(path)
        elif json_files.looks_like_json(head):
            plain = self._log.scratch / f"{len(self._json)}.json"
            source, form = json_files.prepared(
                path, text.checked_encoding(path, self._asked.encoding, False), plain
            )
            source = source._replace(address=f"{self._address}/")
            self._json.append(
                json_files.JsonFile(path, plain, form, self._log.add(source, self._constants))
            )
        else:
            self._delimited(path, text.checked_encoding(path, self._asked.encoding, True))

    def finish(self) -> None:
        """An object may lack a key, so JSON files need the wanted ones only among them all."""
        if self._json:
            self._log.kinds.add("typed")
            keys = json_files.stage_json(self._db, self._log, self._json)
            self._check(str(self._json[0].path), list(dict.fromkeys(keys)), self._constants)
        if self._empty and not self._log.sources:
            raise PlaytellError(f"{self._empty[0]} is empty.")
        if self._empty:
            self._log.notes.append(f"Empty files: {len(self._empty):,}, such as {self._empty[0]}.")
        self._log.finish()


def stage(db: Database, origins: Sequence[Any], asked: Asked, log: Log) -> Log:
    """`origins` are paths, and pandas, Polars or Arrow tables."""
    stager = _Stager(db, log, asked)
    for origin in origins:
        try:
            (stager.file if isinstance(origin, Path) else stager.frame)(origin)
        except (OSError, EOFError, zlib.error) as error:
            raise PlaytellError(
                f"Cannot read {origin}: {getattr(error, 'strerror', None) or error}."
            ) from None
    stager.finish()
    return log


def read_rows(path: Path, column: str) -> Iterator[tuple[int, dict[str, str]]]:
    """A small table's rows with their line numbers, keyed by plain names. Each must have `column`."""
    with scratch_folder() as scratch, in_memory() as db:
        log = stage(db, [path], Asked([column]), Log(scratch))
        if twice := sorted(log.aside - {SHEET}):
            raise PlaytellError(
                f"{path} has two columns named {twice[0].rpartition('_')[0]!r}. Rename one."
            )
        names = [name for name in log.spelled if name not in log.aside]
        rows = db.execute(f"""SELECT place, flaw, {", ".join(log[name] for name in names)} FROM {log.rows}
                              ORDER BY place LIMIT {_MAX_SMALL_ROWS + 1}""").fetchall()
        if len(rows) > _MAX_SMALL_ROWS:
            raise PlaytellError(f"{path} is over the limit of {_MAX_SMALL_ROWS:,} rows.")
        places = list(log.located(db, [row[0] for row in rows]))
    for (_, flaw, *cells), (source, number) in zip(rows, places, strict=True):
        cells = [(cell or "").strip() for cell in cells]
        row = dict(zip(names, cells, strict=True))
        if any(cells) and [plain_name(cell) for cell in cells] != names:
            if flaw or not row[column]:
                raise PlaytellError(
                    f"{source.label}, {source.unit} {number}: {flaw or f'no {column}'}."
                )
            yield number, row
