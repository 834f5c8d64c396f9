"""Handing the report what only the simulator knows."""

from pathlib import Path

from readers.choices.tendencies import fit_tendencies, logged_games
from sim.shooter import published
from sim.shooter.description import GAME
from warehouse import Workspace
from warehouse.report import Extras, Film, render_report


def _replay(workspace: Workspace) -> Film | None:
    """The standard-level session whose traits are nearest 0.6, among the first 500."""
    found = workspace.rows(
        """
        SELECT session_id
        FROM (
            FROM sessions WHERE game = ? AND game_version = ? AND source = 'simulated'
            AND level = 'standard' ORDER BY session_id LIMIT 500
        ) JOIN truth USING (session_id)
        GROUP BY session_id, policy
        ORDER BY policy, round(sum(abs(value - 0.6)), 6), session_id LIMIT 1
        """,
        [GAME.name, GAME.version],
    )
    if not found:
        return None
    from sim.shooter import scenes, stored

    film = scenes.film(*stored.recording(workspace, session_id := found[0]["session_id"]))
    return Film(session_id, film, scenes.drawing_script())


def write_report(path: Path, run_id: str | None = None) -> Path:
    """Imported logs that have changed are fitted first."""
    workspace = Workspace(path)
    for game in () if run_id else logged_games(workspace):
        fit_tendencies(workspace, game)
    extras = Extras(
        published.RECOVERY, published.PROBE, published.COLLISION, published.ABLATION, _replay
    )
    return render_report(workspace, {GAME.name: extras}, run_id)
