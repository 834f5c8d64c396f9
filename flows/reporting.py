"""Writing the report, with what only a game's simulator can add to it."""

from collections.abc import Sequence

from flows.games import BUILT_IN
from readers.choices.tendencies import fit_tendencies
from readers.inputs.cohorts import games_with_attempts, logged_games
from sim.contract import Capability
from warehouse import Workspace
from warehouse.report.extras import Extras, Published
from warehouse.report.writing import Report, render_report


def write_report(
    workspace: Workspace, run_id: str | None = None, players: Sequence[str] = ()
) -> Report:
    """Write the report, after fitting the choice model and the skill model to any logs that have changed."""
    for game in () if run_id else logged_games(workspace):
        fit_tendencies(workspace, game)
    for game in () if run_id else games_with_attempts(workspace):
        from readers.skill.reading import read_skill  # Only such a game pays for its kernels.

        read_skill(workspace, game)
    extras = {
        name: Extras(
            one.game.version,
            one.published or Published(),
            one.film if Capability.REPLAY in one.capabilities else None,
        )
        for name, one in BUILT_IN.items()
    }
    return render_report(workspace, extras, run_id, players)
