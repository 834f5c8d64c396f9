"""The study: every experiment that suits the game, in order, and then the report."""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from flows.declaration import Experiment, InStudy
from flows.orchestration.stages import Stage, planned_stages
from flows.reporting import write_report
from infra.errors import PlaytellError
from infra.orchestration.session import prefect_session
from infra.progress import StepDisplay, note
from sim.lab import Lab
from warehouse.query.results import Result, Table

_AT_ONCE = 3  # The most experiments of a stage that run side by side.
# The usual percent of the study's time that goes on starting, and on the report.
_STARTING, _REPORTING = 11, 9


def _all_at_once(lab: Lab, works: Sequence[Callable[[], None]]) -> None:
    """Run them in threads. While one fits a reader or waits for a query, another keeps the actors busy."""
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        futures = [threads.submit(contextvars.copy_context().run, work) for work in works]
        try:
            for future in as_completed(futures):
                future.result()
        except BaseException as error:
            if not isinstance(error, Exception):
                lab.pool.stopped.set()
            threads.shutdown(cancel_futures=True)
            raise
        finally:
            lab.pool.stopped.clear()


def _run_flows(
    lab: Lab, stages: Sequence[Stage], steps: StepDisplay, shows: dict[str, list[Table]]
) -> None:
    """Run stage after stage, noting in `shows` the tables to show of each run as it finishes."""
    from flows.orchestration.steps import as_flow
    from infra.orchestration.private_errors import run_flow

    def take(experiment: Experiment, part: InStudy) -> None:
        with steps.step(experiment.name):
            for run_id, tables in as_flow(experiment, lab).items():
                shows[run_id] = [Table(rows) for name, rows in tables.items() if name in part.shows]

    def study() -> None:
        for stage in stages:
            works = [functools.partial(take, experiment, part) for experiment, part in stage]
            if lab.simulator.is_thread_safe and len(works) > 1:
                _all_at_once(lab, works)
            else:
                for work in works:
                    work()

    run_flow("study", study)


def run_study(lab: Lab) -> Result:
    """Run the study and write the report. Prefect's server starts while the actors compile the game."""
    stages, shows = planned_stages(lab), dict[str, list[Table]]()
    shares = {
        experiment.name: part.percent_of_time for stage in stages for experiment, part in stage
    }
    steps = StepDisplay({"starting": _STARTING, **shares, "report": _REPORTING})

    def meanwhile() -> None:
        if lab.can_play:
            lab.pool.begin(lab.simulator.prepare)

    with steps.display, contextlib.ExitStack() as session:
        with steps.step("starting"):
            home = lab.workspace.path / ".prefect"
            server = session.enter_context(prefect_session(home, meanwhile))
        if not server.secret:
            note(f"Reporting to Prefect at {server.address}.")
        try:
            _run_flows(lab, stages, steps, shows)
        except PlaytellError:
            if shows:  # what has finished is still worth seeing
                write_report(lab.workspace)
            raise
        with steps.step("report"):
            report = write_report(lab.workspace)
    answers = report.answers.get(lab.game.name, [])
    return Result(
        *(table for tables in shows.values() for table in tables),
        *(answer.in_sentences for answer in answers),
        f"Report: {report.path}",
        main=Table(
            [
                {"question": a.question, "figure": a.figure, "words": a.words, "but": a.but}
                for a in answers
            ]
        ),
        run_ids=list(shows),
    )
