"""Recognising, by their names, the unmapped columns that count trials or hold times."""

import re

from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.mapping import LogMapping

COUNTER = re.compile(
    r"(.*\.)?((trial|round|turn)_?(n|no|nr|num|number|index|idx|count)?|seq|thisn|thistrialn)"
)
TIMESTAMP = "(.*_)?(timestamp|ts)(_utc|_ms)?"
TIME = "(event_?)?(date_?)?time|when|(created|occurred|logged)_?at"
TIME_NAME = re.compile(rf"(.*\.)?({TIMESTAMP}|{TIME}|date)")


def unmapped_columns(log: RawLog, mapping: LogMapping) -> list[str]:
    """List the columns that have no role which would rule out their being a counter or a time."""
    spoken_for = {mapping.player, mapping.session, mapping.time, mapping.kind, mapping.regime}
    spoken_for |= {*mapping.choice_columns, *mapping.result, *mapping.attr, *log.constants}
    spoken_for |= set(mapping.attempt_columns)
    spoken_for |= log.aside  # such as the `_row` that --query adds
    return [name for name in log.spelled if name not in spoken_for]


def by_name(log: RawLog, mapping: LogMapping) -> str | None:
    """Find the first column whose name says that it counts trials."""
    return next(filter(COUNTER.fullmatch, unmapped_columns(log, mapping)), None)
