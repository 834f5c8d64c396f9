"""What `--game` names: the shooter, a simulator's file, or a game that the workspace knows."""

import functools
from pathlib import Path

from infra.errors import PlaytellError
from sim.shooter.simulator import Shooter
from sim.contract import Simulator, Unplayable
from warehouse import Workspace
from warehouse.storage.folder import Folder
from warehouse.games.description import IMPORTED, Game, tombstone


@functools.lru_cache(8)
def _plug_in(path: Path, workspace: Path, _changes: object) -> Simulator:
    from sim.plugin.simulator import PlugIn

    return PlugIn(path, workspace)


def _changes(path: Path, workspace: Path) -> object:
    """What a plug-in is loaded again for: an edit, or new logs, which one without `play` draws on."""
    logs = "SELECT (SELECT count(*) FROM imports) AS imports, (SELECT count(*) FROM tombstones) AS forgotten"
    counts = Workspace(workspace).rows(logs)[0].values() if Folder(workspace).exists() else (0, 0)
    return path.exists() and path.stat().st_mtime_ns, *counts


def simulator_for(game: str, workspace: Path) -> Simulator:
    """A name never runs stored code. It gives the latest simulated version, or else the logs."""
    if game == Shooter.game.name:
        return Shooter()
    if game.endswith(".py"):
        path = Path(game).expanduser()
        return _plug_in(path.absolute(), workspace, _changes(path, workspace))
    known = []
    if Folder(workspace).exists():
        known = Workspace(workspace).rows(
            """SELECT game, spec FROM game_descriptions
               WHERE game_version = ? OR json_array_length(spec, '$.traits') > 0
               ORDER BY game_version = ?, described_at DESC""",
            [IMPORTED] * 2,
        )
    for row in known:
        if row["game"] == game:
            return Unplayable(Game.model_validate_json(row["spec"]))
    names = dict.fromkeys([Shooter.game.name, *(row["game"] for row in known)])
    raise PlaytellError(
        f"Unknown game {game!r}: use {', '.join(names)}, or a simulator's FILE.py, or import its logs."
    )


def game_of(
    workspace: Workspace, player: str, game: str | None = None, or_forgotten: bool = False
) -> str:
    """The one game that has this player. `game` settles it if several do."""
    rows = workspace.rows(
        "SELECT game FROM sessions WHERE player_id = $1 UNION SELECT $2 FROM participants WHERE player_id = $1",
        [player, Shooter.game.name],
    )
    games = sorted(row["game"] for row in rows if game in (None, row["game"]))
    if or_forgotten and not games:
        stones = {row["tombstone"] for row in workspace.rows("FROM tombstones")}
        named = (row["game"] for row in workspace.rows("FROM games") if game in (None, row["game"]))
        games = [name for name in named if tombstone(name, player) in stones][:1]
    if len(games) > 1:
        raise PlaytellError(
            f"There is a player {player!r} in several games: {', '.join(games)}. Give --game."
        )
    if not games:
        raise PlaytellError(
            f"Unknown player {player!r}. List some with: playtell sql 'FROM sessions LIMIT 5'"
        )
    return games[0]
