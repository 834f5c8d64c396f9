"""The stored tables that all games share. They are described as plain data, so that a query need not import Arrow."""

from warehouse.schema import (
    adaptation,
    audit,
    discovery,
    evaluations,
    logs,
    models,
    people,
    player_models,
    records,
    runs,
    scaling,
    service,
    skill,
    variables,
)
from warehouse.schema.columns import COMMON_COLUMNS, SQL_TYPES, ColumnSpec, TableSpec
from warehouse.schema.links import OF_SESSION, ErasureLink

__all__ = [
    "COMMON_COLUMNS",
    "SQL_TYPES",
    "TABLES",
    "ColumnSpec",
    "TableSpec",
    "links_of",
    "owner_of",
]

_GROUPS = (
    records,
    runs,
    models,
    adaptation,
    logs,
    audit,
    people,
    scaling,
    player_models,
    discovery,
    evaluations,
    service,
    skill,
    variables,
)
TABLES: dict[str, TableSpec] = {
    name: table for group in _GROUPS for name, table in group.TABLES.items()
}


def owner_of(table: str) -> str | None:
    """Name the table that owns this one's rows. The rows of a game's own table belong to sessions."""
    return TABLES[table].owner if table in TABLES else "sessions"


def links_of(table: str) -> tuple[ErasureLink, ...]:
    """Give the links by which a table's rows are erased."""
    return TABLES[table].belongs if table in TABLES else (OF_SESSION,)
