"""Finding the readers that a user named, or the default one, and building them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from infra.errors import PlaytellError
from infra.progress import note
from readers.interface import Materials, Reader
from readers.outside.own_code import load_reader
from readers.registry import Entry, Unsuited, known_readers


def entry_of(name: str) -> Entry:
    """The reader with this name, or the one in this file of the user's."""
    if name.endswith(".py"):
        return load_reader(Path(name).expanduser())
    known = known_readers()
    if name not in known:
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


def build_reader(name: str, materials: Materials) -> Reader:
    return entry_of(name).build(materials)


def _refuse_shared_names(names: Sequence[str]) -> None:
    """A file's reader is stored under the file's name, which another reader may have too."""
    files = {Path(name).expanduser().resolve() for name in names if name.endswith(".py")}
    built_in = {name for name in names if not name.endswith(".py")}
    stored_as = Counter([*(file.stem for file in files), *built_in])
    for name, count in stored_as.items():
        if count > 1:
            raise PlaytellError(
                f"Two readers would both be stored as {name!r}. Rename one of their files."
            )


def build_readers(
    names: Sequence[str], materials: Materials, quietly: bool = False
) -> list[Reader]:
    """Build those that suit the game. The others are left out with a note, unless that leaves none."""
    _refuse_shared_names(names)
    readers, refusals = [], []
    for name in {name_of(name): name for name in names}.values():
        try:
            readers.append(build_reader(name, materials))
        except Unsuited as refusal:
            refusals.append(refusal)
    if not readers:
        raise refusals[0]
    if not quietly:
        for skipped in refusals:
            note(f"Skipped: {skipped}")
    return readers


def default_reader(materials: Materials) -> str:
    """The name of the best reader that can be had. Without the simulator, `posterior` must be trained already."""
    game = materials.game
    if game.player_traits:
        return "likelihood"
    if materials.training_source.can_play:
        return "posterior"
    trained = materials.workspace.rows(
        "FROM reader_models WHERE game = ? AND game_version = ? LIMIT 1", [game.name, game.version]
    )
    return "posterior" if trained else "featreg"
