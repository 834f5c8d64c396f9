"""A plug-in's `ENGINE`: a program that each process starts once, and that plays all of that process's sessions."""

import os
import shutil
import subprocess
from pathlib import Path

from infra.errors import PlaytellError
from infra.supervising import SupervisedProgram
from sim.plugin.source import PlugInSource, loaded

_running: dict[str, SupervisedProgram] = {}  # by the plug-in's load. A process has one at most.


def declared_engine(source: PlugInSource) -> list[str] | None:
    command = getattr(loaded(source), "ENGINE", None)
    if command is None:
        return None
    if not (
        isinstance(command, list | tuple)
        and command
        and all(isinstance(one, str | os.PathLike) for one in command)
    ):
        raise PlaytellError(
            f'{Path(source.path).name}: ENGINE must be a command as a list, such as ["bin/game", "--headless"].'
        )
    return list(map(str, command))


def stop_engine() -> None:
    while _running:
        _running.popitem()[1].stop()


def engine_of(source: PlugInSource) -> "subprocess.Popen[str]":
    """Start it if it is not running. A plug-in that is loaded again gets a new one, since it may have been rebuilt."""
    program = _running.get(source.load_id)
    if program and program.process.poll() is None:
        return program.process
    stop_engine()
    command, folder = declared_engine(source), Path(source.path).parent
    if not command:
        raise PlaytellError("uses log.engine, and declares no ENGINE")
    if not (
        folder.is_dir()
        and shutil.which(folder / command[0] if os.sep in command[0] else command[0])
    ):
        raise PlaytellError(
            f"cannot start its ENGINE: there is no program {command[0]} for {folder} on this machine"
        )
    _running[source.load_id] = program = SupervisedProgram(command, folder)
    return program.process
