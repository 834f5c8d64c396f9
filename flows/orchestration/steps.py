"""Running an experiment under Prefect: a flow, whose steps are tasks that retry and whose tables are artifacts."""

import functools

from flows.declaration import Experiment, runs_of
from flows.orchestration.artifacts import publish
from flows.results import tables_of
from infra.orchestration.private_errors import run_flow, run_task
from sim.lab import Lab


def take_steps(experiment: Experiment, lab: Lab, **step_arguments: object) -> list[str]:
    """Run the steps as tasks of the current flow. A retry plays only the sessions not yet stored."""
    experiment.check(lab)
    runs = []
    for step in experiment.steps:
        runs += runs_of(run_task(step.__name__, functools.partial(step, lab, **step_arguments)))
    for run_id in runs:
        for name, table in tables_of(lab.workspace, run_id).items():
            publish(name, table, f"Run {run_id}")
    return runs


def as_flow(experiment: Experiment, lab: Lab) -> list[str]:
    """Run the experiment as a flow of its own, under the experiment's name."""
    return run_flow(experiment.name, lambda: take_steps(experiment, lab))
