"""One person's traits, as the readers of their choices have found them."""

from typing import Any

from warehouse import Workspace

# Where the person stands is among those whom the same reader has read from the same source.
_TRAITS = """
    WITH peers AS (
        SELECT game, player_id FROM sessions WHERE game = $1 AND (source = 'imported') = (
            SELECT bool_or(source = 'imported') FROM sessions WHERE game = $1 AND player_id = $2)
    )
    SELECT reader_id, trait, estimate, lo, hi, sessions, verdict, converged,
           CASE WHEN count(estimate) OVER everyone > 1 AND estimate IS NOT NULL THEN
               (rank() OVER (everyone ORDER BY estimate) - 1) / (count(estimate) OVER everyone - 1) END AS above,
           min(coalesce(lo, estimate)) OVER everyone AS everyone_lo,
           max(coalesce(hi, estimate)) OVER everyone AS everyone_hi
    FROM profiles SEMI JOIN peers USING (game, player_id)
    WINDOW everyone AS (PARTITION BY reader_id, trait)
    QUALIFY player_id = $2
    ORDER BY NOT starts_with(reader_id, 'likelihood'), NOT starts_with(reader_id, 'posterior'), reader_id, trait"""
_FITS = """
    SELECT policy, log_loss, chance_log_loss, flagged FROM player_fit
    WHERE game = $1 AND player_id = $2 ORDER BY log_loss, policy"""


def traits_of(workspace: Workspace, game: str, player: str) -> list[dict[str, Any]]:
    return workspace.rows(_TRAITS, [game, player])


def fits_of(workspace: Workspace, game: str, player: str) -> list[dict[str, Any]]:
    return workspace.rows(_FITS, [game, player])
