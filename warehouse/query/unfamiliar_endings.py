"""Imported outcome words that the game's own simulator has never given."""

from warehouse.query.workspace import Workspace

_MOST_LISTED = 5
_UNFAMILIAR = """
    WITH simulated AS (
        SELECT DISTINCT lower(outcome) AS word FROM sessions WHERE game = $1 AND source = 'simulated'
    ),
    imported AS (
        SELECT arg_max_null(outcome, position) AS outcome FROM imported_outcomes
        WHERE game = $1 GROUP BY session_id
    )
    SELECT outcome, lost, count(*) AS sessions
    FROM imported
    JOIN challenges ON game = $1 AND game_version = 'imported' AND lower(outcome) <> lower(lost)
    ANTI JOIN simulated ON lower(outcome) = word
    GROUP BY outcome, lost
    ORDER BY sessions DESC, outcome"""


def unfamiliar_endings(workspace: Workspace, game: str) -> str | None:
    """Give a warning about such outcomes, if there are any.

    They are not refused, since people end sessions in ways that bots do not, such as by quitting.
    """
    rows = workspace.rows(_UNFAMILIAR, [game])
    if not rows:
        return None
    listed = ", ".join(
        f"{row['outcome']!r:.60} ({row['sessions']:,})" for row in rows[:_MOST_LISTED]
    )
    if len(rows) > _MOST_LISTED:
        listed += f" and {len(rows) - _MOST_LISTED:,} more"
    return (
        f"Warning: no simulated session of {game} has ended as {listed}. These count as not lost. "
        f"If one means a loss, write it as {rows[0]['lost']!r} and import again."
    )
