"""Writing results to standard output as a table, CSV or JSON."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from flows.cli.options import workspace_path
from warehouse.query.spreadsheets import as_text, plain, spreadsheet_cell

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

Rows = Iterable[Sequence[Any]]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e12 else f"{value:.2e}"
    # Stored text must not be able to drive the terminal.
    return (
        _CONTROL.sub(lambda match: repr(match[0])[1:-1], as_text(value))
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


def write_csv(names: Sequence[str], rows: Rows) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(spreadsheet_cell, names))
    writer.writerows(map(spreadsheet_cell, row) for row in rows)


def write_json(names: Sequence[str], rows: Rows) -> None:
    """One array of objects. A repeated column name gets a suffix, so that no value is lost."""
    keys: list[str] = []
    for name in names:
        while name in keys:
            name += "_"
        keys.append(name)
    sys.stdout.write("[")
    for i, row in enumerate(rows):
        record = dict(zip(keys, map(plain, row), strict=True))
        sys.stdout.write((",\n " if i else "") + json.dumps(record, ensure_ascii=False))
    sys.stdout.write("]\n")


FORMATS = {"table": write_table, "csv": write_csv, "json": write_json}


def show(rows: Sequence[Mapping[str, Any]]) -> None:
    """A command's closing table."""
    if rows:
        write_table(list(rows[0]), [list(row.values()) for row in rows])
        click.echo()


def say(sentences: Iterable[str]) -> None:
    """Findings, one to a line."""
    for sentence in sentences:
        click.echo(_cell(sentence))


def show_run(run_id: str) -> None:
    """The closing tables of a run's experiment."""
    from flows.summaries import summaries
    from warehouse import Workspace

    for table in summaries(Workspace(workspace_path()), run_id).values():
        show(table)
    click.echo(f"Run {run_id}")
