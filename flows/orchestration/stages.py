"""The order of a study's experiments, which follows from what each of them needs."""

import graphlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from flows.declaration import MODEL, Experiment, InStudy
from flows.registry import known_experiments
from infra.errors import PlaytellError
from infra.progress import note
from sim.lab import Lab


class StudyMember(NamedTuple):
    experiment: Experiment
    part: InStudy

    @property
    def needs_model(self) -> bool:
        return MODEL in (*self.experiment.needs, *self.part.needs)


Stage = list[StudyMember]  # Its members do not depend on each other, so they may run at once.


def _predecessors(member: StudyMember, members: Mapping[str, StudyMember]) -> set[str]:
    """Name the experiments that must finish before this one starts.

    One that needs a language model follows all that do not, so that a study which fails has cost
    nothing, and a cap that is reached holds nothing else up.
    """
    named = set(member.part.after)
    unknown = sorted(named - members.keys())
    if unknown:
        raise PlaytellError(
            f"{member.experiment.name} is to run after {unknown[0]!r}, which is not in the study."
        )
    if member.needs_model:
        return named | {name for name, other in members.items() if not other.needs_model}
    return named


def _stages(members: Mapping[str, StudyMember]) -> Iterator[Stage]:
    """Sort topologically. The longest of a stage starts first, so that its members end together."""
    sorter = graphlib.TopologicalSorter(
        {name: _predecessors(member, members) for name, member in members.items()}
    )
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        circle = ", ".join(dict.fromkeys(error.args[1]))
        raise PlaytellError(f"These experiments are to run after each other: {circle}.") from None
    while sorter.is_active():
        ready = sorter.get_ready()
        stage = [member for name, member in members.items() if name in ready]
        yield sorted(stage, key=lambda member: -member.part.percent_of_time)
        sorter.done(*ready)


def planned_stages(lab: Lab) -> list[Stage]:
    """Order the experiments that the lab has the means for, and say why the others are skipped."""
    members = {
        name: StudyMember(experiment, experiment.study)
        for name, experiment in known_experiments().items()
        if experiment.study
    }
    planned: list[Stage] = []
    skipped: dict[str, list[str]] = {}
    for stage in _stages(members):
        runnable = []
        for member in stage:
            lacking = member.experiment.lacking(lab, member.part.needs)
            if lacking:
                skipped.setdefault(lacking, []).append(member.experiment.name)
            else:
                runnable.append(member)
        if runnable:
            planned.append(runnable)
    for lacking, names in skipped.items():
        note(f"Skipped for lack of {lacking}: {', '.join(names)}.")
    return planned
