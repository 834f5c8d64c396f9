"""Refusing a plug-in of which this process holds an earlier build.

Each load runs the plug-in's own files afresh. A package that it imports, or a library that it loads,
stays as it was first read, and cannot safely be unloaded. So a new process loads the plug-in too,
and the two must agree. That is repeated only once something that the new process read has changed.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from infra.digests import digest
from infra.errors import PlaytellError
from sim.plugin.simulator import PlugIn
from sim.plugin.source import PlugInSource, imported_names, read_source
from sim.plugin.watching import FilesRead, ReadWatcher, package_of

_HOLD_NO_GAME = sys.stdlib_module_names | {"numpy", "scipy", "pandas", "numba", "sklearn"}
# Ways to load a package or a library that no import statement names.
_LOADERS = ("ctypes", "importlib", "__import__", "pickle", "pkgutil", "runpy")
# Importing scikit-learn sets such variables, which can happen between two loads of a plug-in.
_OPENMP_PREFIX = "KMP_"
_RESTART = "Restart Python (in a notebook, the kernel), and run this again."


class _FreshLoad(NamedTuple):
    """What a new process made of a plug-in."""

    identity: tuple[str, str | None]
    reads: FilesRead
    surroundings: str

    def vouches_for(self, plug_in: PlugIn) -> bool:
        return (
            self.identity == _identity(plug_in)
            and self.surroundings == _surroundings()
            and self.reads.are_unchanged
        )


_agreed: dict[tuple[Path, Path], _FreshLoad] = {}  # by plug-in and workspace
_first_digests: dict[Path, str] = {}  # of each file in a DEPENDS, when this process first met it
_loaded_files: set[Path] = set()


def _identity(plug_in: PlugIn) -> tuple[str, str | None]:
    return plug_in.game.version, plug_in.game.fingerprint


def _surroundings() -> str:
    """Digest the working folder and the environment, which a package may go by as it is imported."""
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(_OPENMP_PREFIX)
    }
    return digest(str(Path.cwd()), variables)


def _outlives_its_load(source: PlugInSource) -> bool:
    """Whether the plug-in may use game code that stays in the process."""
    siblings = dict(source.siblings)
    for text in (source.text, *siblings.values()):
        names = imported_names(Path(source.path), text) - siblings.keys()
        if {package_of(name) for name in names} - _HOLD_NO_GAME:
            return True
        if any(loader in text for loader in _LOADERS):
            return True
    return False


def _report_fresh_load(path: Path, workspace: Path, report: Path) -> None:
    """Load the plug-in, and write what came of it to `report`. This runs in the new process."""
    result: tuple[object, FilesRead] | str
    try:
        watcher = ReadWatcher(read_source(path).paths)
        identity = _identity(PlugIn(path, workspace))
        result = identity, watcher.finish()
    except PlaytellError as error:
        result = str(error)
    report.write_bytes(pickle.dumps(result))


def _fresh_load(path: Path, workspace: Path) -> _FreshLoad:
    program = (
        "import pathlib, sys; from sim.plugin.freshness import _report_fresh_load; "
        "_report_fresh_load(*map(pathlib.Path, sys.argv[1:]))"
    )
    search_path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        ended = subprocess.run(
            [sys.executable, "-P", "-c", program, path, workspace, report],
            env=os.environ | {"PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if report.exists():
            result = pickle.loads(report.read_bytes())
        else:
            last_words = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            result = f"It ended with status {ended.returncode}. {last_words[:200]}"
    if isinstance(result, str):
        raise PlaytellError(f"{path.name} loads in this process, but not in a new one. {result}")
    identity, reads = result
    return _FreshLoad(identity, reads, _surroundings())


def _check_is_current(plug_in: PlugIn, path: Path, workspace: Path) -> None:
    earlier = _agreed.get((path, workspace))
    if earlier and earlier.vouches_for(plug_in):
        return
    fresh = _fresh_load(path, workspace)
    for file, content in plug_in.dependencies.by_real_path.items():
        if fresh.reads.may_keep(file) and content != _first_digests[file]:
            raise PlaytellError(
                f"{file}, which is in DEPENDS, has changed since this process loaded it.\n{_RESTART}"
            )
    if fresh.identity != _identity(plug_in):
        raise PlaytellError(
            f"{path.name} plays differently in a new process: this one holds an earlier state of a "
            f"package or library that it uses.\n{_RESTART} If that does not help, the game is not "
            "reproducible: draw all randomness from rng."
        )
    _agreed[path, workspace] = fresh


def current_plug_in(path: Path, workspace: Path, is_own_process: bool = False) -> PlugIn:
    """Load the plug-in, and make sure that it plays here as it would after a restart.

    `is_own_process` says that no code of the user's has run in this process, other than plug-ins.
    """
    is_first = is_own_process and not _loaded_files
    _loaded_files.add(path)
    plug_in = PlugIn(path, workspace)
    for file, content in plug_in.dependencies.by_real_path.items():
        _first_digests.setdefault(file, content)
    if not is_first and _outlives_its_load(plug_in.source):
        _check_is_current(plug_in, path, workspace)
    return plug_in
