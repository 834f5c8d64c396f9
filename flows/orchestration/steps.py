"""Running an experiment inside a flow: as a task that retries, and whose tables become artifacts."""

from collections.abc import Callable
from typing import Any

from prefect import task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from sim.lab import Job, open_lab
from flows.summaries import summaries
from infra.errors import PlaytellError
from warehouse import Workspace


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """A user's mistake would only happen again."""
    return not isinstance(state.data, PlaytellError)


def publish(job: Job, run_id: str) -> None:
    for name, table in summaries(Workspace(job.workspace), run_id).items():
        create_table_artifact(table, key=name, description=f"Run {run_id}")


def step(experiment: Callable[..., Any], job: Job, **options: Any) -> Any:
    """The experiment's run, or None if it had nothing to do. A retry plays only what has not landed."""

    @task(
        name=experiment.__name__.lstrip("_"),
        retries=2,
        retry_condition_fn=_may_pass,
        cache_policy=NO_CACHE,
    )
    def attempt() -> str | None:
        with open_lab(job) as lab:
            return experiment(lab, **options)

    if run_id := attempt():
        publish(job, run_id)
    return run_id
