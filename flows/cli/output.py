"""Writing results to standard output as a table, CSV or JSON."""

import csv
import datetime
import decimal
import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from flows.cli.options import workspace_path

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_STARTS_A_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")

Rows = Iterable[Sequence[Any]]


def _plain(value: Any) -> Any:
    """The value in JSON's types."""
    if isinstance(value, decimal.Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value if value is None or isinstance(value, bool | int | str) else str(value)


def _text(value: Any) -> str:
    value = _plain(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e12 else f"{value:.2e}"
    # Stored text must not be able to drive the terminal.
    return (
        _CONTROL.sub(lambda match: repr(match[0])[1:-1], _text(value))
        if value is not None
        else "NULL"
    )


def write_table(names: Sequence[str], rows: Rows) -> None:
    rows = list(rows)
    numeric = [
        any(isinstance(row[i], int | float) and not isinstance(row[i], bool) for row in rows)
        for i in range(len(names))
    ]
    lines = [[_cell(value) for value in row] for row in [names, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        click.echo("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip())


def _spreadsheet_cell(value: Any) -> str:
    if isinstance(value, str) and _STARTS_A_FORMULA.match(value):
        return f"'{value}"
    return "" if _plain(value) is None else _text(value)


def write_csv(names: Sequence[str], rows: Rows) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_spreadsheet_cell, names))
    writer.writerows(map(_spreadsheet_cell, row) for row in rows)


def write_json(names: Sequence[str], rows: Rows) -> None:
    """One array of objects. A repeated column name gets a suffix, so that no value is lost."""
    keys: list[str] = []
    for name in names:
        while name in keys:
            name += "_"
        keys.append(name)
    sys.stdout.write("[")
    for i, row in enumerate(rows):
        record = dict(zip(keys, map(_plain, row), strict=True))
        sys.stdout.write((",\n " if i else "") + json.dumps(record, ensure_ascii=False))
    sys.stdout.write("]\n")


FORMATS = {"table": write_table, "csv": write_csv, "json": write_json}


def show(rows: Sequence[Mapping[str, Any]]) -> None:
    """A command's closing table."""
    if rows:
        write_table(list(rows[0]), [list(row.values()) for row in rows])
        click.echo()


def show_summaries(run_id: str, *names: str) -> None:
    from flows.summaries import summary
    from warehouse import Workspace

    for name in names:
        show(summary(Workspace(workspace_path()), name, run_id))
