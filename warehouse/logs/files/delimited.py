"""CSV and its relatives: finding the header, and reading the records that DuckDB finds irregular."""

import csv
import itertools
import statistics
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from infra.errors import PlaytellError
from warehouse.logs.files.text import MAX_LINE_BYTES, opened
from warehouse.logs.names import plain_name

HEADER_WITHIN = 30  # lines
SPACES = " "  # as a separator, any run of spaces and tabs
_SEPARATORS = f",;\t|{SPACES}"
_END = "\0end\0"


class Layout(NamedTuple):
    encoding: str
    skipped: int  # title lines above the header
    separator: str
    header: list[str]


def _tidied(line: str, separator: str) -> str:
    return line.replace("\t", " ").strip(" \n") + "\n" if separator == SPACES else line


def _cells(line: str, separator: str) -> list[str]:
    return next(
        csv.reader(
            [_tidied(line, separator).strip("\n")], delimiter=separator, skipinitialspace=True
        )
    )


def header_fit(rows: Sequence[Sequence[str]], wanted: Set[str]) -> tuple[tuple[int, bool], int]:
    """How well some rows pass for a table, and which is its header.

    That is the first to name most of the wanted columns, or else the first that is about as full as the others.
    """
    filled = [len(row) - row.count("") for row in rows]
    found = [len(wanted & set(map(plain_name, row))) for row in rows] if wanted else [0]
    number = found.index(max(found))
    if not found[number]:
        usual = statistics.median_high(count for count in filled if count)
        number = next(
            n for n, count in enumerate(filled) if count >= min(usual, max(2, 0.6 * usual))
        )
    alike = [len(row) == len(rows[number]) > 1 for row in rows[number + 1 :] if row]
    return (max(found), 2 * sum(alike) > len(alike)), number


def find_layout(path: Path, encoding: str, wanted: Set[str]) -> Layout | None:
    """None for an empty file."""
    csv.field_size_limit(MAX_LINE_BYTES)
    with opened(path, encoding) as file:
        lines = list(itertools.islice(file, HEADER_WITHIN))
    fits = []
    for separator in _SEPARATORS if any(line.strip() for line in lines) else ():
        if len(wanted) > 1 and wanted <= set(
            map(plain_name, header := _cells(lines[0], separator))
        ):
            return Layout(encoding, 0, separator, header)
        if any(map(any, rows := [_cells(line, separator) for line in lines])):
            (found, is_even), number = header_fit(rows, wanted)
            # A line of prose also splits at spaces.
            rank = (
                found,
                not found and is_even,
                separator != SPACES,
                len(rows[number]) > 1,
                -number,
                len(rows[number]),
            )
            fits.append((rank, Layout(encoding, number, separator, rows[number])))
    return max(fits)[1] if fits else None


def records(path: Path, layout: Layout) -> Iterator[tuple[int, list[str], str | None]]:
    """Each record's first line, its cells, and what is wrong with its shape. Empty lines are skipped."""
    width, whole = len(layout.header), True

    def lines() -> Iterator[str]:
        nonlocal whole
        with opened(path, layout.encoding) as file:
            for line in itertools.islice(file, layout.skipped + 1, None):
                whole = line.endswith("\n")
                yield _tidied(line, layout.separator)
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
            elif len(cells) < width and layout.separator == SPACES:
                problem = "fewer cells than the header has names"
            if cells:
                yield number, (cells + [""] * width)[:width], problem
            number = layout.skipped + 2 + reader.line_num
    except csv.Error as error:
        raise PlaytellError(f"{path}, line {number}: {error}.") from None
