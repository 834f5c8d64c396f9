"""A plug-in's source, which travels to the actors as text so that no node needs the file."""

import ast
import contextlib
import functools
import importlib.util
import sys
import tempfile
import traceback
import types
from pathlib import Path
from typing import NamedTuple

from infra.digests import digest
from infra.errors import PlaytellError
from infra.files import read_text

_MAX_BYTES = 5_000_000


class Source(NamedTuple):
    path: str
    text: str
    siblings: tuple[tuple[str, str], ...]  # modules beside the file that it imports

    @property
    def version(self) -> str:
        return digest(self.text, self.siblings)[:12]


def _imported_names(path: Path, text: str) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError) as error:
        raise PlaytellError(f"{path} is not valid Python: {error}.") from None
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return names | {
        node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module
    }


def read_source(path: Path) -> Source:
    texts, pending = {}, [path]
    while pending:
        if (file := pending.pop()) not in texts:
            texts[file] = read_text(file, "game file", _MAX_BYTES)
            beside = (path.with_name(f"{name}.py") for name in _imported_names(file, texts[file]))
            pending += filter(Path.is_file, beside)
    text = texts.pop(path)
    return Source(str(path.resolve()), text, tuple(sorted((f.stem, t) for f, t in texts.items())))


def users_line(source: Source, frames: traceback.StackSummary | None = None) -> str:
    """The last line of the user's code among the frames, or in the present stack, as " at FILE, line N"."""
    names = {Path(source.path).name, *(f"{name}.py" for name, _ in source.siblings)}
    theirs = [
        frame
        for frame in (traceback.extract_stack() if frames is None else frames)
        if Path(frame.filename).name in names
        and Path(frame.filename).parent != Path(__file__).parent
    ]
    return f" at {Path(theirs[-1].filename).name}, line {theirs[-1].lineno}" if theirs else ""


def described(error: BaseException, source: Source) -> str:
    """The exception, and the last line of the user's code that it passed through."""
    place = users_line(source, traceback.extract_tb(error.__traceback__))
    said = " ".join(str(error).split())[:400]
    if isinstance(error, PlaytellError):
        return said if ", line " in said else f"{said}{place}"
    return f"raised {type(error).__name__}{place}: {said}"


@functools.cache
def _sibling_folder(siblings: tuple[tuple[str, str], ...]) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="playtell-game-")
    for name, text in siblings:
        Path(folder.name, f"{name}.py").write_text(text, "utf-8")
    sys.path.append(folder.name)
    importlib.invalidate_caches()
    return folder


@functools.cache
def loaded(source: Source) -> types.ModuleType:
    module = types.ModuleType(f"playtell_game_{source.version}")
    module.__file__, sys.modules[module.__name__] = source.path, module
    if source.siblings:
        _sibling_folder(source.siblings)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            exec(compile(source.text, source.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise PlaytellError(
            f"Loading {Path(source.path).name} {described(error, source)}"
        ) from None
    return module
