"""Finding which game a player belongs to."""

from infra.errors import PlaytellError
from warehouse.games.description import tombstone
from warehouse.query.workspace import Workspace

LIVE_GAME = "shooter"  # that of `participants`, a table with no column for it


def game_of(
    workspace: Workspace, player: str, game: str | None = None, or_forgotten: bool = False
) -> str:
    """The one game that has this player. `game` settles it if several do."""
    rows = workspace.rows(
        """SELECT game FROM sessions WHERE player_id = $1 UNION SELECT $2 FROM participants WHERE player_id = $1
           UNION SELECT game FROM imported_outcomes WHERE player_id = $1""",
        [player, LIVE_GAME],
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
