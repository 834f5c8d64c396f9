"""How a table's rows belong to people. Erasure follows from these declarations alone."""

from typing import Literal, NamedTuple

LIVE_GAME = "shooter"  # that of the tables of live play, which have no column for it


class ErasureLink(NamedTuple):
    """A link from a table's rows to something that can be erased. A row is erased along with any such thing.

    `value` is the column that names the thing. For a run it may be any SQL expression. `game` gives the game of
    a player, in a table that has neither a `game` nor a `run_id`.
    """

    to: Literal["session", "player", "level", "version", "run", "pooled run", "nobody"]
    value: str = ""
    game: str | None = None


OF_SESSION = ErasureLink("session", "session_id")
# A name is one player only within a game: the row's own game, or else its run's.
OF_PLAYER = ErasureLink("player", "player_id")
OF_LIVE_PLAYER = ErasureLink("player", "player_id", LIVE_GAME)
# A level goes with the player that it was made for, unless someone else has played it.
OF_LEVEL = ErasureLink("level", "level")
# A plug-in with no `play` replays people's offers, so each of its versions holds some of their data.
OF_VERSION = ErasureLink("version", "game_version")
# The row is kept for as long as its run is.
OF_RUN = ErasureLink("run", "run_id")
# The row may draw on every session that its run used. Erasing any of those erases the whole run.
POOLED = ErasureLink("pooled run", "run_id")
# The row holds nothing of any player's.
NOBODY = ErasureLink("nobody")
