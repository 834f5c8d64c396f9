"""Running an experiment under Prefect: a flow, whose steps are tasks that retry and whose tables are artifacts."""

import functools
from typing import Any

from flows.declaration import Experiment, runs_of
from flows.orchestration.artifacts import publish
from flows.results import tables_of
from infra.orchestration.private_errors import run_flow, run_task
from sim.lab import Lab

TablesByRun = dict[str, dict[str, list[dict[str, Any]]]]


def take_steps(experiment: Experiment, lab: Lab, **step_arguments: object) -> TablesByRun:
    """Run the steps as tasks of the current flow. A retry plays only the sessions not yet stored."""
    experiment.check(lab)
    runs = []
    for step in experiment.steps:
        runs += runs_of(run_task(step.__name__, functools.partial(step, lab, **step_arguments)))
    by_run = {run_id: tables_of(lab.workspace, run_id) for run_id in runs}
    for run_id, tables in by_run.items():
        for name, table in tables.items():
            publish(name, table, f"Run {run_id}")
    return by_run


def as_flow(experiment: Experiment, lab: Lab) -> TablesByRun:
    """Run the experiment as a flow of its own, under the experiment's name."""
    return run_flow(experiment.name, lambda: take_steps(experiment, lab))
