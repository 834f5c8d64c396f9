"""What a finished run shows: the tables and findings that its experiment declares."""

from collections.abc import Iterable
from typing import Any

from flows.declaration import Experiment
from flows.registry import known_experiments
from warehouse import Workspace
from warehouse.query.results import Result, Table
from warehouse.report.findings.left_out import of_left_out

_COST = """SELECT model, attempts, answered, input_tokens, output_tokens, cost, cost_complete
           FROM llm_cost WHERE run_id = ? ORDER BY model"""


def _declaration_of(workspace: Workspace, run_id: str) -> Experiment:
    """Find a run's experiment. A run such as `admission-utility` belongs to `admission`."""
    run = workspace.rows("SELECT experiment FROM run_starts WHERE run_id = ?", [run_id])[0]
    name, known = run["experiment"], known_experiments()
    return known.get(name) or known.get(name.partition("-")[0]) or Experiment(name, "", ())


def tables_of(workspace: Workspace, run_id: str) -> dict[str, list[dict[str, Any]]]:
    """Query those of a run's tables that have rows, and what it cost if it used a model."""
    queries = {**_declaration_of(workspace, run_id).tables, "cost": _COST}
    tables = {name: workspace.rows(sql, [run_id]) for name, sql in queries.items()}
    return {name: rows for name, rows in tables.items() if rows}


def result_of(workspace: Workspace, run_ids: Iterable[str]) -> Result:
    """Gather the tables and findings of some runs."""
    declared = {run_id: _declaration_of(workspace, run_id) for run_id in run_ids}
    tables = (rows for run_id in declared for rows in tables_of(workspace, run_id).values())
    said = []
    for run_id, one in declared.items():
        said += of_left_out(workspace, run_id)
        said += one.findings(workspace, run_id) if one.findings else []
    mains = [
        Table(workspace.rows(one.main, [run_id])) for run_id, one in declared.items() if one.main
    ]
    return Result(
        *map(Table, tables),
        *(f"Run {run_id}" for run_id in declared),
        *dict.fromkeys(said),
        main=mains[-1] if mains else None,
        run_ids=list(declared),
    )
