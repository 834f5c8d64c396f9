"""Starting the study with everything that it needs."""

from flows.lab import Job, open_lab
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions
from infra.orchestration import prefect_session
from readers.transcript import Style


def run_study(job: Job, model: ModelOptions | None, style: Style) -> list[tuple[str, str]]:
    """Prefect's server starts while an actor compiles the game."""
    if model:
        Endpoint.from_settings().require_key()
    with open_lab(job) as lab:
        home = lab.writer.workspace.path / ".prefect"
        with prefect_session(home, meanwhile=lambda: lab.pool.begin(lab.simulator.prepare)):
            from flows.pipelines import study_flow

            return study_flow(job, model, style)
