"""Writing a query's rows to standard output as a table, CSV or JSON."""

import csv
import itertools
import json
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

from warehouse.query.catalog import streamed
from warehouse.query.results import SHOWN_ROWS, table_text
from warehouse.query.spreadsheets import plain, spreadsheet_cell
from warehouse.query.workspace import Workspace, users_query

Rows = Iterator[Sequence[Any]]


def _table(names: Sequence[str], rows: Rows) -> None:
    click.echo(table_text(names, itertools.islice(rows, SHOWN_ROWS)))
    if next(rows, None) is not None:
        click.echo(f"These are the first {SHOWN_ROWS:,} rows. --format csv gives all.", err=True)


def _csv(names: Sequence[str], rows: Rows) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(spreadsheet_cell, names))
    writer.writerows(map(spreadsheet_cell, row) for row in rows)


def _json(names: Sequence[str], rows: Rows) -> None:
    """Write one array of objects. A repeated column name gets a suffix, so that no value is lost."""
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


FORMATS = {"table": _table, "csv": _csv, "json": _json}


def write_query(workspace: Workspace, query: str, form: str) -> None:
    with users_query(workspace, query) as db:
        result = db.execute(query)
        FORMATS[form]([column[0] for column in result.description or ()], streamed(result))
