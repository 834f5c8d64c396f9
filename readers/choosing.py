"""Finding the readers that a user named, or the default one, and building them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from infra.progress import note
from readers.interface import Materials, Reader
from readers.outside.own_code import load_reader
from readers.registry import REASONS, Entry, Unsuited, known_readers


def entry_of(name: str) -> Entry:
    """The reader with this name, or the one in this file of the user's."""
    if name.endswith(".py"):
        return load_reader(Path(name).expanduser())
    if name not in (known := known_readers()):
        raise PlaytellError(
            f"Unknown reader {name!r}: use one of {', '.join(known)}, or your own FILE.py."
        )
    return known[name]


def name_of(reader: str) -> str:
    """What a reader, given by its name or its file, is stored as."""
    return Path(reader).stem if reader.endswith(".py") else reader


def taking(option: str, names: Sequence[str]) -> list[str]:
    """Those of the readers that take the option."""
    return [name for name in names if option in entry_of(name).takes]


def check_options(names: Sequence[str], given: Mapping[str, Any]) -> None:
    """Refuse an option that none of the readers takes, and note any that only some do.

    An option that is not in `REASONS` says how to use a language model.
    """
    entries = {name: entry_of(name) for name in names}
    if given.get("pool") is False:
        given = {**given, "no_pool": True}
    for option in (option for option, value in given.items() if value):
        kind = option.removeprefix("no_")
        kind = kind if kind in REASONS else "model"
        if not (others := [name for name in entries if kind not in entries[name].takes]):
            continue
        said = f"--{option.replace('_', '-')} does not apply to {others[0]}, which {REASONS[kind]}."
        if len(others) == len(entries):
            raise PlaytellError(
                f"{said} These take it: {', '.join(taking(kind, list(known_readers())))}."
            )
        note(said)
    if len(asking := taking("model", list(entries))) > 1:
        raise PlaytellError(
            f"{' and '.join(asking)} would share one --model. Give each a command of its own."
        )


def build_reader(name: str, materials: Materials) -> Reader:
    return entry_of(name).build(materials)


def build_readers(
    names: Sequence[str], materials: Materials, quietly: bool = False
) -> list[Reader]:
    """Those that suit the game. The others are left out with a note, unless all are."""
    built, refusals = [], []
    files = {Path(name).expanduser().resolve() for name in names if name.endswith(".py")}
    called = [
        *(file.stem for file in files),
        *(name for name in set(names) if not name.endswith(".py")),
    ]
    if len(set(called)) < len(called):
        twice = max(called, key=called.count)
        raise PlaytellError(
            f"Two readers would both be stored as {twice!r}. Rename one of their files."
        )
    for name in {name_of(name): name for name in names}.values():
        try:
            built.append(build_reader(name, materials))
        except Unsuited as refusal:
            refusals.append(refusal)
    if not built:
        raise refusals[0]
    for skipped in () if quietly else refusals:
        note(f"Skipped: {skipped}")
    return built


def default_reader(materials: Materials) -> str:
    """The best that can be had. Without the simulator, `posterior` must have been trained already."""
    game, trained = materials.game, "FROM reader_models WHERE game = ? AND game_version = ? LIMIT 1"
    if game.player_traits:
        return "likelihood"
    if materials.training_source.can_play or materials.workspace.rows(
        trained, [game.name, game.version]
    ):
        return "posterior"
    return "featreg"
