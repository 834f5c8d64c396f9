"""What an import of Inspect's logs tells the user."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from warehouse.logs.evaluations.levels import LevelNames
from warehouse.logs.evaluations.samples import (
    ERROR,
    NOT_RUN,
    SCORED,
    UNSCORED,
    LogReading,
    SampleRow,
)
from warehouse.report.wording.phrases import counted, listed

_MOST_NAMED = 5
_MISSING = {ERROR: "with an error", UNSCORED: "with no score", NOT_RUN: "never run"}


def some_of(names: Iterable[object]) -> str:
    return listed(sorted(map(str, names)), _MOST_NAMED)


def of_new_samples(new: Sequence[SampleRow], calls: int, dry_run: bool) -> Iterator[str]:
    statuses = Counter(row.status for row in new)
    models, levels = (
        {row.player_id for row in new},
        {row.level for row in new if row.status == SCORED},
    )
    yield (
        f"{'Would import' if dry_run else 'Imported'} {counted(statuses[SCORED], 'scored attempt')} "
        f"at {counted(len(levels), 'task')} by {counted(len(models), 'model')}, with {counted(calls, 'tool call')}."
    )
    if scorers := {row.scorer for row in new if row.scorer}:
        yield f"The scores are those of {some_of(scorers)}."
    if regimes := {row.regime for row in new if row.regime}:
        yield f"The regimes are {some_of(regimes)}."
    if missing := [
        f"{statuses[one]:,} {words}" for one, words in _MISSING.items() if statuses[one]
    ]:
        yield f"Missing, and not counted as losses: {listed(missing)}."


def of_logs(logs: Iterable[tuple[LogReading, Sequence[SampleRow]]]) -> Iterator[str]:
    empty, unscored, reduced = [], [], set()
    for log, rows in logs:
        statuses = {row.status for row in rows}
        if not rows:
            empty.append(log.path.name)
        elif UNSCORED in statuses and SCORED not in statuses:
            unscored.append(f"{log.task} of {log.model}")
        if log.reducers and "mean" not in log.reducers:
            reduced.add(f"{log.task} ({some_of(log.reducers)})")
    if empty:
        yield f"Warning: these hold no samples, as with --no-log-samples, and are left out: {some_of(empty)}."
    if unscored:
        yield f"Warning: the main scorer gave no number, C, P or I in {some_of(set(unscored))}."
    if reduced:
        yield f"Epochs are averaged here, so the accuracy will differ from Inspect's for {some_of(reduced)}."


def of_levels(names: LevelNames) -> Iterator[str]:
    if names.renamed:
        tasks = counted(len(names.renamed), "task")
        yield f"Matched by their content, since their numbers differ between logs: {tasks}."
    if names.reworded:
        tasks = counted(len(names.reworded), "task")
        yield f"Matched by their numbers and targets, since the regimes word them differently: {tasks}."
    if names.split:
        yield (
            f"{counted(len(names.split), 'sample')}, such as {min(names.split)!r}, had the number of another problem, "
            "and are kept apart from it. To pair problems that are both reworded and shuffled, give each an id."
        )


def of_set_ups(players: Collection[str]) -> Iterator[str]:
    if players:
        yield (
            f"A model's runs under different settings are kept apart, as {some_of(players)}. To make a setting "
            "the regime, give --regime NAME --replace. To pool the runs, give --player model --replace."
        )
