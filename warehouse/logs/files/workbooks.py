"""The sheets of Excel and OpenDocument workbooks, as rows of text."""

import datetime
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from warehouse.logs.files.text import check_expansion

MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < 1e15 else f"{value:.0f}"
    if isinstance(value, datetime.timedelta):
        return _text(value.total_seconds())
    return str(value).lower() if isinstance(value, bool) else str(value)


def sheets(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sheet's name and rows, from its first. A formula gives the value that was saved with it."""
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_expansion(path, sum(part.file_size for part in archive.infolist()))
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        for sheet in book.sheets_metadata:
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                rows = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                yield sheet.name, [list(map(_text, row)) for row in rows]
    except (calamine.CalamineError, zipfile.BadZipFile):
        raise PlaytellError(
            f"{path} is not a workbook that can be read. If it is an archive, unpack it."
        ) from None
