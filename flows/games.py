"""What `--game` names: a built-in game, a simulator's file, or a game that the workspace knows."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import click

from adaptation.shooter.game import ShooterWithLevels
from flows.events import catch_up
from infra.actors.pool import actor_pool
from infra.errors import PlaytellError
from sim.contract import Simulator
from sim.lab import Job, Lab
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import IMPORTED, Game

BUILT_IN: dict[str, Simulator] = {
    simulator.game.name: simulator for simulator in (ShooterWithLevels(),)
}


def _is_command_line() -> bool:
    context = click.get_current_context(silent=True)
    return context is not None and context.find_root().info_name == "playtell"


def _plug_in(path: Path, workspace: Path) -> Simulator:
    """Load it afresh for each command, since only playing it shows whether what it calls has changed."""
    from sim.plugin.freshness import current_plug_in

    plug_in = current_plug_in(path, workspace, is_own_process=_is_command_line())
    if plug_in.game.name in BUILT_IN:
        raise PlaytellError(
            f"{plug_in.game.name} is a built-in game. Set another NAME in {path.name}."
        )
    return plug_in


def simulator_for(game: str, workspace: Path) -> Simulator:
    """Find the game. A name never runs stored code: it gives the version last simulated, or else the logs."""
    if game in BUILT_IN:
        return BUILT_IN[game]
    if game.endswith(".py"):
        return _plug_in(Path(game).expanduser().absolute(), workspace)
    stored = """SELECT game, spec FROM game_descriptions
                LEFT JOIN (SELECT game, game_version, max(started_at) AS used_at FROM run_starts GROUP BY ALL)
                USING (game, game_version)
                WHERE game_version = $1 OR json_array_length(spec, '$.traits') > 0
                ORDER BY game_version = $1, used_at DESC NULLS LAST, described_at DESC"""
    known = (
        Workspace(workspace).rows(stored, [IMPORTED]) if WorkspaceFolder(workspace).exists() else []
    )
    for row in known:
        if row["game"] == game:
            return Simulator(Game.model_validate_json(row["spec"]))
    names = dict.fromkeys([*BUILT_IN, *(row["game"] for row in known)])
    raise PlaytellError(
        f"Unknown game {game!r}: use {', '.join(names)}, or a simulator's FILE.py, or import its logs."
    )


@contextlib.contextmanager
def open_lab(job: Job) -> Iterator[Lab]:
    """Open a lab for the job. Its actors start when there is work, and stop at the end."""
    if job.model:
        endpoint = job.model.endpoint()  # A bad address is refused even if nothing is to be sent.
        if job.model.sends:
            endpoint.require_key()
    catch_up(job.workspace)
    simulator = simulator_for(job.game, job.workspace)
    with actor_pool(job.workers) as pool, contextlib.closing(Lab(job, simulator, pool)) as lab:
        yield lab
