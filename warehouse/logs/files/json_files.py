"""JSON: an object on each line, an array of objects, or one object to a file."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from infra.errors import PlaytellError
from warehouse.logs.files import text
from warehouse.logs.files.log import MAX_COLUMNS, Log, Source
from warehouse.query.catalog import Database, literal, literal_path, parquet

_LINES, _MAX_OBJECT_BYTES = "newline_delimited", 64_000_000


class JsonFile(NamedTuple):
    path: Path
    plain: Path  # a copy in UTF-8
    form: str
    first: int  # the place of its first row


def looks_like_json(head: bytes) -> bool:
    """In any of the usual encodings."""
    return bool(re.match(rb'[\x80-\xff]*\s*(\[\s*(\]\s*$|\{)|\{\s*["}])', head.replace(b"\0", b"")))


def pointer(key: str) -> str:
    return literal("/" + key.replace("~", "~0").replace("/", "~1"))


def _lines_of(plain: Path) -> Iterator[int]:
    with plain.open(encoding="utf-8") as file:
        yield from (number for number, line in enumerate(file, 1) if line.strip())


def prepared(path: Path, encoding: str, plain: Path) -> tuple[Source, str]:
    """Copies the file to `plain`, and gives its form."""
    with text.copy_plain(path, encoding, 0, plain).open(encoding="utf-8") as file:
        opening = file.read(text.MAX_LINE_BYTES).lstrip().partition("\n")[0]
    if opening.startswith("["):
        return Source(str(path), "object"), "array"
    if opening.strip().endswith("}") and opening.count("{") <= opening.count("}"):
        return Source(str(path), "line", lambda: _lines_of(plain)), _LINES
    return Source(str(path), "object"), "unstructured"


def _fault(file: JsonFile) -> str | None:
    with file.plain.open(encoding="utf-8") as lines:
        try:
            for number, line in enumerate(lines if file.form == _LINES else (), 1):
                if line.strip() and not isinstance(json.loads(line), dict):
                    return f"{file.path}, line {number}: not a JSON object."
        except (ValueError, RecursionError):
            return f"{file.path}, line {number}: not a JSON object."
        rest, at = lines.read(_MAX_OBJECT_BYTES), 0
    try:
        while (start := re.compile(r"\S").search(rest, at)) and len(rest) < _MAX_OBJECT_BYTES:
            value, at = json.JSONDecoder().raw_decode(rest, start.start())
            if not all(
                isinstance(one, dict) for one in (value if isinstance(value, list) else [value])
            ):
                return f"{file.path} holds something other than JSON objects."
    except (json.JSONDecodeError, RecursionError) as error:
        return f"{file.path}, line {getattr(error, 'lineno', 1)}: not valid JSON."
    return None


def _stage(db: Database, log: Log, files: Sequence[JsonFile], raw: Path) -> list[str]:
    listed = ", ".join(literal(literal_path(file.plain)) for file in files)
    db.execute(f"""
        COPY (SELECT file_index::INT AS file, json::VARCHAR AS json FROM read_json_objects([{listed}],
            format = '{files[0].form}', hive_partitioning = false, maximum_object_size = {_MAX_OBJECT_BYTES}))
        TO {literal(str(raw))} (FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE 16384)""")
    found = f"""SELECT DISTINCT unnest(CASE WHEN starts_with(json, '{{') THEN json_keys(json) ELSE [NULL] END)
                FROM {parquet([raw])} ORDER BY 1 NULLS FIRST LIMIT {MAX_COLUMNS + 1}"""
    if None in (keys := [key for (key,) in db.execute(found).fetchall()]):
        raise duckdb.InvalidInputException("not an object")
    starts = dict(
        db.execute(f"SELECT file, min(file_row_number) FROM {parquet([raw])} GROUP BY 1").fetchall()
    )
    bases = [file.first - starts.get(number, 0) for number, file in enumerate(files)]
    values = (
        f"json_extract{'' if log.as_json else '_string'}(json, [{', '.join(map(pointer, keys))}])"
    )
    columns = log.columns_for(str(files[0].path), keys)
    cells = [(column, f"v[{i}]::VARCHAR") for i, column in enumerate(columns, 1)]
    if keys:
        log.copy(
            db, f"{bases}[file + 1]", cells, f"(SELECT file, {values} AS v FROM {parquet([raw])})"
        )
    raw.unlink()
    return keys


def stage_json(db: Database, log: Log, files: Sequence[JsonFile]) -> list[str]:
    """All the files of one form are read in one go. Returns their keys."""
    keys = []
    for _, same in itertools.groupby(
        sorted(files, key=lambda file: file.form), lambda file: file.form
    ):
        group = list(same)
        try:
            keys += _stage(db, log, group, log.scratch / "objects.parquet")
        except duckdb.InvalidInputException:
            unread = (
                f"{group[0].path} is not JSON objects of at most {_MAX_OBJECT_BYTES:,} bytes each."
            )
            raise PlaytellError(next(filter(None, map(_fault, group)), unread)) from None
    return keys
