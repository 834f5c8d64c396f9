"""How an experiment is declared. `study`, `run` and the schedules work from these declarations alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from infra.errors import PlaytellError
from sim.contract import Capability
from sim.lab import Lab
from warehouse import Workspace

Step = Callable[..., str | list[str] | None]  # given a lab, it returns its runs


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
