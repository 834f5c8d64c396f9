"""The readers, by name. Each is a `reader.py` in a folder of this package, which registers it."""

import functools
import importlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple, TypeAlias

import readers
from infra.errors import PlaytellError
from readers.interface import Materials, Reader

Builder: TypeAlias = Callable[[Materials], Reader]


class Entry(NamedTuple):
    """A registered reader."""

    build: Builder
    takes: frozenset[str]  # the options of `read` that it uses
    usual: bool  # whether a study includes it
    needs_model: bool = False


class Unsuited(PlaytellError):
    """A reader cannot read this game, or these logs."""


_entries: dict[str, Entry] = {}


def register(
    name: str,
    takes: Collection[str] = ("test", "logs", "policy"),
    usual: bool = True,
    needs_model: bool = False,
) -> Callable[[Builder], Builder]:
    """Make a function that builds a reader known as `--reader name`.

    Args:
        takes: The options of `read` that it uses, out of train, test, logs, ablation, pool, policy, style,
            model, prompt, repeats and describe. `read` refuses any other, with the reason.
        usual: Whether a study includes it. It should not if it needs a key or a download.
        needs_model: Whether it cannot read without a language model, and so takes the configured one.
    """

    def add(build: Builder) -> Builder:
        _entries[name] = Entry(build, frozenset(takes), usual, needs_model)
        return build

    return add


@functools.cache
def _import_readers(folders: tuple[str, ...]) -> None:
    for file in sorted(file for folder in folders for file in Path(folder).glob("*/reader.py")):
        importlib.import_module(f"readers.{file.parent.name}.reader")


def known_readers() -> dict[str, Entry]:
    _import_readers(tuple(readers.__path__))
    return _entries
