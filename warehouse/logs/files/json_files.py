"""JSON: an object on each line, an array of objects, or one object to a file."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from infra.errors import PlaytellError
from warehouse.logs.files import text
from warehouse.logs.files.raw_log import MAX_COLUMNS, LogSource, RawLog
from warehouse.query.catalog import Database, literal, literal_path, parquet

_LINES = "newline_delimited"
_MAX_OBJECT_BYTES = (
    64_000_000  # DuckDB allocates buffers of this size, so it bounds the memory used
)


class JsonFile(NamedTuple):
    path: Path
    plain: Path  # a copy in UTF-8
    form: str  # the name of its layout in DuckDB's JSON reader
    first: int  # the place of its first row


def looks_like_json(head: bytes) -> bool:
    """Tell whether a file starts as JSON does, in any of the usual encodings."""
    return bool(re.match(rb'[\x80-\xff]*\s*(\[\s*(\]\s*$|\{)|\{\s*["}])', head.replace(b"\0", b"")))


def pointer(key: str) -> str:
    """Give an SQL literal of the JSON Pointer to a key."""
    return literal("/" + key.replace("~", "~0").replace("/", "~1"))


def _lines_of(plain: Path) -> Iterator[int]:
    with plain.open(encoding="utf-8") as file:
        yield from (number for number, line in enumerate(file, 1) if line.strip())


def add_source(log: RawLog, file: text.TextFile, constants: Mapping[str, str]) -> JsonFile:
    """Make the file a source of the log. Its rows follow in `load_json`."""
    plain = file.copy_as_utf8(log.scratch / f"{len(log.sources)}.json")
    with plain.open(encoding="utf-8") as copy:
        opening = copy.read(text.MAX_LINE_BYTES).lstrip().partition("\n")[0].strip()
    source = LogSource(str(file.path), "object", path=file.path)
    form = "array" if opening.startswith("[") else "unstructured"
    if form != "array" and opening.endswith("}") and opening.count("{") <= opening.count("}"):
        source, form = source._replace(unit="line", numbers=lambda: _lines_of(plain)), _LINES
    return JsonFile(file.path, plain, form, log.add(source, constants))


def _fault(file: JsonFile) -> str:
    """Describe what is wrong with a file. Python's parser gives the line of an error, which DuckDB's does not."""
    try:
        if file.plain.stat().st_size <= _MAX_OBJECT_BYTES:
            json.loads(file.plain.read_text("utf-8"))
    except (json.JSONDecodeError, RecursionError) as error:
        if "Extra data" not in str(error):  # objects may follow one another
            return f"{file.path}, line {getattr(error, 'lineno', 1)}: not valid JSON."
    return f"{file.path} is not JSON objects of at most {_MAX_OBJECT_BYTES:,} bytes each."


def _load_alike(db: Database, log: RawLog, files: Sequence[JsonFile], raw: Path) -> list[str]:
    listed, form = ", ".join(literal(literal_path(file.plain)) for file in files), files[0].form
    try:  # a line that is not JSON becomes NULL
        db.execute(f"""
            COPY (SELECT file_index::INT AS file, json::VARCHAR AS json FROM read_json_objects(
                [{listed}], format = '{form}', ignore_errors = {form == _LINES},
                hive_partitioning = false, maximum_object_size = {_MAX_OBJECT_BYTES}))
            TO {literal(str(raw))} (FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE 16384)""")
    except duckdb.InvalidInputException as error:
        file = next((file for file in files if str(file.plain) in str(error)), files[0])
        raise PlaytellError(_fault(file)) from None
    found = f"""SELECT DISTINCT unnest(CASE WHEN starts_with(json, '{{') THEN json_keys(json) ELSE [NULL] END)
                FROM {parquet([raw])} ORDER BY 1 NULLS FIRST LIMIT {MAX_COLUMNS + 1}"""
    keys = [key for (key,) in db.execute(found).fetchall()]
    starts = dict(
        db.execute(f"SELECT file, min(file_row_number) FROM {parquet([raw])} GROUP BY 1").fetchall()
    )
    bases = [file.first - starts.get(number, 0) for number, file in enumerate(files)]
    if None in keys:
        first_other = f"""SELECT min({bases}[file + 1] + file_row_number) FROM {parquet([raw])}
                          WHERE json IS NULL OR NOT starts_with(json, '{{')"""
        ((place,),) = db.execute(first_other).fetchall()
        raise PlaytellError(f"{log.where(db, place)}: not a JSON object.")
    extract = "json_extract" if log.as_json else "json_extract_string"
    values = f"{extract}(json, [{', '.join(map(pointer, keys))}])"
    columns = log.columns_for(str(files[0].path), keys)
    cells = [(column, f"v[{i}]::VARCHAR") for i, column in enumerate(columns, 1)]
    rows = f"(SELECT file, {values} AS v FROM {parquet([raw])})"
    if keys:
        log.copy(db, f"{bases}[file + 1]", cells, rows)
    raw.unlink()
    return keys


def load_json(db: Database, log: RawLog, files: Sequence[JsonFile]) -> list[str]:
    """Load the files' rows into the log, with one query for all files of the same form. Returns their keys."""
    keys = []
    for form in sorted({file.form for file in files}):
        alike = [file for file in files if file.form == form]
        keys += _load_alike(db, log, alike, log.scratch / "objects.parquet")
    return keys
