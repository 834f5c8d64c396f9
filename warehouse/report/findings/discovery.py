"""What a search for a model found."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import counted, listed

_MOST_NAMED = 4
POINTER = (
    "To get named traits without writing a plug-in, `playtell discover` searches for a model of "
    "these choices and writes it as one."
)


def _of_outcome(found: Row, components: list[str]) -> str:
    if found["outcome"] == "chance":
        return fill(
            "Nothing beats chance: none of the {library_size} components clearly predicts the choices "
            "of {players} people better than a uniform guess does. No file was written.",
            found,
        )
    if found["outcome"] == "no trait":
        how = (
            "from one session to the next" if found["tested_across_sessions"] else "in any of them"
        )
        return (
            f"The choices follow {listed(components)}, but people were not found to differ {how}. "
            "So there is no trait to read, and no file was written."
        )
    return (
        f"The model has {counted(found['traits'], 'trait')}, and is made of {listed(components)}."
    )


def _of_ceiling(found: Row) -> Iterator[str]:
    yield fill(
        "On the {final_players} people who took no part in the search, its log loss is {log_loss:.3f}. "
        "A uniform guess has {chance_log_loss:.3f}, and boosted trees have {ceiling_log_loss:.3f}.",
        found,
    )
    share = "It gets {share_of_ceiling:.0%} of the way from chance to the trees. "
    if found["share_of_ceiling"] is None or found["outcome"] == "chance" or found["gap_hi"] < 0:
        share = ""
    if found["gap_lo"] > 0:
        verdict = (
            f"The trees are clearly better, by {with_interval('gap', '.3f')}, so the choices hold "
            "a pattern that the model lacks."
        )
    elif found["gap_hi"] < 0:
        verdict = "The trees do worse, as they often do on a small log, so they cannot show what it lacks."
    else:
        verdict = f"Its gap to the trees is not clear of 0: {with_interval('gap', '.3f')}."
    yield fill(share + verdict, found)


def _of_checks(checks: Rows) -> Iterator[str]:
    missed = [
        fill("{statistic} ({people:.0%}, against {simulated:.0%} expected)", row)
        for row in checks
        if row["flagged"]
    ]
    if missed:
        yield (
            f"It fails {len(missed)} of {counted(len(checks), 'check')}. It is wrong about how often a person "
            f"does these: {'; '.join(missed[:_MOST_NAMED])}."
        )
    elif checks:
        yield f"It passes all {counted(len(checks), 'check')} on those people."


def _of_rival(rival: Row, additions: Rows) -> str:
    compared = fill(
        "{predictor} has a log loss of {log_loss:.3f}, which differs from the discovered model's by "
        f"{with_interval('excess', '+.3f')}.",
        rival,
    )
    if not additions:
        return f"{compared} None of the discovered components clearly adds to it."
    named = [
        fill("{component}, which builds on {builds_on} and gains {gain:,.0f} nats", row)
        if row["builds_on"]
        else fill("{component}, which gains {gain:,.0f} nats", row)
        for row in additions
    ]
    return f"{compared} It would be better with {'; and '.join(named)}."


def _of_displaced(path: Rows, components: list[str]) -> Iterator[str]:
    """Name the components that were a clear gain at first, and were later taken out."""
    added = [row for row in path if row["action"] == "add" and row["accepted"] and row["clear"]]
    displaced = [row["target"] for row in added if row["target"] not in components]
    if displaced and components:
        yield (
            f"The search also added {listed(displaced)}, but other components then did the same work. "
            "This log may not tell those explanations apart."
        )


def _cautions(found: Row) -> Iterator[str]:
    if not found["complete"]:
        yield "Time ran out while components were still being added. More `--minutes` may find more."
    if found["carries_over"]:
        yield (
            "What people learn clearly carries over from one session to the next, but a plug-in starts "
            "each session afresh. Import the log without `--session`, and search again."
        )
    if found["outcome"] == "model" and not found["tested_across_sessions"]:
        yield "Few people have several sessions, so a trait cannot be told from a session effect."


def of_discovery(workspace: Workspace, run_id: str) -> list[str]:
    """From a `discovery` run. The first sentence is its conclusion."""

    def rows(relation: str, order: str) -> Rows:
        return workspace.rows(f"FROM {relation} WHERE run_id = ? ORDER BY {order}", [run_id])

    (found,) = rows("discoveries", "run_id")
    components = [row["component"] for row in rows("discovery_components", "position")]
    additions = grouped(rows("discovery_additions", "gain DESC, component"), "rival")
    losses = rows("discovery_log_loss", "log_loss, predictor")
    return [
        _of_outcome(found, components),
        *_of_displaced(rows("discovery_path", "step, position"), components),
        *_of_ceiling(found),
        *_of_checks(rows("discovery_checks", "position")),
        *(_of_rival(r, additions.get(r["predictor"], [])) for r in losses if r["role"] == "rival"),
        *_cautions(found),
    ]
