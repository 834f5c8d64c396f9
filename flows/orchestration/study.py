"""The study: every experiment that suits the game, in order, and then the report."""

from flows.declaration import Experiment, InStudy, known_experiments, result_of
from flows.reporting import write_report
from infra.errors import PlaytellError
from infra.orchestration.session import prefect_session
from infra.progress import note
from sim.lab import Lab
from warehouse.query.results import Result


def planned_study(lab: Lab) -> list[tuple[Experiment, InStudy]]:
    """Those that the lab has the means for. It says why the others are skipped."""
    planned, skipped = [], dict[str, list[str]]()
    parts = [(one, one.study) for one in known_experiments().values() if one.study]
    for experiment, part in sorted(parts, key=lambda pair: pair[1].place):
        if lacking := experiment.lacking(lab, part.needs):
            skipped.setdefault(lacking, []).append(experiment.name)
        else:
            planned.append((experiment, part))
    for lacking, names in skipped.items():
        note(f"Skipped for lack of {lacking}: {', '.join(names)}.")
    return planned


def run_study(lab: Lab) -> Result:
    """Prefect's server starts while the actors compile the game."""
    planned, shows = planned_study(lab), {}

    def meanwhile() -> None:
        if lab.can_play:
            lab.pool.begin(lab.simulator.prepare)

    with prefect_session(lab.workspace.path / ".prefect", meanwhile):
        from prefect import flow

        from flows.orchestration.steps import as_flow

        @flow(name="study")
        def study() -> None:
            for experiment, part in planned:
                shows.update(
                    {run_id: part.shows for run_id in as_flow(experiment, lab) if part.shows}
                )

        try:
            study()
        except PlaytellError:
            if shows:  # what has finished is still worth seeing
                write_report(lab.workspace)
            raise
    return result_of(lab.workspace, shows, shows, f"Report: {write_report(lab.workspace)}")
