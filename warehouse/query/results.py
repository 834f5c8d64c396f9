"""What a command gives back: tables and sentences, which print as text and convert to data frames."""

import html
import importlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from infra.errors import PlaytellError
from warehouse.query.spreadsheets import as_text

if TYPE_CHECKING:
    import pyarrow as pa

SHOWN_ROWS = 1000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _cell(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e12 else f"{value:.3g}"
    # Control characters are escaped, so that stored text cannot drive the terminal.
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], as_text(value))


def table_text(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Format rows as aligned columns, with numbers rounded."""
    rows = list(rows)
    numeric = [
        any(isinstance(row[i], int | float) and not isinstance(row[i], bool) for row in rows)
        for i in range(len(names))
    ]
    lines = [[_cell(value) for value in row] for row in [names, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    texts = []
    for line in lines:
        cells = [
            cell.rjust(width) if is_numeric else cell.ljust(width)
            for cell, width, is_numeric in zip(line, widths, numeric, strict=True)
        ]
        texts.append("  ".join(cells).rstrip())
    return "\n".join(texts)


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise PlaytellError(f"This needs {name}: pip install {name}") from None


class Table:
    """Rows with named columns. Iterating gives each as a dictionary."""

    def __init__(self, rows: "list[dict[str, Any]] | pa.Table") -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if isinstance(self._rows, list):
            return iter(self._rows)
        return (row for batch in self._rows.to_batches(SHOWN_ROWS) for row in batch.to_pylist())

    def arrow(self) -> "pa.Table":
        """The rows as an Arrow table."""
        return (
            _library("pyarrow").Table.from_pylist(self._rows)
            if isinstance(self._rows, list)
            else self._rows
        )

    def df(self) -> Any:
        """The rows as a pandas DataFrame."""
        _library("pandas")
        return self.arrow().to_pandas()

    def pl(self) -> Any:
        """The rows as a Polars DataFrame."""
        return _library("polars").from_arrow(self.arrow())

    def _text(self, most: int | None) -> str:
        rows = list(itertools.islice(self, most))
        if not rows:
            return "No rows."
        text = table_text(list(rows[0]), [list(row.values()) for row in rows])
        if len(self) > len(rows):
            text += f"\n... and {len(self) - len(rows):,} more rows"
        return text

    def __repr__(self) -> str:
        return self._text(60)


class Result(Table):
    """A command's tables and sentences, in the order that it prints them. As a table it is its main one.

    Attributes:
        tables: All its tables.
        findings: Its sentences.
        run_ids: The runs that it made or used.
    """

    def __init__(
        self, *parts: Table | str, main: Table | None = None, run_ids: Sequence[str] = ()
    ) -> None:
        self._parts = [part for part in parts if len(part)]
        self.tables = [part for part in self._parts if isinstance(part, Table)]
        self.run_ids = list(run_ids)
        named = {f"Run {run_id}" for run_id in run_ids}
        self.findings = [
            part for part in self._parts if isinstance(part, str) and part not in named
        ]
        if main is None:
            main = self.tables[0] if self.tables else Table([])
        super().__init__(main._rows)

    def __repr__(self) -> str:
        texts = (
            _cell(part) if isinstance(part, str) else f"\n{part._text(None)}\n"
            for part in self._parts
        )
        return "\n".join(texts).replace("\n\n\n", "\n\n").strip("\n")

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"
