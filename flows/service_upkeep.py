"""The service's slow work, which is done in a process of its own so that it delays no answer and keeps no memory."""

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from adaptation.service.upkeep import REFIT_GROWTH
from infra.errors import PlaytellError
from sim.plugin.source import PlugInSource
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.logs.events import move_events
from warehouse.upkeep.compaction import compact
from warehouse.upkeep.forgetting import UnknownPlayer, forget

_MOST_BATCHES = 200
_NICENESS = 10
_FITS_DUE = """
    SELECT game FROM (SELECT game, sum(attempts) AS now FROM attempts GROUP BY game)
    LEFT JOIN (SELECT game, attempts AS fitted FROM skill_fits JOIN latest_runs USING (run_id)) USING (game)
    WHERE now >= ? * coalesce(fitted, 0)"""


def _tidy(path: Path) -> None:
    os.nice(_NICENESS)
    move_events(path)
    if len(WorkspaceFolder(path).batches()) > _MOST_BATCHES:
        compact(path)
    for row in Workspace(path).rows(_FITS_DUE, [REFIT_GROWTH]):
        from readers.skill.stored import fit_skill  # Only such a game pays for its kernels.

        fit_skill(Workspace(path), row["game"])


def _read(path: Path, file: str, text: str) -> None:
    """Read a plug-in's logs as `read` does, but on one core and without Ray."""
    from flows.experiments.logs import read_and_check
    from infra.actors.pool import InProcess
    from sim.lab import Job, Lab
    from sim.plugin.simulator import PlugIn

    os.nice(_NICENESS)
    plug_in = PlugIn(Path(file), path)
    job = Job(workspace=path, game=file, reuses_models=True)
    with contextlib.closing(Lab(job, plug_in, InProcess())) as lab:
        if plug_in.source.text != text:
            raise PlaytellError(f"{file} has changed, so it was not refitted. Restart the service.")
        read_and_check(lab, ["likelihood"], only_unread=True)


def _forget(path: Path, game: str, player: str) -> None:
    forget(path, player, game)


_TASKS: dict[str, Callable[..., None]] = {"tidy": _tidy, "read": _read, "forget": _forget}


class UpkeepProcesses:
    """The service's `Upkeep`. Each task starts a process, which ends with it."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    async def tidy(self) -> None:
        await self._run("tidy")

    async def read(self, source: PlugInSource) -> None:
        await self._run("read", file=source.path, text=source.text)

    async def forget(self, game: str, player: str) -> None:
        await self._run("forget", game=game, player=player)

    async def _run(self, task: str, **arguments: str) -> None:
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", __name__, task, self._workspace, stdin=pipe, stdout=pipe
        )
        try:
            # A player's name must not be on the command line, which other users can see.
            output, _ = await child.communicate(json.dumps(arguments).encode())
        except asyncio.CancelledError:
            child.kill()
            raise
        failure: dict[str, Any] = json.loads(output or "{}")
        if failure or child.returncode:
            kind = UnknownPlayer if failure.get("is_unknown") else PlaytellError
            raise kind(failure.get("message", "The process for upkeep failed."))


def _main(task: str, workspace: str) -> None:
    """Standard output is kept for the failure, so whatever a plug-in prints goes to standard error."""
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as to_service:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        try:
            _TASKS[task](Path(workspace), **json.load(sys.stdin))
        except PlaytellError as error:
            failure = {"message": str(error), "is_unknown": isinstance(error, UnknownPlayer)}
            json.dump(failure, to_service)


if __name__ == "__main__":
    _main(*sys.argv[1:])
