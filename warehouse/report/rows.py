"""The rows that a query gives."""

from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]
Rows: TypeAlias = list[Row]


def grouped(rows: Rows, column: str) -> dict[Any, Rows]:
    """The rows for each value of a column, in order of first appearance."""
    groups: dict[Any, Rows] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups
