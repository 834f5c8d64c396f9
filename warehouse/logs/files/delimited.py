"""CSV and its relatives: finding the header, and reading the records that DuckDB finds irregular."""

import csv
import itertools
import statistics
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from infra.errors import PlaytellError
from warehouse.logs.files.text import MAX_LINE_BYTES, TextFile
from warehouse.names import plain_name

HEADER_WITHIN = 30  # lines
SPACES = " "  # as a separator, any run of spaces and tabs
_SEPARATORS = f",;\t|{SPACES}"
_END = "\0end\0"


class DelimitedLayout(NamedTuple):
    skipped: int  # the lines above the first record
    separator: str
    header: list[str]


def _tidied(line: str, separator: str) -> str:
    return line.replace("\t", " ").strip(" \n") + "\n" if separator == SPACES else line


def _cells(line: str, separator: str) -> list[str]:
    tidied = _tidied(line, separator).strip("\n")
    return next(csv.reader([tidied], delimiter=separator, skipinitialspace=True))


def survey_headers(rows: Sequence[Sequence[str]]) -> int:
    """How many of the two rows under the header are headers too. Qualtrics puts questions and their ids there."""
    starts = [row[0] for row in rows]
    if any(start.startswith('{"ImportId":') for start in starts[1:]):
        return 2
    return int(starts[:1] == ["Start Date"])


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


def _best_layout(lines: Sequence[str], wanted: Set[str]) -> DelimitedLayout:
    fits = []
    for separator in _SEPARATORS:
        header = _cells(lines[0], separator)
        if len(wanted) > 1 and wanted <= set(map(plain_name, header)):
            return DelimitedLayout(1, separator, header)
        if any(map(any, rows := [_cells(line, separator) for line in lines])):
            (found, is_even), number = header_fit(rows, wanted)
            width = len(rows[number])
            # A line of prose also splits at spaces.
            rank = (found, not found and is_even, separator != SPACES, width > 1, -number, width)
            fits.append((rank, DelimitedLayout(number + 1, separator, rows[number])))
    return max(fits)[1]


def find_layout(file: TextFile, wanted: Set[str]) -> DelimitedLayout | None:
    """None for an empty file."""
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = list(itertools.islice(file.lines(), HEADER_WITHIN))
    if not any(line.strip() for line in lines):
        return None
    layout = _best_layout(lines, wanted)
    top = list(itertools.islice(records(file, layout), 2))
    for number, cells, _ in top[: survey_headers([cells for _, cells, _ in top])]:
        layout = layout._replace(skipped=number + "".join(cells).count("\n"))
    return layout


def records(file: TextFile, layout: DelimitedLayout) -> Iterator[tuple[int, list[str], str | None]]:
    """Each record's first line, its cells, and what is wrong with its shape. Empty lines are skipped."""
    width, whole = len(layout.header), True

    def lines() -> Iterator[str]:
        nonlocal whole
        for line in itertools.islice(file.lines(), layout.skipped, None):
            whole = line.endswith("\n")
            yield _tidied(line, layout.separator)
        yield _END

    reader = csv.reader(lines(), delimiter=layout.separator, skipinitialspace=True)
    number = layout.skipped + 1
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
            number = layout.skipped + 1 + reader.line_num
    except csv.Error as error:
        raise PlaytellError(f"{file.path}, line {number}: {error}.") from None
