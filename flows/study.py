"""Starting the study with everything that it needs."""

from flows.lab import Job, open_lab
from infra.orchestration import prefect_session


def run_study(job: Job) -> dict[str, str]:
    """Prefect's server starts while an actor compiles the game."""
    with open_lab(job) as lab:
        home = lab.writer.workspace.path / ".prefect"
        with prefect_session(home, meanwhile=lambda: lab.pool.begin(lab.simulator.prepare)):
            from flows.pipelines import study_flow

            return study_flow(job)
