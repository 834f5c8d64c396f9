"""CSV and its relatives: finding the header, and reading the records that DuckDB finds irregular."""

import csv
import itertools
import statistics
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from infra.errors import PlaytellError
from warehouse.logs.files.text import MAX_LINE_BYTES, TextFile
from warehouse.names import plain_name

HEADER_WITHIN = 30  # the header is looked for in this many lines
SPACES = " "  # as a separator, any run of spaces and tabs
_SEPARATORS = f",;\t|{SPACES}"
_END = "\0end\0"  # a line added after the last, which a quote that never closes will swallow
_HEADER_FULLNESS = (
    0.6  # a header has at least this share of a usual row's cells, which a title does not
)


class DelimitedLayout(NamedTuple):
    skipped: int  # the lines above the first record
    separator: str
    header: list[str]


class DelimitedRecord(NamedTuple):
    line: int  # the number of its first line
    cells: list[str]
    flaw: str | None  # what is wrong with its shape


class HeaderFit(NamedTuple):
    """Which of some rows is the header, and how well they pass for a table."""

    row: int
    wanted_found: int  # the number of the wanted columns that the header names
    is_even: bool  # whether most of the rows below are as wide as the header


def _tidied(line: str, separator: str) -> str:
    return line.replace("\t", " ").strip(" \n") + "\n" if separator == SPACES else line


def _cells(line: str, separator: str) -> list[str]:
    tidied = _tidied(line, separator).strip("\n")
    return next(csv.reader([tidied], delimiter=separator, skipinitialspace=True))


def survey_headers(rows: Sequence[Sequence[str]]) -> int:
    """Count the further headers among the two rows under the header. Qualtrics puts questions and their ids there."""
    starts = [row[0] for row in rows]
    if any(start.startswith('{"ImportId":') for start in starts[1:]):
        return 2
    return 1 if starts[:1] == ["Start Date"] else 0


def header_fit(rows: Sequence[Sequence[str]], wanted: Set[str]) -> HeaderFit:
    """Find the header among a table's first rows.

    It is the first row to name the most wanted columns, or else the first that is about as full as the others.
    """
    found = [len(wanted & set(map(plain_name, row))) for row in rows] if wanted else [0]
    number = found.index(max(found))
    if not found[number]:
        filled = [len(row) - row.count("") for row in rows]
        usual = statistics.median_high(count for count in filled if count)
        enough = min(usual, max(2, _HEADER_FULLNESS * usual))
        number = next(n for n, count in enumerate(filled) if count >= enough)
    width = len(rows[number])
    is_alike = [width > 1 and len(row) == width for row in rows[number + 1 :] if row]
    return HeaderFit(number, max(found), is_even=2 * sum(is_alike) > len(is_alike))


def _best_layout(lines: Sequence[str], wanted: Set[str]) -> DelimitedLayout:
    """Try each separator, and choose the one under which the lines look most like a table."""
    candidates = []
    for separator in _SEPARATORS:
        first_row = _cells(lines[0], separator)
        if len(wanted) > 1 and wanted <= set(map(plain_name, first_row)):
            return DelimitedLayout(1, separator, first_row)
        rows = [_cells(line, separator) for line in lines]
        if not any(any(row) for row in rows):
            continue
        fit = header_fit(rows, wanted)
        header = rows[fit.row]
        preferences = (
            fit.wanted_found,
            not fit.wanted_found and fit.is_even,
            separator != SPACES,  # since a line of prose also splits at spaces
            len(header) > 1,
            -fit.row,
            len(header),
        )
        candidates.append((preferences, DelimitedLayout(fit.row + 1, separator, header)))
    _, layout = max(candidates)
    return layout


def find_layout(file: TextFile, wanted: Set[str]) -> DelimitedLayout | None:
    """Find a file's separator and header. Returns None for an empty file."""
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = list(itertools.islice(file.lines(), HEADER_WITHIN))
    if not any(line.strip() for line in lines):
        return None
    layout = _best_layout(lines, wanted)
    top = list(itertools.islice(records(file, layout), 2))
    for header in top[: survey_headers([record.cells for record in top])]:
        layout = layout._replace(skipped=header.line + "".join(header.cells).count("\n"))
    return layout


def records(file: TextFile, layout: DelimitedLayout) -> Iterator[DelimitedRecord]:
    """Read a file's records with Python's parser, skipping empty lines."""
    width, is_line_whole = len(layout.header), True

    def lines() -> Iterator[str]:
        nonlocal is_line_whole
        for line in itertools.islice(file.lines(), layout.skipped, None):
            is_line_whole = line.endswith("\n")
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
            elif len(cells) < width and not is_line_whole and any(map(str.strip, cells)):
                problem = "the last line is cut short"
            elif len(cells) < width and layout.separator == SPACES:
                problem = "fewer cells than the header has names"
            if cells:
                padded = cells + [""] * width
                yield DelimitedRecord(number, padded[:width], problem)
            number = layout.skipped + 1 + reader.line_num
    except csv.Error as error:
        raise PlaytellError(f"{file.path}, line {number}: {error}.") from None
