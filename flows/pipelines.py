"""The Prefect flows. They order the steps, retry them and publish their tables."""

from collections.abc import Callable
from typing import Any

from prefect import flow, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from flows.experiments.ablation import ablate
from flows.experiments.admission import NothingAdmitted, admit
from flows.experiments.arms import adapt
from flows.experiments.diagnostics import compare_probes, diagnose
from flows.experiments.generator_checks import check_refinement, check_style
from flows.experiments.llm_reading import LlmReading, Protocol
from flows.experiments.population import collide
from flows.experiments.recovery import probe, recover
from flows.experiments.replay import replay
from flows.experiments.surface import fit_surface
from flows.experiments.training import trained_posterior
from flows.experiments.transfer import transfer
from flows.lab import Job, Lab, open_lab, simulator_for
from flows.models import open_model
from flows.reporting import write_report
from flows.summaries import summary
from infra.errors import PlaytellError
from infra.llm.options import ModelOptions
from infra.progress import note
from readers.transcript import Style
from warehouse import Workspace


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """A user's mistake would only happen again."""
    return not isinstance(state.data, PlaytellError)


def _step(experiment: Callable[..., str], job: Job, **options: Any) -> str:
    """Run an experiment as a task. A retry plays only the sessions that have not landed."""

    @task(
        name=experiment.__name__.lstrip("_"),
        retries=2,
        retry_condition_fn=_may_pass,
        cache_policy=NO_CACHE,
    )
    def attempt() -> str:
        with open_lab(job) as lab:
            return experiment(lab, **options)

    return attempt()


def _publish(job: Job, name: str, run_id: str) -> None:
    table = summary(Workspace(job.workspace), name, run_id)
    create_table_artifact(table, key=name, description=f"Run {run_id}")


@flow(name="admission")
def admission_flow(job: Job, policy: str | None = None) -> str:
    run_id = _step(admit, job, policy=policy)
    _publish(job, "admission", run_id)
    return run_id


@flow(name="llm-reading")
def llm_flow(
    job: Job, options: ModelOptions, protocol: Protocol, admission: str | None = None
) -> str:
    """Recovery, then the ablation, under one cap. The client does the only retrying."""
    with open_lab(job) as lab, open_model(job.workspace, options) as model:
        run_id = LlmReading(lab, model, protocol, False, admission).run()
        ablation = LlmReading(lab, model, protocol, True, admission).run()
    _publish(job, "readers", run_id)
    _publish(job, "cost", run_id)
    _publish(job, "ablation", ablation)
    return run_id


@flow(name="replay")
def replay_flow(job: Job) -> str:
    """Each round lands as it ends, so a retry or a restart goes on from the last."""
    run_id = _step(replay, job)
    _publish(job, "replay", run_id)
    return run_id


def _adapt(lab: Lab) -> str:
    return adapt(lab, trained_posterior(lab))


@flow(name="adaptation")
def adaptation_flow(job: Job) -> str:
    for check in (fit_surface, check_refinement, check_style):
        _step(check, job)
    run_id = _step(_adapt, job)
    _publish(job, "arms", run_id)
    return run_id


@flow(name="study")
def study_flow(
    job: Job, model: ModelOptions | None = None, style: Style = "banded"
) -> list[tuple[str, str]]:
    """Every experiment, then the report. Returns the summaries to show, each with its run."""
    game = simulator_for(job.game).game
    for policy in game.policies[1:]:
        admission_flow(job, policy)
    admission = admission_flow(job)
    shown = [("admission", admission)]
    _step(collide, job)
    try:
        shown.append(("readers", _step(recover, job, admission=admission)))
        _publish(job, *shown[-1])
        if game.probes:
            _step(probe, job, admission=admission)
        _publish(job, "ablation", _step(ablate, job, admission=admission))
        for name, check in (
            ("diagnostics", diagnose),
            ("transfer", transfer),
            ("probing", compare_probes),
        ):
            _publish(job, name, _step(check, job))
        shown.append(("arms-overall", adaptation_flow(job)))
        replay_flow(job)
        if model:
            run_id = llm_flow(job, model, Protocol(style=style), admission)
            shown += [("readers", run_id), ("cost", run_id)]
        else:
            note(
                "The LLM reader was skipped. To include it, give --model NAME or set PLAYTELL_MODEL."
            )
    except NothingAdmitted as error:
        note(str(error))
    except PlaytellError:
        write_report(job.workspace)  # what has finished is still worth seeing
        raise
    task(cache_policy=NO_CACHE)(write_report)(job.workspace)
    return shown
