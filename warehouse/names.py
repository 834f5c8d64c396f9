"""Matching the names of columns, players and options, however people spell them."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from infra.errors import PlaytellError
from infra.files import read_text

_SHOWN = 5
_MAX_LIST_BYTES = 50_000_000


def plain_name(name: object) -> str:
    """Normalise a column's name, so that its case and spacing do not matter."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().strip("\ufeff").strip().lower())


def names_in(path: Path) -> list[str]:
    """Read a file with one name on each line, and spell the names as an import would store them."""
    names = []
    for line in read_text(path, "list of names", _MAX_LIST_BYTES).splitlines():
        name = unicodedata.normalize("NFC", line).strip()
        if name.startswith('"') and name.endswith('"'):  # as a spreadsheet saves one with a comma
            name = ",".join(next(csv.reader([name])))
        if name:
            names.append(" ".join(name.split()))
    if not names:
        raise PlaytellError(f"{path} has no names in it. Put one on each line.")
    return names


def look_alikes(what: str, new: Iterable[str], stored: Iterable[str]) -> Iterator[str]:
    """Warn of names that differ only by case, by width or as `1.0` does from `1`, where one of them is new."""
    groups: dict[str, set[str]] = {}
    fresh = set(new)
    for name in fresh.union(stored):
        folded = unicodedata.normalize("NFKC", name).casefold()
        groups.setdefault(re.sub(r"^(-?\d+)\.0+$", r"\1", folded), set()).add(name)
    alike = sorted(sorted(names) for names in groups.values() if len(names) > 1 and names & fresh)
    for names in alike[:_SHOWN]:
        spelled = " and ".join(repr(name[:60]) for name in names[:_SHOWN])
        yield f"Warning: the {what} {spelled} are spelled almost alike, and are kept apart."
    if len(alike) > _SHOWN:
        yield f"Warning: so are {len(alike) - _SHOWN:,} more sets of {what}."
