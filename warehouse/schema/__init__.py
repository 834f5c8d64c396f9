"""The stored tables that every game shares. Plain data, so that a query needs no Arrow import."""

from warehouse.schema import (
    adaptation,
    audit,
    logs,
    models,
    people,
    player_models,
    records,
    runs,
    scaling,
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

_GROUPS = records, runs, models, adaptation, logs, audit, people, scaling, player_models
TABLES: dict[str, TableSpec] = {
    name: table for group in _GROUPS for name, table in group.TABLES.items()
}


def owner_of(table: str) -> str | None:
    """A table that is not shared is a game's own, and its rows belong to sessions."""
    return TABLES[table].owner if table in TABLES else "sessions"


def links_of(table: str) -> tuple[ErasureLink, ...]:
    return TABLES[table].belongs if table in TABLES else (OF_SESSION,)
