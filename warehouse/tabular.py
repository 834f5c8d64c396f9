"""Small tables as people save them: CSV and its relatives, JSON or Parquet, gzipped or not."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from infra.errors import PlaytellError
from infra.files import decode_text
from warehouse.batches import from_parquet

MAX_BYTES = 200_000_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # lines

Rows: TypeAlias = Iterator[tuple[int, dict[str, Any]]]


def plain_name(name: object) -> str:
    """A column's name, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().strip("\ufeff").lower())


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            content = (gzip.GzipFile(fileobj=file) if zipped else file).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise PlaytellError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None
    if len(content) > MAX_BYTES:
        raise PlaytellError(f"{path} is over the limit of {MAX_BYTES:,} bytes.")
    return content


def _header(path: Path, lines: list[str], column: str) -> tuple[int, str]:
    """The line that names `column`, which title rows may precede, and its separator."""
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            cells = next(
                csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []
            )
            if len(cells) > 1 and column in map(plain_name, cells):
                return number, separator
    raise PlaytellError(
        f"{path} has no header row with a column {column} and its values beside it."
    )


def _delimited(path: Path, text: str, column: str) -> Rows:
    lines = io.StringIO(text).readlines()
    skipped, separator = _header(path, lines, column)
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True)
    try:
        names = [plain_name(name) for name in next(reader)]
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise PlaytellError(f"{path} has two columns named {repeated[0]}.")
        for cells in reader:
            cells, number = [cell.strip() for cell in cells], skipped + reader.line_num
            if any(cells[len(names) :]):
                raise PlaytellError(f"{path}, line {number}: more cells than the header has names.")
            if any(cells) and [plain_name(cell) for cell in cells] != names:
                yield number, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise PlaytellError(f"{path}, line {skipped + reader.line_num}: {error}.") from None


def _json(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    whole = text.lstrip().startswith("[")
    for number, line in enumerate([text] if whole else text.split("\n"), 1):
        try:
            if line.strip():
                yield from enumerate(json.loads(line), 1) if whole else [(number, json.loads(line))]
        except (ValueError, RecursionError) as error:
            raise PlaytellError(f"{path}, line {number}: not valid JSON ({error}).") from None


def read_rows(path: Path, column: str) -> Rows:
    """Each row with its line number, keyed by plain names. The file must have `column`."""
    content = _content(path)
    rows: Iterator[tuple[int, Any]]
    if content.startswith(b"PK\x03\x04"):
        raise PlaytellError(f"{path} is a zip archive or a spreadsheet. Save it as CSV.")
    if content.startswith(b"PAR1"):
        try:
            rows = enumerate(from_parquet(content).to_pylist(), 1)
        except (pa.ArrowException, OSError):
            raise PlaytellError(f"{path} is a damaged Parquet file.") from None
    elif re.match(r"\s*(\[\s*)?\{", text := decode_text(content)):
        rows = _json(path, text)
    else:
        rows = _delimited(path, text, column)
    for number, row in rows:
        named = {plain_name(name): row[name] for name in row} if isinstance(row, dict) else {}
        if named.get(column) in (None, ""):
            raise PlaytellError(f"{path}, line {number}: no {column}.")
        yield number, named
