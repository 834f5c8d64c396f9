"""CSV and its relatives: finding the header, and reading the records that DuckDB finds irregular."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from infra.errors import PlaytellError
from warehouse.logs.text import MAX_LINE_BYTES, opened

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_END = "\0end\0"


def plain_name(name: object) -> str:
    """A column's name, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().strip("\ufeff").strip().lower())


class Layout(NamedTuple):
    encoding: str
    skipped: int  # title lines above the header
    separator: str
    names: list[str]


def find_layout(path: Path, encoding: str, wanted: Sequence[str]) -> Layout:
    """The header is the first line that names most of the wanted columns."""
    csv.field_size_limit(MAX_LINE_BYTES)
    with opened(path, encoding) as file:
        lines = list(itertools.islice(file, _HEADER_WITHIN))
    layouts = [
        Layout(encoding, number, separator, [plain_name(cell) for cell in cells])
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
        for cells in csv.reader([line.strip("\n")], delimiter=separator, skipinitialspace=True)
        if any(cells)
    ]
    if not layouts:
        raise PlaytellError(f"{path} is empty.")

    def fit(layout: Layout) -> tuple[int, bool, int, int]:
        found = len(set(wanted) & set(layout.names))
        return found, len(layout.names) > 1, -layout.skipped, len(layout.names)

    return max(layouts, key=fit)


def records(path: Path, layout: Layout) -> Iterator[tuple[int, list[str], str | None]]:
    """Each record's first line, its cells, and what is wrong with its shape. Empty lines are skipped."""
    width, whole = len(layout.names), True

    def lines() -> Iterator[str]:
        nonlocal whole
        with opened(path, layout.encoding) as file:
            for line in itertools.islice(file, layout.skipped + 1, None):
                whole = line.endswith("\n")
                yield line
        yield _END

    reader = csv.reader(lines(), delimiter=layout.separator, skipinitialspace=True)
    number = layout.skipped + 2
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error("a quote opens here and never closes")
            problem = None
            if any(cell.strip() for cell in cells[width:]):
                problem = "more cells than the header has names"
            elif len(cells) < width and not whole and any(map(str.strip, cells)):
                problem = "the last line is cut short"
            if cells:
                yield number, (cells + [""] * width)[:width], problem
            number = layout.skipped + 2 + reader.line_num
    except csv.Error as error:
        raise PlaytellError(f"{path}, line {number}: {error}.") from None
