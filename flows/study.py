"""Starting the study with everything that it needs."""

from flows.experiments.log_reading import check_player_models, read_logs
from readers.choices.tendencies import fit_tendencies
from sim.lab import Job, Lab, open_lab
from flows.summaries import in_words, summary
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions
from infra.orchestration.session import prefect_session
from infra.progress import note
from readers.inputs.transcript import Style


def _study_logs(lab: Lab) -> list[tuple[str, str]]:
    from flows.reporting import write_report

    run_id = fit_tendencies(lab.writer.workspace, lab.game.name)
    shown = [(name, run_id) for name in ("log-loss", "reliability") if run_id]
    if lab.player_models:
        shown = [
            ("reading", read_logs(lab, ["likelihood"])),
            ("models", check_player_models(lab) or ""),
        ]
    else:
        note(
            "Skipped, since they need a simulator (--game FILE.py): admission and all that follows it."
        )
    write_report(lab.job.workspace)
    return shown


def run_study(
    job: Job, model: ModelOptions | None, style: Style
) -> tuple[list[list[dict[str, object]]], list[str]]:
    """Returns its closing tables and sentences. Prefect's server starts while an actor compiles the game."""
    with open_lab(job) as lab:
        if lab.can_play:
            if model:
                Endpoint.from_settings().require_key()
            home = lab.writer.workspace.path / ".prefect"
            with prefect_session(home, meanwhile=lambda: lab.pool.begin(lab.simulator.prepare)):
                from flows.orchestration.study_flow import study_flow

                shown = study_flow(job, model, style)
        else:
            shown = _study_logs(lab)
        workspace, runs = lab.writer.workspace, dict.fromkeys(run_id for _, run_id in shown)
        tables = [summary(workspace, name, run_id) for name, run_id in shown]
        return tables, [sentence for run_id in runs for sentence in in_words(workspace, run_id)]
