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

# Each option of `read` that a reader may take, and why one that does not take it cannot.
REASONS = {
    "train": "learns nothing from training sessions",
    "test": "is not scored on new test players",
    "logs": "cannot read imported logs",
    "ablation": "cannot read a record that is stripped of its offers",
    "pool": "fits no population",
    "policy": "does not depend on a model of the player",
    "style": "reads no transcripts",
    "model": "uses no language model",
    "prompt": "is given no instructions",
    "repeats": "gives the same answer every time",
    "describe": "cannot read a trait from a description of it",
}


class Entry(NamedTuple):
    """A registered reader."""

    build: Builder
    takes: frozenset[str]  # of `REASONS`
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
        takes: The options of `read` that it heeds. Any other is refused with its reason.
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
