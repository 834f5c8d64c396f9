"""Choosing each task's main scorer. It is the same for every model, so that their scores can be compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from infra.errors import PlaytellError
from warehouse.logs.evaluations.samples import SCORED, SampleRow
from warehouse.report.wording.phrases import listed

_MOST_NAMED = 20


def _main_scorer(
    rows: Sequence[SampleRow], declared: Sequence[str], wanted: str | None
) -> str | None:
    """The first whose scores run from 0 to 1, or else the first that has any."""
    found = list(dict.fromkeys(name for row in rows for name in row.scores))
    if wanted in found:
        return wanted
    in_order = [name for one in declared for name in found if one in (name, name.partition(".")[0])]
    names = [*in_order, *found]
    shares = (name for name in names if all(0 <= row.scores.get(name, 0) <= 1 for row in rows))
    return next(shares, names[0] if names else None)


def give_main_scores(
    rows: Sequence[SampleRow],
    declared: Mapping[str, Sequence[str]],
    stored: Mapping[str, str],
    wanted: str | None,
) -> None:
    """`declared` has each task's scorers in order, and `stored` the main one of each that was imported before."""
    by_task = defaultdict(list)
    for row in rows:
        by_task[row.task].append(row)
    found = {name for row in rows for name in row.scores}
    if wanted and wanted not in found:
        known = listed(sorted(found), _MOST_NAMED) or "none"
        raise PlaytellError(f"No log has the scorer {wanted!r}. They have: {known}.")
    for task, own in by_task.items():
        scorer = _main_scorer(own, declared[task], wanted)
        if task in stored and wanted and scorer == wanted != stored[task]:
            raise PlaytellError(
                f"{task} was imported with the scorer {stored[task]}. To change that, import all the game's logs "
                "again with --replace."
            )
        for row in own:
            row.scorer = stored.get(task, scorer)
            row.score = row.scores.get(row.scorer or "")
            if row.score is not None:
                row.status = SCORED
