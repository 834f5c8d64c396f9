"""Starting the study with everything that it needs."""

from flows.experiments.tendencies import fit_tendencies
from flows.lab import Job, Lab, open_lab
from flows.summaries import summary
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions
from infra.orchestration import prefect_session
from infra.progress import note
from readers.transcript import Style


def _study_logs(lab: Lab) -> list[tuple[str, str]]:
    from flows.reporting import write_report

    note(
        "Skipped, since they need a simulator (--game FILE.py): admission and all that follows it."
    )
    run_id = fit_tendencies(lab.writer.workspace, lab.game.name)
    write_report(lab.job.workspace)
    return [(name, run_id) for name in ("log-loss", "reliability") if run_id]


def run_study(job: Job, model: ModelOptions | None, style: Style) -> list[list[dict[str, object]]]:
    """Returns its closing tables. Prefect's server starts while an actor compiles the game."""
    with open_lab(job) as lab:
        if lab.can_play:
            if model:
                Endpoint.from_settings().require_key()
            home = lab.writer.workspace.path / ".prefect"
            with prefect_session(home, meanwhile=lambda: lab.pool.begin(lab.simulator.prepare)):
                from flows.pipelines import study_flow

                shown = study_flow(job, model, style)
        else:
            shown = _study_logs(lab)
        return [summary(lab.writer.workspace, name, run_id) for name, run_id in shown]
