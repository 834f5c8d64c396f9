"""What is shown of a log that has no mapping: its columns, a command, and what that leaves out."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.suggesting.guessing import MappingGuess
from warehouse.logs.suggesting.sample import LogSample
from warehouse.query.catalog import Database

_SHOWN = 60  # the most columns that are listed
_EXAMPLES, _LONGEST_EXAMPLE = 4, 30  # values shown of each column, and their length in characters


def _examples(cells: Sequence[str]) -> str:
    values = list(dict.fromkeys(filter(None, cells)))[:_EXAMPLES]
    return ", ".join(
        value if len(value) < _LONGEST_EXAMPLE else value[: _LONGEST_EXAMPLE - 3] + "..."
        for value in values
    )


def _quoted(word: str) -> str:
    """Quote a word for a shell. A condition that holds a quoted text reads best in double quotes."""
    return f'"{word}"' if re.fullmatch(r"[\w .=-]*'[\w .='-]*", word) else shlex.quote(word)


def _remarks(sample: LogSample, command: Sequence[str]) -> Iterator[str]:
    guess = MappingGuess(sample)
    options = {"player": ["COL"]} | guess.options
    has_shape = bool(options.keys() & {"chosen", "picked", "won"})
    if not has_shape:
        options |= {"offered": ["COL"], "chosen": ["COL"]}
    words = [word for name in options for value in options[name] for word in (f"--{name}", value)]
    if len(sample.columns) > _SHOWN:
        yield f"There are {len(sample.columns) - _SHOWN:,} more columns."
    yield f"Nothing was imported. This is a guess from {sample.length:,} rows, so check it:"
    yield "  " + " ".join(map(_quoted, [*command, *words, "--dry-run"]))
    unmapped = [name for name in sample.columns if name not in guess.used | sample.opened]
    if has_shape and unmapped:
        yield f"Left unmapped: {', '.join(unmapped[:_SHOWN])}{', ...' if unmapped[_SHOWN:] else ''}."
        yield "Add --state for what the player knew before choosing, and --result for what they saw after."
    if "options" in options:
        yield "That takes those options to be always on offer. See --when and --flag if they are not."
    if "where" in options:
        yield "--where leaves out the rows that seem to be no decision, or no offer."
    if "key" in options:
        yield "Some trials were saved more than once. With --key, each is imported once."
    if "player" not in guess.options:
        yield "If the player is in the file's path, give --from-path."
    if not has_shape:
        yield "If several columns name the options, list them: --query 'SELECT *, [a, b] AS offer FROM log'."
    cells = (cell for column in sample.columns.values() for cell in column[:20])
    if not has_shape and any(re.match(r"\[\s*\{", cell) for cell in cells):
        yield "A row holds a list of records here. --query can unnest it: the manual has recipes."


def describe(
    db: Database, log: RawLog, command: Sequence[str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """Give a row for each column, and the sentences to print. `command` holds the words that the user gave."""
    sample = LogSample(db, log)
    rows = [{"column": name, "values": _examples(cells)} for name, cells in sample.columns.items()]
    return rows[:_SHOWN], list(_remarks(sample, command))
