"""Finding which game a player belongs to."""

from collections.abc import Sequence

from infra.errors import PlaytellError
from warehouse.query.workspace import Workspace
from warehouse.schema.links import LIVE_GAME

GAMES_OF = f"""SELECT game FROM sessions WHERE player_id = $1
               UNION SELECT game FROM imported_outcomes WHERE player_id = $1
               UNION SELECT game FROM imported_variables WHERE player_id = $1
               UNION SELECT game FROM recommendations WHERE player_id = $1
               UNION SELECT '{LIVE_GAME}' FROM participants WHERE player_id = $1 ORDER BY 1"""


def only_game(games: Sequence[str], player: str) -> str:
    if len(games) > 1:
        raise PlaytellError(
            f"There is a player {player!r} in several games: {', '.join(games)}. Give --game."
        )
    if not games:
        raise PlaytellError(
            f"Unknown player {player!r}. List some with: playtell sql 'FROM sessions LIMIT 5'"
        )
    return games[0]


def game_of(workspace: Workspace, player: str) -> str:
    """Find the one game that has this player, or raise an error if there are none or several."""
    return only_game([row["game"] for row in workspace.rows(GAMES_OF, [player])], player)
