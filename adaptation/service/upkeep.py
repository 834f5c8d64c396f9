"""The service's slow work, which is done in a process of its own so that it delays no answer and keeps no memory."""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.logs.events import move_events
from warehouse.upkeep.compaction import compact
from warehouse.upkeep.forgetting import UnknownPlayer, forget

_MOST_BATCHES = 200
_NICENESS = 10
# A schedule can refit sooner. This keeps a game that has none from being served by a fit to its first few players.
_FITS_DUE = """
    SELECT game FROM (SELECT game, sum(attempts) AS now FROM attempts GROUP BY game)
    LEFT JOIN (SELECT game, attempts AS fitted FROM skill_fits JOIN latest_runs USING (run_id)) USING (game)
    WHERE now >= 2 * coalesce(fitted, 0)"""


def _tidy(path: Path) -> None:
    move_events(path)
    if len(WorkspaceFolder(path).batches()) > _MOST_BATCHES:
        compact(path)
    for row in Workspace(path).rows(_FITS_DUE):
        from readers.skill.stored import fit_skill  # Only such a game pays for its kernels.

        fit_skill(Workspace(path), row["game"])


def _work(workspace: str, game: str | None = None, player: str | None = None) -> None:
    if player:
        forget(Path(workspace), player, game)
    else:
        os.nice(_NICENESS)
        _tidy(Path(workspace))


async def run_upkeep(workspace: Path, **task: str) -> None:
    """Forget the task's `player` in its `game`. With no task, move the events, and compact and refit if that is due."""
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe
    )
    try:
        # A name must not be among the arguments, which other users can see.
        output, _ = await child.communicate(
            json.dumps({"workspace": str(workspace), **task}).encode()
        )
    except asyncio.CancelledError:
        child.kill()
        raise
    failure: dict[str, Any] = json.loads(output or "{}")
    if failure or child.returncode:
        kind = UnknownPlayer if failure.get("is_unknown") else PlaytellError
        raise kind(failure.get("message", "The process for upkeep failed."))


if __name__ == "__main__":
    try:
        _work(**json.load(sys.stdin))
    except PlaytellError as error:
        print(json.dumps({"message": str(error), "is_unknown": isinstance(error, UnknownPlayer)}))
