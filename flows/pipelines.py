"""The Prefect flows. They order the steps, retry them and publish their tables."""

from collections.abc import Callable
from typing import Any

from prefect import flow, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from flows.experiments.admission import NothingAdmitted, admit
from flows.experiments.population import collide
from flows.experiments.recovery import probe, recover
from flows.lab import Job, open_lab, simulator_for
from flows.reporting import write_report
from flows.summaries import summary
from infra.errors import PlaytellError
from infra.progress import note
from warehouse import Workspace


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """A user's mistake would only happen again."""
    return not isinstance(state.data, PlaytellError)


def _step(experiment: Callable[..., str], job: Job, **options: Any) -> str:
    """Run an experiment as a task. A retry plays only the sessions that have not landed."""

    @task(name=experiment.__name__, retries=2, retry_condition_fn=_may_pass, cache_policy=NO_CACHE)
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


@flow(name="study")
def study_flow(job: Job) -> dict[str, str]:
    """Every experiment, then the report. Returns the runs to show, by the name of their summary."""
    game = simulator_for(job.game).game
    for policy in game.policies[1:]:
        admission_flow(job, policy)
    admission = admission_flow(job)
    shown = {"admission": admission}
    _step(collide, job)
    try:
        shown["readers"] = _step(recover, job, admission=admission)
        _publish(job, "readers", shown["readers"])
        if game.probes:
            _step(probe, job, admission=admission)
    except NothingAdmitted as error:
        note(str(error))
    task(cache_policy=NO_CACHE)(write_report)(job.workspace)
    return shown
