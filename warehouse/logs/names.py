"""The names of columns, players and options, and the ways in which people spell them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

_SHOWN = 5


def plain_name(name: object) -> str:
    """A column's name, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().strip("\ufeff").strip().lower())


def look_alikes(what: str, new: Iterable[str], stored: Iterable[str]) -> Iterator[str]:
    """Warnings of names that differ only by case or width, where one of them is new."""
    groups: dict[str, set[str]] = {}
    fresh = set(new)
    for name in fresh.union(stored):
        groups.setdefault(unicodedata.normalize("NFKC", name).casefold(), set()).add(name)
    alike = sorted(sorted(names) for names in groups.values() if len(names) > 1 and names & fresh)
    for names in alike[:_SHOWN]:
        spelled = " and ".join(repr(name[:60]) for name in names[:_SHOWN])
        yield f"Warning: the {what} {spelled} differ only by case or width, and are kept apart."
    if len(alike) > _SHOWN:
        yield f"Warning: so do {len(alike) - _SHOWN:,} more sets of {what}."
