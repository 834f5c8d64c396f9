"""A paragraph of methods, with all that is needed to repeat an analysis."""

from warehouse.query.workspace import Workspace
from warehouse.report.wording.numbers import fill


def with_provenance(workspace: Workspace, run_id: str, methods: str) -> str:
    """The methods, followed by the run's versions and seed."""
    (run,) = workspace.rows("FROM run_starts WHERE run_id = ?", [run_id])
    plug_in = "" if run["game_version"] == "imported" else ", on version {game_version} of “{game}”"
    return f"{methods} " + fill(
        f"The analysis was made with playtell {{code_version}}{plug_in}, with the seed {{seed:d}} (run {{run_id}}).",
        run,
    )
