"""Players' profiles. Whatever shows or uses a player's traits takes them from here."""

from typing import Any

from warehouse import Workspace
from warehouse.games.description import Game

# Without a player, it is everyone in the logs.
_PROFILES = """
    SELECT player_id, reader_id, policy, trait, estimate, lo, hi, sessions, verdict, converged, caution
    FROM _ranked_profiles
    WHERE game = $1 AND coalesce(policy = $3, true) AND coalesce(
        player_id = $2, player_id IN (SELECT player_id FROM sessions WHERE game = $1 AND source = 'imported'))
    QUALIFY reader_rank = min(reader_rank) OVER (PARTITION BY player_id, reader_id = 'skill')
        AND reader_rank = min(reader_rank) OVER (PARTITION BY player_id, trait)
    ORDER BY player_id, trait"""
_STANDING = """
    SELECT trait, above_lo, above_hi, everyone_lo, everyone_hi FROM _profile_standings
    WHERE game = $1 AND player_id = $2"""
_FITS = """
    SELECT policy, log_loss, chance_log_loss, flagged, near_even, statistic FROM player_fit
    WHERE game = $1 AND player_id = $2 ORDER BY log_loss, policy"""


def profile_rows(
    workspace: Workspace, game: str, player: str | None = None, policy: str | None = None
) -> list[dict[str, Any]]:
    """The rows of `current_profiles`. With a `policy`, only the readers of that model are considered."""
    return workspace.rows(_PROFILES, [game, player, policy])


def among_others(workspace: Workspace, game: str, player: str) -> list[dict[str, Any]]:
    """One player's profile, with where each trait places them."""
    rows = profile_rows(workspace, game, player)
    if not rows:
        return []
    standing = workspace.rows(_STANDING, [game, player])
    by_trait = {row["trait"]: row for row in standing}
    return [row | by_trait[row["trait"]] for row in rows]


def fits_of(workspace: Workspace, game: str, player: str) -> list[dict[str, Any]]:
    return workspace.rows(_FITS, [game, player])


def best_reader(workspace: Workspace, game: str) -> str | None:
    """Of those that have read the decisions in the game's logs."""
    sql = "SELECT arg_min(reader_id, reader_rank) AS best FROM _reader_ranks WHERE game = ? AND reads_logs"
    return workspace.rows(sql, [game])[0]["best"]


def readers_of_other_version(workspace: Workspace, game: Game) -> list[str]:
    """Those whose readings of the logs stand now, and will not once this version of the game reads."""
    rows = workspace.rows(
        """SELECT DISTINCT reader_id FROM run_readers JOIN current_runs USING (run_id)
           WHERE game = $1 AND split = 'imported' AND $2 <> 'imported' AND game_version NOT IN ($2, 'imported')""",
        [game.name, game.version],
    )
    return [row["reader_id"] for row in rows]


def is_in_logs(workspace: Workspace, game: str, player: str) -> bool:
    sql = "FROM sessions WHERE game = ? AND player_id = ? AND source = 'imported' LIMIT 1"
    return bool(workspace.rows(sql, [game, player]))
