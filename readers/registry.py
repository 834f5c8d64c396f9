"""The readers, by name."""

import importlib
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeAlias

from infra.errors import PlaytellError
from readers.interface import Materials, Reader, ReaderOptions
from warehouse.games.description import Game

Builder: TypeAlias = Callable[[Materials], Reader]

_BUILT_IN = ("readers.features.reader", "readers.posterior.reader", "readers.likelihood.reader")


class Entry(NamedTuple):
    build: Builder
    takes: frozenset[str]  # the fields of `ReaderOptions` that it heeds


class Unsuited(PlaytellError):
    """A reader cannot read this game, or these logs."""


_entries: dict[str, Entry] = {}


def register(name: str, takes: Collection[str] = ()) -> Callable[[Builder], Builder]:
    """Make a function that builds a reader known as `--reader name`."""

    def add(build: Builder) -> Builder:
        _entries[name] = Entry(build, frozenset(takes))
        return build

    return add


def known_readers() -> dict[str, Entry]:
    for module in _BUILT_IN:
        importlib.import_module(module)
    return _entries


def check_readers(
    names: Sequence[str], options: ReaderOptions | None = None, also: Sequence[str] = ()
) -> None:
    """Refuse an unknown reader, and an option that none of those named would heed."""
    known = known_readers()
    for name in names:
        if name not in (*known, *also):
            raise PlaytellError(
                f"Unknown reader {name!r}: use one of {', '.join([*known, *also])}."
            )
    for option, value in (options or ReaderOptions())._asdict().items():
        takers = [name for name, entry in known.items() if option in entry.takes]
        if value and not set(names) & set(takers):
            raise PlaytellError(f"--{option} goes with --reader {' or '.join(takers)}.")


def build_reader(name: str, materials: Materials) -> Reader:
    check_readers([name])
    return known_readers()[name].build(materials)


def default_reader(game: Game) -> str:
    return "likelihood" if game.player_traits else "posterior"
