"""A plug-in's source, which travels to the actors as text so that no node needs the file."""

import ast
import builtins
import contextlib
import functools
import signal
import sys
import threading
import traceback
import types
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from infra.digests import digest
from infra.errors import PlaytellError
from infra.files import read_text
from infra.garbage_collection import collecting_as_usual
from infra.settings import setting

_MAX_BYTES = 5_000_000
_MODULES_KEPT = 8
_LEAST_LOADING_S = 60  # Imports may be slow, whatever the limit on a session.
_DOCUMENTED = ast.Module, ast.ClassDef, ast.FunctionDef


def _syntax(text: str) -> str:
    """Dump a module's syntax tree, without its docstrings."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return ast.dump(tree)


class PlugInSource(NamedTuple):
    path: str
    text: str
    siblings: tuple[tuple[str, str], ...]  # modules beside the file that it imports
    limit_s: float  # on loading it, and on playing one session
    load_id: str  # each load runs the file afresh, since it may read data files as it is imported

    @property
    def version(self) -> str:
        return digest(self.text, self.siblings)[:12]

    @property
    def code(self) -> str:
        """A digest that comments, docstrings and layout do not change."""
        return digest(_syntax(self.text), [(name, _syntax(text)) for name, text in self.siblings])

    @property
    def paths(self) -> set[str]:
        return {self.path, *(self.path_of(name) for name, _ in self.siblings)}

    def path_of(self, sibling: str) -> str:
        return str(Path(self.path).with_name(f"{sibling}.py"))


def imported_names(path: Path, text: str) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError) as error:
        raise PlaytellError(f"{path} is not valid Python: {error}.") from None
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return names | {
        node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module
    }


def read_source(path: Path) -> PlugInSource:
    texts, pending = {}, [path]
    while pending:
        file = pending.pop()
        if file not in texts:
            texts[file] = read_text(file, "game file", _MAX_BYTES)
            beside = (path.with_name(f"{name}.py") for name in imported_names(file, texts[file]))
            pending += filter(Path.is_file, beside)
    text, siblings = texts.pop(path), tuple(sorted((f.stem, t) for f, t in texts.items()))
    return PlugInSource(
        str(path.resolve()), text, siblings, setting("session_limit"), uuid.uuid4().hex
    )


class _Overtime(BaseException):
    """Not an `Exception`, so that a loop in the user's code cannot swallow it."""


FAULTS = (Exception, SystemExit, _Overtime)  # what can come out of the user's code


@contextlib.contextmanager
def running(source: PlugInSource) -> Iterator[None]:
    """Run the user's code under a time limit, with what it prints sent to standard error."""

    def stop(*_: object) -> None:
        raise _Overtime(
            f"ran for over {source.limit_s:g} s, the limit that PLAYTELL_SESSION_LIMIT can raise, and was stopped"
        )

    with (
        contextlib.redirect_stdout(sys.stderr),
        collecting_as_usual(),
        contextlib.ExitStack() as undo,
    ):
        if threading.current_thread() is threading.main_thread():  # only that one gets signals
            undo.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, stop))
            undo.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, source.limit_s, 1)
        yield


def users_line(source: PlugInSource, frames: traceback.StackSummary | None = None) -> str:
    """Find the user's last line among the frames, or in the present stack, as " at FILE, line N"."""
    paths = source.paths
    theirs = [
        f for f in (traceback.extract_stack() if frames is None else frames) if f.filename in paths
    ]
    return f" at {Path(theirs[-1].filename).name}, line {theirs[-1].lineno}" if theirs else ""


def described(error: BaseException, source: PlugInSource) -> str:
    """Describe an exception, with the last line of the user's code that it passed through."""
    place = users_line(source, traceback.extract_tb(error.__traceback__))
    said = " ".join(str(error).split())[:400]
    if isinstance(error, PlaytellError | _Overtime):
        return said if ", line " in said else f"{said}{place}"
    return f"raised {type(error).__name__}{place}: {said}"


@functools.lru_cache(_MODULES_KEPT)
def loaded(source: PlugInSource) -> types.ModuleType:
    """Run the plug-in as a module. The files beside it come before any package of the same name, ours too."""
    siblings, made = dict(source.siblings), dict[str, types.ModuleType]()

    def execute(name: str, text: str, path: str) -> types.ModuleType:
        made[name] = module = types.ModuleType(f"playtell_game_{source.version}_{name}")
        module.__file__, sys.modules[module.__name__] = path, module
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": own_import}
        exec(compile(text, path, "exec"), vars(module))
        return module

    def own_import(name: str, *arguments: Any, **options: Any) -> types.ModuleType:
        if name in siblings:
            return made.get(name) or execute(name, siblings[name], source.path_of(name))
        return builtins.__import__(name, *arguments, **options)

    try:
        with running(source._replace(limit_s=max(source.limit_s, _LEAST_LOADING_S))):
            return execute(Path(source.path).stem, source.text, source.path)
    except FAULTS as error:
        raise PlaytellError(
            f"Loading {Path(source.path).name} {described(error, source)}"
        ) from None
