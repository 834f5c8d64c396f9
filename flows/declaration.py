"""How an experiment is declared. `study`, `run` and the schedules work from these declarations alone."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from flows import experiments
from infra.errors import PlaytellError
from sim.contract import Capability
from sim.lab import Lab
from warehouse import Workspace
from warehouse.query.results import Result, Table

Step = Callable[..., str | list[str] | None]  # given a lab, it returns its runs

_COST = """SELECT model, attempts, answered, input_tokens, output_tokens, cost, cost_complete
           FROM llm_cost WHERE run_id = ? ORDER BY model"""


class Need(NamedTuple):
    """Something other than a game's capability that an experiment cannot do without."""

    value: str  # completes "This needs ..."
    holds: Callable[[Lab], object]


MODEL = Need("a language model (--model NAME, or PLAYTELL_MODEL)", lambda lab: lab.job.model)


class InStudy(NamedTuple):
    """An experiment's part in `study`."""

    place: float  # the lowest runs first, and those of one place may run at once
    needs: Sequence[Capability | Need] = (Capability.PLAY,)  # without these too, a study skips it
    shows: Sequence[str] = ()  # tables to end the study with, for what the report does not sum up
    share: float = 2  # of the default study's time, in hundredths, for telling how much is left


@dataclass(frozen=True)
class Experiment:
    """What an experiment needs, does and shows.

    Attributes:
        name: Also that of its runs, in `runs.experiment`.
        about: One sentence, which `playtell run` lists.
        steps: Called in order, each with the lab and any options.
        tables: Its summary. Each query takes a run's id.
        main: The query of the table that Python users get, if that is not the first.
        findings: What a run found, in sentences.
    """

    name: str
    about: str
    steps: Sequence[Step]
    needs: Sequence[Capability | Need] = ()
    tables: Mapping[str, str] = field(default_factory=dict)
    main: str | None = None
    findings: Callable[[Workspace, str], list[str]] | None = None
    study: InStudy | None = None

    def lacking(self, lab: Lab, also: Sequence[Capability | Need] = ()) -> str | None:
        """The first of its needs that is not met, in words."""
        for need in (*self.needs, *also):
            if isinstance(need, Capability) and not lab.has(need):
                return f"a game with {need.value}"
            if isinstance(need, Need) and not need.holds(lab):
                return need.value
        return None

    def check(self, lab: Lab) -> None:
        if lacking := self.lacking(lab):
            raise PlaytellError(f"{self.name} cannot run on {lab.game.name}: it needs {lacking}.")

    def run(self, lab: Lab, **options: Any) -> list[str]:
        """Take its steps here and now, without Prefect."""
        self.check(lab)
        return [run_id for step in self.steps for run_id in runs_of(step(lab, **options))]


def runs_of(made: str | list[str] | None) -> list[str]:
    return [made] if isinstance(made, str) else made or []


def known_experiments() -> dict[str, Experiment]:
    """Every `Experiment` at the top of a module in `flows/experiments/`."""
    names = sorted(module.name for module in pkgutil.iter_modules(experiments.__path__))
    modules = (importlib.import_module(f"{experiments.__name__}.{name}") for name in names)
    return {
        one.name: one
        for module in modules
        for one in vars(module).values()
        if isinstance(one, Experiment)
    }


def experiment_named(name: str) -> Experiment:
    if name not in (known := known_experiments()):
        raise PlaytellError(f"Unknown experiment {name!r}: use one of {', '.join(sorted(known))}.")
    return known[name]


def _declaration_of(workspace: Workspace, run_id: str) -> Experiment:
    """A run such as `admission-utility` belongs to `admission`."""
    run = workspace.rows("SELECT experiment FROM run_starts WHERE run_id = ?", [run_id])[0]
    name, known = run["experiment"], known_experiments()
    return known.get(name) or known.get(name.partition("-")[0]) or Experiment(name, "", ())


def tables_of(
    workspace: Workspace, run_id: str, only: Sequence[str] | None = None
) -> dict[str, list[dict[str, Any]]]:
    """Those of a run's tables that have rows, and what it cost if it used a model."""
    queries = {**_declaration_of(workspace, run_id).tables, "cost": _COST}
    tables = {
        name: workspace.rows(sql, [run_id])
        for name, sql in queries.items()
        if only is None or name in only
    }
    return {name: rows for name, rows in tables.items() if rows}


def result_of(workspace: Workspace, run_ids: Iterable[str]) -> Result:
    """The tables and findings of some runs."""
    declared = {run_id: _declaration_of(workspace, run_id) for run_id in run_ids}
    tables = (rows for run_id in declared for rows in tables_of(workspace, run_id).values())
    said = (
        line
        for run_id, one in declared.items()
        if one.findings
        for line in one.findings(workspace, run_id)
    )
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
