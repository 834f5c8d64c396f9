"""The sheets of Excel and OpenDocument workbooks, as rows of text."""

import datetime
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from infra.errors import PlaytellError
from warehouse.logs.files.delimited import HEADER_WITHIN, header_fit, survey_headers
from warehouse.logs.files.text import check_expansion

_ZIP_MARK, _OLD_EXCEL_MARK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MARKS = (_ZIP_MARK, _OLD_EXCEL_MARK)  # the bytes that a workbook starts with
_BOOK = "xl/workbook.xml"
EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits of a number


class Sheet(NamedTuple):
    name: str
    header: list[str]
    skipped: int  # the rows above the first of data
    rows: list[list[str]]
    rounded: list[str]  # the columns that have numbers too long to be exact
    uncomputed: list[str]  # those that have formulas with no saved value


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < EXACT_BELOW else f"{value:.0f}"
    if isinstance(value, datetime.timedelta):
        return _text(value.total_seconds())
    return str(value).lower() if isinstance(value, bool) else str(value)


def _column_of(address: str) -> int:
    """Give the column of a cell's address. `A7` is in column 0, and `AA7` in column 26."""
    letters = reversed(re.findall("[A-Z]", address))
    return sum((ord(one) - ord("A") + 1) * 26**power for power, one in enumerate(letters)) - 1


def _uncomputed(archive: zipfile.ZipFile, number: int) -> set[int]:
    """Find the columns of a sheet's formulas, if none was calculated.

    This reads the XML, since Calamine hides formulas.
    """
    book = archive.read(_BOOK)
    sheet = ElementTree.fromstring(book).findall(".//{*}sheet")[number].attrib
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") in sheet.values())
    part = archive.read(posixpath.join("xl", target).lstrip("/"))
    # XlsxWriter saves each formula as 0, and has the workbook calculated when it is opened.
    unsaved = ("", "0") if b'fullCalcOnLoad="1"' in book else ("",)
    columns: set[int] = set()
    if b"</f>" not in part:  # the sheet has no formulas, and need not be parsed
        return columns
    for _, element in ElementTree.iterparse(io.BytesIO(part)):
        if element.find("{*}f") is not None:
            value = element.findtext("{*}v")
            if value is not None and (value not in unsaved or element.get("t") == "str"):
                return set()
            columns.add(_column_of(element.get("r", "")))
        elif element.tag.endswith("}row"):
            element.clear()
    return columns


def _table(sheet: Any, formulas: Set[int], wanted: Set[str]) -> Iterator[Sheet]:
    """Yield a sheet's table, unless it is empty.

    A merged cell below the header gives its value to all that it covers.
    """
    values = sheet.to_python(skip_empty_area=False)
    rows = [list(map(_text, row)) for row in values]
    first = next((number for number, row in enumerate(rows) if any(row)), None)
    if first is None:
        return
    header_row = first + header_fit(rows[first : first + HEADER_WITHIN], wanted).row
    header, skipped = (
        rows[header_row],
        header_row + 1 + survey_headers(rows[header_row + 1 : header_row + 3]),
    )
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if top > header_row:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left] for _ in row[left : right + 1]]
    rounded = [
        name
        for name, *cells in zip(header, *values[skipped:], strict=True)
        if any(isinstance(cell, float) and abs(cell) >= EXACT_BELOW for cell in cells)
    ]
    uncomputed = [name for column, name in enumerate(header) if column in formulas]
    yield Sheet(sheet.name, header, skipped, rows[skipped:], rounded, uncomputed)


def sheets(path: Path, unzipped: Path, wanted: Set[str], notes: list[str]) -> Iterator[Sheet]:
    """Read a workbook's sheets, leaving out hidden ones with a note.

    A formula gives the value that was saved with it.
    """
    import python_calamine as calamine

    try:
        content = unzipped.read_bytes()
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(_ZIP_MARK) else None
        parts = {part.filename: part.file_size for part in archive.infolist()} if archive else {}
        check_expansion(path, sum(parts.values()))
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        for number, about in enumerate(book.sheets_metadata):
            if about.visible != calamine.SheetVisibleEnum.Visible:
                notes.append(f"{path}: the sheet {about.name!r} is hidden, and was left out.")
            elif about.typ == calamine.SheetTypeEnum.WorkSheet:
                formulas = _uncomputed(archive, number) if archive and _BOOK in parts else set()
                yield from _table(book.get_sheet_by_name(about.name), formulas, wanted)
    except (calamine.CalamineError, zipfile.BadZipFile, ElementTree.ParseError):
        raise PlaytellError(
            f"{path} is not a workbook that can be read. If it is an archive, unpack it."
        ) from None
