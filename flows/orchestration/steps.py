"""Running an experiment under Prefect: a flow, whose steps are tasks that retry and whose tables are artifacts."""

import functools
from typing import Any

from prefect import flow, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from flows.declaration import Experiment, Step, runs_of, tables_of
from infra.errors import PlaytellError
from sim.lab import Lab


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """A user's mistake would only happen again."""
    return not isinstance(state.data, PlaytellError)


def take_steps(experiment: Experiment, lab: Lab, **options: Any) -> list[str]:
    """Within a flow. A retry plays only what has not landed."""

    def attempt(step: Step) -> list[str]:
        retried = functools.partial(
            task, name=step.__name__, retries=2, retry_condition_fn=_may_pass, cache_policy=NO_CACHE
        )
        return runs_of(retried(lambda: step(lab, **options))())

    experiment.check(lab)
    runs = [run_id for step in experiment.steps for run_id in attempt(step)]
    for run_id in runs:
        for name, table in tables_of(lab.workspace, run_id).items():
            create_table_artifact(table, key=name, description=f"Run {run_id}")
    return runs


def as_flow(experiment: Experiment, lab: Lab) -> list[str]:
    """As a flow of its own, under the experiment's name."""
    return flow(name=experiment.name)(lambda: take_steps(experiment, lab))()
