"""What a plug-in reads while it loads and plays, as Python's audit events show it.

An audit hook cannot be removed, so this is only for a process that is started for the purpose.
"""

import builtins
import os
import sys
from collections.abc import Set
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from infra.files import file_stamp

# Their native code opens no file without an audit event.
_TRANSPARENT = sys.stdlib_module_names | {"numpy", "scipy"}
_READS = ("open", "os.listdir", "os.scandir")
# After these, something may be read where the plug-in is not on the stack, or not from a file.
_UNSEEN_READS = (
    "subprocess.Popen",
    "os.system",
    "os.fork",
    "os.posix_spawn",
    "_thread.start_new_thread",
    "_thread.start_joinable_thread",  # what `threading` calls from Python 3.13
    "socket.connect",
    "sqlite3.connect",
)


def package_of(module_name: str) -> str:
    return module_name.partition(".")[0]


class FilesRead(NamedTuple):
    """The files that a plug-in was seen to read, and whether it may have read others."""

    stamps: dict[Path, object]  # of each file or folder, from before it was read
    by_packages: set[Path]  # their own files, and those that they opened
    has_native_code: bool
    has_unseen_reads: bool

    @property
    def are_unchanged(self) -> bool:
        """Whether nothing that it read has changed. If it may have read unseen, that cannot be known."""
        if self.has_native_code or self.has_unseen_reads:
            return False
        return all(file_stamp(path) == stamp for path, stamp in self.stamps.items())

    def may_keep(self, file: Path) -> bool:
        """Whether a process may hold on to what it first read of the file."""
        return self.has_native_code or file in self.by_packages


def _is_transparent(frame: FrameType) -> bool:
    return package_of(frame.f_globals.get("__name__", "")) in _TRANSPARENT


class ReadWatcher:
    """Watches, from the moment that it is made, whatever is called from the plug-in's `sources`."""

    def __init__(self, sources: Set[str]) -> None:
        self._stamps: dict[Path, object] = {}
        self._by_packages: set[Path] = set()
        self._sources, self._earlier_modules = sources, set(sys.modules)
        self._packages: set[str] = set()
        self._has_native_code = self._has_unseen_reads = False
        self._import = builtins.__import__
        builtins.__import__ = self._on_import
        sys.addaudithook(self._on_event)

    def _callers(self, frame: FrameType | None) -> list[FrameType] | None:
        """The frames from this one up to the plug-in's. None if the plug-in is not running."""
        frames: list[FrameType] = []
        while frame:
            if frame.f_code.co_filename in self._sources:
                return frames
            frames.append(frame)
            frame = frame.f_back
        return None

    def _on_import(self, name: str, *arguments: Any, **options: Any) -> ModuleType:
        """Note an import. The audit event would leave out a package that playtell has imported already."""
        importer = sys._getframe(1)
        if not _is_transparent(importer) and self._callers(importer) is not None:
            self._packages.add(package_of(name))
        return self._import(name, *arguments, **options)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in (*_READS, *_UNSEEN_READS, "ctypes.dlopen"):
            return
        callers = self._callers(sys._getframe().f_back)
        if callers is None:
            return
        if event in _UNSEEN_READS:
            self._has_unseen_reads = True
        elif isinstance(arguments[0], str | bytes | os.PathLike):
            if event == "ctypes.dlopen":
                self._has_native_code = True
            by_package = not all(_is_transparent(frame) for frame in callers)
            self._note(Path(os.fsdecode(arguments[0])), by_package)

    def _note(self, path: Path, by_package: bool) -> None:
        self._stamps.setdefault(path.absolute(), file_stamp(path))
        if by_package:
            self._by_packages.add(path.resolve())

    def finish(self) -> FilesRead:
        """Report what has been read, with the files of the modules that were imported."""
        foreign = self._packages - _TRANSPARENT
        for name, module in list(sys.modules.items()):
            is_foreign = package_of(name) in foreign
            if is_foreign or name not in self._earlier_modules:
                file = getattr(module, "__file__", None)
                if isinstance(file, str) and file not in self._sources:
                    self._note(Path(file), by_package=True)
                    if is_foreign and file.endswith(tuple(EXTENSION_SUFFIXES)):
                        self._has_native_code = True
        return FilesRead(
            self._stamps, self._by_packages, self._has_native_code, self._has_unseen_reads
        )
