"""Loading CSV, JSON, Parquet, workbooks and data frames into a `RawLog`. A file's format is told from its content."""

import functools
import itertools
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from infra.errors import PlaytellError
from infra.files import UTF8, refuse_binary
from infra.scratch import scratch_folder
from warehouse.logs.files import delimited, json_files, text, workbooks
from warehouse.logs.files.paths import from_path
from warehouse.logs.files.raw_log import LogSource, RawLog, RawRecord, SkippedFile
from warehouse.names import plain_name
from warehouse.query.catalog import Database, in_memory, literal, literal_path, parquet, quoted

SHEET = "sheet"
# The size at which each floating-point type can no longer hold every whole number.
_EXACT_BELOW = {"FLOAT": 2.0**24, "DOUBLE": 2.0**53}
_MAX_SMALL_ROWS = 5_000_000  # `read_rows` holds all its rows in memory
_SMALL_BYTES = 300_000  # under this, starting a query takes longer than reading the file in Python


class MissingColumn(PlaytellError):
    """A table lacks a column that the mapping names."""


class LoadSettings(NamedTuple):
    """What is known of the files before they are read."""

    wanted: Sequence[str] = ()  # the columns that each must have, by their plain names
    hints: Set[str] = frozenset()  # others that may help to find the header
    encoding: str | None = None
    from_path: str | None = None


def _prefixes(name: str) -> list[str]:
    """List a dotted name and its prefixes, which are the columns that it could be a path into."""
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(len(parts), 0, -1)]


def check_columns(label: str, header: Iterable[str], wanted: Sequence[str]) -> None:
    """Refuse a header in which a wanted column is missing or ambiguous."""
    names = Counter(map(plain_name, header))
    for name in wanted:
        if names[name] > 1:
            raise PlaytellError(
                f"{label} has two columns named {name!r}. Call the one that you mean {name}_1 or {name}_2."
            )
    there = set(names)
    for name, count in names.items():
        if count > 1:
            there.update(f"{name}_{nth}" for nth in range(1, count + 1))
    if missing := [name for name in wanted if there.isdisjoint(_prefixes(name))]:
        found = ", ".join(repr(name[:30]) for name in list(names)[:30] if name)
        raise MissingColumn(f"{label} has no column {missing[0]!r}. It has: {found or 'none'}.")


def as_text(column: str, kind: str) -> str:
    """Give SQL that turns a column of this type into the text that a CSV file would hold."""
    if kind == "INTERVAL":
        return as_text(f"epoch({column})", "DOUBLE")
    if kind in ("DOUBLE", "FLOAT"):  # pandas turns whole numbers into floats, and gaps into NaN
        return rf"nullif(regexp_replace({column}::VARCHAR, '\.0$', ''), 'nan')"
    nested = kind.endswith("]") or kind.startswith(("STRUCT", "MAP"))
    return f"to_json({column})::VARCHAR" if nested else f"{column}::VARCHAR"


def _plain_frame(db: Database, frame: Any) -> Any:
    """Prepare a pandas frame. A named index becomes columns, and types that DuckDB lacks become text."""
    named = [name for name in frame.index.names if name and name not in frame]
    frame = frame.reset_index(named) if named else frame
    for name, column in frame.items():
        try:
            db.from_df(column.head(0).to_frame())
        except duckdb.NotImplementedException:
            frame = frame.astype({name: "string"})
    return frame


class _FileLoader:
    """Adds files and data frames to a log, one at a time."""

    def __init__(self, db: Database, log: RawLog, settings: LoadSettings) -> None:
        self._db, self._log, self._settings = db, log, settings
        self._hints = {
            start for name in settings.wanted for start in _prefixes(name)
        } | settings.hints
        self._constants: dict[str, str] = {}  # the columns that come from the current file's path
        self._path: Path | None = None  # the current file, or None for a data frame
        self._json: list[json_files.JsonFile] = []
        self._empty: list[Path] = []
        self._not_utf8: dict[str, list[Path]] = {}  # by encoding

    def _check(self, label: str, header: Sequence[str], more: Mapping[str, str]) -> None:
        both = more.keys() & set(map(plain_name, header)) if more else None
        if both:
            raise PlaytellError(
                f"{label} has a column {min(both)!r} of its own. Use another name in --from-path."
            )
        check_columns(label, [*header, *more], self._settings.wanted)

    def _begin(
        self, source: LogSource, header: Sequence[str], kind: str, sheet: str | None = None
    ) -> tuple[int, list[str | None]]:
        """Add a source to the log. Returns the place of its first row, and the log's column for each of its own."""
        constants = self._constants
        if sheet is not None and SHEET not in map(plain_name, header):
            constants = {SHEET: sheet} | constants
        self._check(source.label, header, constants)
        self._log.kinds.add(kind)
        columns = self._log.columns_for(source.label, header)
        source = source._replace(path=self._path, sheet=sheet)
        from_sheet = constants.keys() - self._constants.keys()
        return self._log.add(source, constants, aside=from_sheet), columns

    def _copy_with_duckdb(
        self,
        file: text.TextFile,
        layout: delimited.DelimitedLayout,
        first: int,
        columns: list[str | None],
    ) -> bool:
        """Load a delimited file with DuckDB's fast reader. Returns False if that finds the file irregular."""
        as_it_is = file.encoding == UTF8 and layout.skipped == 1
        copy, cells = self._log.scratch / "plain.csv", [f"f{i}" for i in range(len(columns))]
        plain = file.unzipped if as_it_is else file.copy_as_utf8(copy, layout.skipped)
        origin = f"""read_csv({literal(literal_path(plain))}, auto_detect = false, header = {as_it_is},
            compression = 'none', delim = {literal(layout.separator)}, quote = '"', escape = '"',
            max_line_size = {text.MAX_LINE_BYTES}, hive_partitioning = false,
            columns = {{{", ".join(f"'{cell}': 'VARCHAR'" for cell in cells)}}})"""
        try:
            self._log.copy(self._db, first, zip(columns, cells, strict=True), origin)
        except (duckdb.InvalidInputException, duckdb.ConversionException):
            return False
        finally:
            copy.unlink(missing_ok=True)
        return True

    def _delimited(self, file: text.TextFile) -> None:
        layout = delimited.find_layout(file, self._hints - self._constants.keys())
        if not layout:
            self._empty.append(file.path)
            return
        records = functools.partial(delimited.records, file, layout)
        source = LogSource(str(file.path), "line", lambda: (record.line for record in records()))
        try:
            first, columns = self._begin(source, layout.header, "text")
        except MissingColumn as refusal:
            names = set(map(plain_name, layout.header)) - {""}
            self._log.lacking.append(SkippedFile(refusal, names))
            return
        self._log.has_semicolons |= layout.separator == ";"
        is_large = file.unzipped.stat().st_size > _SMALL_BYTES
        suits_duckdb = is_large and layout.separator != delimited.SPACES
        if not (suits_duckdb and self._copy_with_duckdb(file, layout, first, columns)):
            self._log.write(first, columns, (RawRecord(one.cells, one.flaw) for one in records()))

    def _workbook(self, path: Path, unzipped: Path) -> None:
        """Load a workbook's sheets.

        One that lacks the columns, such as a sheet of notes, is left out if another has them.
        """
        log, before, refusals = self._log, len(self._log.sources), []
        for sheet in workbooks.sheets(path, unzipped, self._hints, log.notes):
            label = f"{path}, sheet {sheet.name!r}"
            source = LogSource(label, "row", functools.partial(itertools.count, sheet.skipped + 1))
            try:
                first, columns = self._begin(source, sheet.header, "text", sheet.name)
            except MissingColumn as refusal:
                refusals.append(refusal)
                continue
            log.write(first, columns, (RawRecord(row) for row in sheet.rows))
            log.exact_below |= dict.fromkeys(map(plain_name, sheet.rounded), workbooks.EXACT_BELOW)
            for name in sheet.uncomputed:
                log.unreadable[plain_name(name)] = (
                    f"{label}: the column {name!r} holds formulas with no saved values. "
                    "Open the workbook in a spreadsheet program, and save it."
                )
        if len(log.sources) > before:
            log.notes += [f"Warning: a sheet was left out. {refusal}" for refusal in refusals]
        elif refusals:
            raise refusals[0]
        else:
            self._empty.append(path)

    def _typed(self, label: str, origin: str) -> None:
        described = self._db.execute(f"DESCRIBE FROM {origin}").fetchall()
        first, columns = self._begin(LogSource(label), [name for name, *_ in described], "typed")
        cells = []
        for name, kind, *_ in described:
            if kind in _EXACT_BELOW:
                self._log.exact_below[plain_name(name)] = _EXACT_BELOW[kind]
            as_json = self._log.as_json and kind != "INTERVAL"  # seconds are JSON already
            cells.append(
                f"to_json({quoted(name)})::VARCHAR" if as_json else as_text(quoted(name), kind)
            )
        self._log.copy(self._db, first, zip(columns, cells, strict=True), origin)

    def _parquet(self, path: Path, unzipped: Path) -> None:
        try:
            cells = "SELECT coalesce(sum(num_values), 0) FROM parquet_metadata(?)"
            ((count,),) = self._db.execute(cells, [literal_path(unzipped)]).fetchall()
            text.check_expansion(path, count)
            origin, file = parquet([unzipped]), pq.ParquetFile(unzipped)
            # Parquet has no type for durations. Only Arrow reads the unit that it noted there.
            if any("duration[" in str(kind) for kind in file.schema_arrow.types):
                origin = "frame"
                batches = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())
                self._db.register(origin, batches)
            self._typed(str(path), origin)
        except (duckdb.Error, pa.ArrowException):
            raise PlaytellError(f"{path} is a damaged Parquet file.") from None

    def frame(self, frame: Any) -> None:
        self._constants = from_path(self._settings.from_path, None)
        self._path = None
        is_pandas = hasattr(frame, "index") and hasattr(frame, "columns")
        try:
            self._db.register("frame", _plain_frame(self._db, frame) if is_pandas else frame)
        except duckdb.Error as error:
            cause = "" if "not suitable" in str(error) else f" {str(error).splitlines()[0]}"
            raise PlaytellError(
                f"Cannot import a {type(frame).__name__}. Give a file, or a pandas, Polars or Arrow table.{cause}"
            ) from None
        self._typed("The table", "frame")

    def _text(self, path: Path, unzipped: Path, head: bytes) -> None:
        encoding = self._settings.encoding or text.detected_encoding(unzipped)
        refuse_binary(path, head, encoding, "Save its table as CSV, JSON, Parquet or Excel.")
        if encoding not in (UTF8, self._settings.encoding):
            self._not_utf8.setdefault(encoding, []).append(path)
        file = text.TextFile(path, unzipped, encoding)
        if json_files.looks_like_json(head):
            self._json.append(json_files.add_source(self._log, file, self._constants))
        else:
            self._delimited(file)

    def file(self, path: Path) -> None:
        self._constants = from_path(self._settings.from_path, path)
        self._path = path
        unzipped = text.unzipped(path, self._log.scratch / f"{len(self._log.sources)}.unzipped")
        head = text.head_of(unzipped)
        if head.startswith(workbooks.MARKS):
            self._workbook(path, unzipped)
        elif head.startswith(b"PAR1"):
            self._parquet(path, unzipped)
        else:
            self._text(path, unzipped, head)

    def finish(self) -> None:
        """Load the JSON files and close the log. An object may lack a key, so the wanted ones need only be in some."""
        log = self._log
        if self._json:
            log.kinds.add("typed")
            keys = json_files.load_json(self._db, log, self._json)
            self._check(str(self._json[0].path), list(dict.fromkeys(keys)), self._constants)
        if not log.sources:
            raise (
                log.lacking[0].refusal
                if log.lacking
                else PlaytellError(f"{self._empty[0]} is empty.")
            )
        if self._empty:
            log.notes.append(f"Empty files: {len(self._empty):,}, such as {self._empty[0]}.")
        log.notes += [f"Warning: a file was left out. {one.refusal}" for one in log.lacking]
        for encoding, (path, *others) in self._not_utf8.items():
            files = f"{path} and {len(others):,} more" if others else path
            log.notes.append(f"Read {files} as {encoding}. If that is wrong, give --encoding.")
        log.finish()


def load_files(db: Database, origins: Sequence[Any], settings: LoadSettings, log: RawLog) -> RawLog:
    """Load paths, and pandas, Polars or Arrow tables, into the log."""
    loader = _FileLoader(db, log, settings)
    for origin in origins:
        try:
            if isinstance(origin, Path):
                loader.file(origin)
            else:
                loader.frame(origin)
        except (OSError, EOFError, zlib.error) as error:
            raise PlaytellError(
                f"Cannot read {origin}: {getattr(error, 'strerror', None) or error}."
            ) from None
    loader.finish()
    return log


def read_rows(path: Path, column: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Read a small table's rows, keyed by plain names, with their line numbers. Each row must have `column`."""
    with scratch_folder() as scratch, in_memory() as db:
        log = load_files(db, [path], LoadSettings([column]), RawLog(scratch))
        if twice := sorted(log.aside - {SHEET}):
            raise PlaytellError(
                f"{path} has two columns named {twice[0].rpartition('_')[0]!r}. Rename one."
            )
        names = [name for name in log.spelled if name not in log.aside]
        rows = db.execute(f"""SELECT place, flaw, {", ".join(log[name] for name in names)} FROM {log.rows}
                              ORDER BY place LIMIT {_MAX_SMALL_ROWS + 1}""").fetchall()
        if len(rows) > _MAX_SMALL_ROWS:
            raise PlaytellError(f"{path} is over the limit of {_MAX_SMALL_ROWS:,} rows.")
        places = list(log.located(db, [place for place, *_ in rows]))
    for (_, flaw, *cells), (source, number) in zip(rows, places, strict=True):
        cells = [(cell or "").strip() for cell in cells]
        row = dict(zip(names, cells, strict=True))
        if any(cells) and [plain_name(cell) for cell in cells] != names:
            if flaw or not row[column]:
                raise PlaytellError(
                    f"{source.label}, {source.unit} {number}: {flaw or f'no {column}'}."
                )
            yield number, row
