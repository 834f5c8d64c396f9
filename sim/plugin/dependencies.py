"""A plug-in's `DEPENDS`: the files outside its source that are part of its version."""

import functools
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from infra.digests import digest
from infra.errors import PlaytellError
from infra.files import file_stamp
from sim.plugin.source import PlugInSource, loaded


def _unreadable(path: Path, error: OSError) -> PlaytellError:
    return PlaytellError(f"Cannot read {path}, which is in DEPENDS: {error.strerror}.")


@functools.lru_cache(2**16)
def _content_digest(path: Path, _stamp: object) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _unreadable(path, error) from None


class Dependencies(NamedTuple):
    folder: Path  # the plug-in's
    digests: dict[str, str]  # of each file, by its path from that folder

    @property
    def version(self) -> str:
        return digest(self.digests)

    @property
    def paths(self) -> list[Path]:
        return [self.folder / name for name in self.digests]

    @property
    def by_real_path(self) -> dict[Path, str]:
        return {(self.folder / name).resolve(): one for name, one in self.digests.items()}

    def check_unchanged(self) -> None:
        """Refuse a rebuild during a run, or a node with another build. A node need not have them all."""
        for path, expected in zip(self.paths, self.digests.values(), strict=True):
            if path.is_file() and _content_digest(path, file_stamp(path)) != expected:
                raise PlaytellError(
                    f"{path}, which is in DEPENDS, is not the file that this command began with. "
                    "Run it again, with the same file on every node."
                )


def _contents(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The folder and all that is under it, through links too, unless they lead back to a folder `above`.

    Python's own caches are left out, since playing can write them.
    """
    real = folder.resolve()
    if real in above:
        return
    yield folder
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise _unreadable(folder, error) from None
    for path in entries:
        if path.is_file():
            yield path
        elif path.is_dir() and path.name != "__pycache__":
            yield from _contents(path, above | {real})


def declared_dependencies(source: PlugInSource, workspace: Path | None) -> Dependencies:
    plug_in = Path(source.path)
    names = getattr(loaded(source), "DEPENDS", ())
    if not (
        isinstance(names, list | tuple)
        and all(isinstance(name, str | os.PathLike) and name for name in names)
    ):
        raise PlaytellError(f'{plug_in.name}: DEPENDS must be a list of paths, as in ["bin/game"].')
    files: list[Path] = []
    for name in names:
        path = plug_in.parent / name
        if not (path.is_file() or path.is_dir()):
            raise PlaytellError(
                f"{plug_in.name}, DEPENDS: there is no file {path}. "
                "Build it, or give its path from the plug-in's folder."
            )
        for found in _contents(path) if path.is_dir() else [path]:
            if found.is_file():
                files.append(found)
            elif workspace and workspace.resolve().is_relative_to(found.resolve()):
                raise PlaytellError(
                    f"{plug_in.name}, DEPENDS: {found} holds the workspace, which changes with "
                    "every command. List only the game's own files and folders."
                )
    digests = {
        os.path.relpath(path, plug_in.parent): _content_digest(path, file_stamp(path))
        for path in files
    }
    return Dependencies(plug_in.parent, digests)
