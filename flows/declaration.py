"""How an experiment is declared. `study`, `run` and the schedules work from these declarations alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from infra.errors import PlaytellError
from sim.contract import Capability
from sim.lab import Lab
from warehouse import Workspace

Step = Callable[..., str | list[str] | None]  # It takes a lab, and returns its runs' ids.


class Need(NamedTuple):
    """Something other than a game's capability that an experiment cannot do without."""

    value: str  # completes "This needs ..."
    holds: Callable[[Lab], object]


MODEL = Need("a language model (--model NAME, or PLAYTELL_MODEL)", lambda lab: lab.job.model)


@dataclass(frozen=True, kw_only=True)
class InStudy:
    """An experiment's part in `study`.

    Attributes:
        after: The experiments that must have finished first, unless the study skips them. The
            default is admission, which tests whether the game's traits can be measured at all.
        needs: A study skips the experiment without these, as well as without its own needs.
        shows: Its tables that end the study, for what the report does not sum up.
        percent_of_time: Its usual part of the default study's time. The estimate of the time left
            uses this, and so does the choice of which experiment to start first.
    """

    after: Sequence[str] = ("admission",)
    needs: Sequence[Capability | Need] = (Capability.PLAY,)
    shows: Sequence[str] = ()
    percent_of_time: float = 2


@dataclass(frozen=True)
class Experiment:
    """What an experiment needs, does and shows.

    Attributes:
        name: Its name in `playtell run`, and that of its runs in `runs.experiment`.
        about: One sentence, which `playtell run` lists.
        steps: They are called in order, each with the lab and any arguments from the command.
        needs: What the game or the job must have for it to run.
        tables: Its summary. Each query takes a run's id.
        main: The query of the table that Python users get, if that is not the first.
        findings: Says what a run found, in sentences.
        study: Its part in `study`. Without one, a study leaves it out.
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
        """Name the first of its needs that the lab does not meet, if there is one."""
        for need in (*self.needs, *also):
            if isinstance(need, Capability) and not lab.has(need):
                return f"a game with {need.value}"
            if isinstance(need, Need) and not need.holds(lab):
                return need.value
        return None

    def check(self, lab: Lab) -> None:
        lacking = self.lacking(lab)
        if lacking:
            raise PlaytellError(f"{self.name} cannot run on {lab.game.name}: it needs {lacking}.")

    def run(self, lab: Lab, **step_arguments: object) -> list[str]:
        """Take its steps here and now, without Prefect."""
        self.check(lab)
        return [run_id for step in self.steps for run_id in runs_of(step(lab, **step_arguments))]


def runs_of(made: str | list[str] | None) -> list[str]:
    return [made] if isinstance(made, str) else made or []
