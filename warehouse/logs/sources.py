"""Tables as people save them: CSV, TSV, JSON or Parquet, gzipped or not, told apart by content.

Each is copied to a scratch Parquet file of text cells, so that what follows is the same for all.
"""

import itertools
import json
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from infra.errors import PlaytellError
from infra.files import decode_text
from warehouse.logs import delimited, text
from warehouse.logs.delimited import Layout, plain_name
from warehouse.query.catalog import Database, in_memory, literal, literal_path, quoted

MAX_COLUMNS = 2000
_MAX_SMALL_ROWS = 5_000_000


class MissingColumn(PlaytellError):
    pass


@dataclass
class Source:
    """`staged` has a text column `c0`, `c1`, ... for each of `names`, and `flaw` for a misshapen row."""

    path: Path
    staged: Path
    names: list[str]
    layout: Layout | None = None
    json_lines: str | None = None  # its encoding

    @property
    def unit(self) -> str:
        return "line" if self.layout or self.json_lines else "row"

    def line_numbers(self) -> Iterator[int]:
        """Where each staged row began. It reads the file again, so it is for errors only."""
        if self.layout:
            yield from (number for number, _, _ in delimited.records(self.path, self.layout))
        elif self.json_lines:
            with text.opened(self.path, self.json_lines) as file:
                yield from (number for number, line in enumerate(file, 1) if line.strip())
        else:
            yield from itertools.count(1)


def _file(path: Path) -> str:
    return literal(literal_path(path.resolve()))


def _copy(db: Database, cells: Sequence[str], origin: str, target: Path) -> None:
    columns = "".join(f"{cell} AS c{i}, " for i, cell in enumerate(cells))
    db.execute(
        f"COPY (SELECT {columns} NULL::VARCHAR AS flaw FROM {origin}) TO {literal(str(target))} "
        "(FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false)"
    )


def _checked(path: Path, names: list[str], wanted: Sequence[str]) -> list[str]:
    if len(names) > MAX_COLUMNS:
        raise PlaytellError(f"{path} is over the limit of {MAX_COLUMNS:,} columns.")
    if repeated := [name for name in wanted if names.count(name) > 1]:
        raise PlaytellError(f"{path} has two columns named {repeated[0]!r}. Rename one.")
    if missing := [name for name in wanted if name not in names]:
        found = ", ".join(repr(name[:30]) for name in names[:30] if name)
        raise MissingColumn(f"{path} has no column {missing[0]!r}. It has: {found or 'none'}.")
    return names


def _stage_irregular(path: Path, layout: Layout, target: Path) -> None:
    names = [*(f"c{i}" for i in range(len(layout.names))), "flaw"]
    rows = ([*cells, flaw] for _, cells, flaw in delimited.records(path, layout))
    with pq.ParquetWriter(target, pa.schema([(name, pa.string()) for name in names])) as writer:
        while chunk := list(itertools.islice(rows, 50_000)):
            columns = [pa.array(column, pa.string()) for column in zip(*chunk, strict=True)]
            writer.write_table(pa.table(columns, names))


def _stage_delimited(db: Database, path: Path, plain: Path, layout: Layout, target: Path) -> None:
    cells = [f"c{i}" for i in range(len(layout.names))]
    origin = f"""read_csv({_file(plain)}, auto_detect = false, header = true, compression = 'none',
        delim = {literal(layout.separator)}, quote = '"', escape = '"', hive_partitioning = false,
        columns = {{{", ".join(f"'{cell}': 'VARCHAR'" for cell in cells)}}})"""
    try:
        _copy(db, cells, origin, target)
    except (duckdb.InvalidInputException, duckdb.ConversionException):
        _stage_irregular(path, layout, target)


def _bad_json(path: Path, plain: Path, form: str) -> PlaytellError:
    with plain.open(encoding="utf-8") as file:
        for number, line in enumerate(file if form != "array" else (), 1):
            try:
                if line.strip() and not isinstance(json.loads(line), dict):
                    raise ValueError
            except (ValueError, RecursionError):
                return PlaytellError(f"{path}, line {number}: not a JSON object.")
    return PlaytellError(f"{path} is not JSON Lines, nor a JSON array of objects.")


def _stage_json(
    db: Database, path: Path, plain: Path, form: str, wanted: Sequence[str], target: Path
) -> list[str]:
    origin = f"read_json_objects({_file(plain)}, format = '{form}', hive_partitioning = false)"
    try:
        listed = f"""SELECT DISTINCT unnest(CASE WHEN starts_with(json, '{{') THEN json_keys(json)
                     ELSE [NULL] END) FROM {origin} ORDER BY 1 LIMIT {MAX_COLUMNS + 1}"""
        keys = [key for (key,) in db.execute(listed).fetchall()]
        if None in keys:
            raise _bad_json(path, plain, form)
        names = _checked(path, [plain_name(key) for key in keys], wanted)
        pointers = ", ".join(literal("/" + k.replace("~", "~0").replace("/", "~1")) for k in keys)
        values = f"(SELECT json_extract_string(json, [{pointers}]) AS v FROM {origin})"
        _copy(db, [f"v[{i + 1}]" for i in range(len(keys))], values, target)
    except duckdb.InvalidInputException:
        raise _bad_json(path, plain, form) from None
    return names


def _as_text(column: str, kind: str) -> str:
    if kind in ("DOUBLE", "FLOAT"):  # pandas turns whole numbers into floats, and gaps into NaN
        return rf"nullif(regexp_replace({column}::VARCHAR, '\.0$', ''), 'nan')"
    nested = kind.endswith("]") or kind.startswith(("STRUCT", "MAP"))
    return f"to_json({column})::VARCHAR" if nested else f"{column}::VARCHAR"


def _stage_typed(
    db: Database, path: Path, origin: str, wanted: Sequence[str], target: Path
) -> list[str]:
    columns = [row[:2] for row in db.execute(f"DESCRIBE FROM {origin}").fetchall()]
    names = _checked(path, [plain_name(name) for name, _ in columns], wanted)
    _copy(db, [_as_text(quoted(name), kind) for name, kind in columns], origin, target)
    return names


def _stage_parquet(db: Database, path: Path, wanted: Sequence[str], target: Path) -> list[str]:
    plain = path
    if text.is_zipped(path):
        plain = target.with_suffix(".plain")
        with text.unzipped(path) as packed, plain.open("wb") as copy:
            shutil.copyfileobj(packed, copy)
    try:
        return _stage_typed(
            db, path, f"read_parquet({_file(plain)}, hive_partitioning = false)", wanted, target
        )
    except duckdb.Error:
        raise PlaytellError(f"{path} is a damaged Parquet file.") from None


def stage_frame(db: Database, frame: Any, wanted: Sequence[str], target: Path) -> Source:
    """As `stage`, for a pandas, Polars or Arrow table. A pandas index counts as columns if it has names."""
    called = Path("The table")
    if any(getattr(getattr(frame, "index", None), "names", ())):
        frame = frame.reset_index(
            [name for name in frame.index.names if name and name not in frame]
        )
    try:
        db.register("frame", frame)
    except duckdb.Error as error:
        cause = "" if "not suitable" in str(error) else f" {str(error).splitlines()[0]}"
        raise PlaytellError(
            f"Cannot import a {type(frame).__name__}. Give a file, or a pandas, Polars or Arrow table.{cause}"
        ) from None
    return Source(called, target, _stage_typed(db, called, "frame", wanted, target))


def _stage(db: Database, path: Path, wanted: Sequence[str], target: Path) -> Source:
    with text.unzipped(path) as file:
        head = file.read(4096)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise PlaytellError(f"{path} is a zip archive or a spreadsheet. Save it as CSV.")
    if head.startswith(b"PAR1"):
        return Source(path, target, _stage_parquet(db, path, wanted, target))
    opening = re.match(r"\s*(\[\s*)?\{", decode_text(head))
    encoding = text.encoding_of(path, head, bounded=not (opening and opening[1]))
    plain = target.with_suffix(".plain")
    if opening:
        form = "array" if opening[1] else "newline_delimited"
        text.copy_plain(path, encoding, 0, plain)
        names = _stage_json(db, path, plain, form, wanted, target)
        return Source(path, target, names, json_lines=None if opening[1] else encoding)
    layout = delimited.find_layout(path, encoding, wanted)
    _checked(path, layout.names, wanted)
    as_it_is = encoding == "utf-8-sig" and not (layout.skipped or text.is_zipped(path))
    plain = path if as_it_is else text.copy_plain(path, encoding, layout.skipped, plain)
    _stage_delimited(db, path, plain, layout, target)
    return Source(path, target, layout.names, layout)


def stage(db: Database, path: Path, wanted: Sequence[str], target: Path) -> Source:
    """Copy the table at `path` to `target`. It must have the `wanted` columns, by their plain names."""
    try:
        if path.exists() and not path.is_file():
            raise PlaytellError(
                f"{path} is not a file. For a folder, give a pattern: 'logs/*.csv'."
            )
        return _stage(db, path, wanted, target)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise PlaytellError(f"Cannot read {path}: {cause}.") from None
    finally:
        target.with_suffix(".plain").unlink(missing_ok=True)


def read_rows(path: Path, column: str) -> Iterator[tuple[int, dict[str, str]]]:
    """A small table's rows with their line numbers, keyed by plain names. Each must have `column`."""
    with tempfile.TemporaryDirectory() as scratch, in_memory() as db:
        source = stage(db, path, [column], Path(scratch) / "rows.parquet")
        if pq.read_metadata(source.staged).num_rows > _MAX_SMALL_ROWS:
            raise PlaytellError(f"{path} is over the limit of {_MAX_SMALL_ROWS:,} rows.")
        rows = db.execute(f"FROM {_file(source.staged)}").fetchall()
    _checked(path, source.names, list(filter(None, source.names)))
    for (*cells, flaw), number in zip(rows, source.line_numbers(), strict=False):
        cells = [(cell or "").strip() for cell in cells]
        row = dict(zip(source.names, cells, strict=True))
        if any(cells) and [plain_name(cell) for cell in cells] != source.names:
            if flaw or not row[column]:
                raise PlaytellError(f"{path}, {source.unit} {number}: {flaw or f'no {column}'}.")
            yield number, row
