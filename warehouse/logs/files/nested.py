"""Dotted names, such as `data.dial`, which reach into nested values and cells of JSON."""

from collections.abc import Iterable

from warehouse.logs.files.json_files import pointer
from warehouse.logs.files.loading import MissingColumn
from warehouse.logs.files.raw_log import RawLog
from warehouse.names import plain_name
from warehouse.query.catalog import Database

_MOST_KEYS = 5000  # bounds the work on objects whose keys are data


def _as_json(cell: str) -> str:
    return f"CASE WHEN json_valid({cell}) THEN {cell} END"


def keys_of(db: Database, log: RawLog, cell: str) -> list[str]:
    found = f"SELECT DISTINCT unnest(json_keys({_as_json(cell)})) FROM {log.rows} ORDER BY 1 LIMIT {_MOST_KEYS}"
    return [key for (key,) in db.execute(found).fetchall()]


def _derive(db: Database, log: RawLog, name: str) -> str:
    if name in log:
        return log[name]
    parent, _, step = name.rpartition(".")
    if not parent:
        raise MissingColumn(f"The log has no column {name!r}.")
    cell = _derive(db, log, parent)
    keys = keys_of(db, log, cell)
    spellings = [key for key in keys if plain_name(key) == step]
    if not spellings and step.isdigit():  # a position in a list
        spellings = [step]
    if not spellings:
        held = ", ".join(repr(key[:30]) for key in keys[:30]) or "no JSON objects"
        raise MissingColumn(f"The column {parent!r} has no key {step!r}. It has: {held}.")
    values = (f"json_extract_string({_as_json(cell)}, {pointer(key)})" for key in spellings)
    log.derived[name] = f"coalesce({', '.join(values)})"
    return log[name]


def derive(db: Database, log: RawLog, names: Iterable[str]) -> None:
    """Make each name a column of the log. A key matches in any case and spacing, and a number counts from 0."""
    for name in names:
        _derive(db, log, name)
