"""What a comparison of groups, regimes or periods found."""

from collections.abc import Iterator, Sequence

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import OWN_UNITS, decimals_for, fill
from warehouse.report.wording.phrases import counted, listed, measure_name

# The smallest p first. Rounding makes a tie of the two options of a yes or no, so the rise leads.
CLEAREST_FIRST = "round(ln(adjusted_p + 1e-300), 6), change DESC, option"
_MOST_NAMED = 5


def decimals_of_change(row: Row) -> int:
    """Enough to show the width of the interval of a change in a trait."""
    if row["change_lo"] is None:
        return decimals_for(row["change"])
    return decimals_for(row["change_hi"] - row["change_lo"])


def context_in_words(names: Sequence[str]) -> str:
    return listed(
        ["the other options on offer" if name == "offers" else name for name in names], _MOST_NAMED
    )


def _filled(template: str, row: Row) -> str:
    """The template may use `value` and `size` as formats, and `{unit}` after a size."""
    if row["trait"]:
        value, size, unit = OWN_UNITS, f"+{OWN_UNITS}", ""
    else:
        value, size, unit = ".1%", "+.1pt", " percentage points"
    words = {
        "name": measure_name(row),
        "context": context_in_words(row["adjusted_for"]),
        "unit": unit,
    }
    template = template.replace(":value}", f":{value}}}").replace(":size}", f":{size}}}")
    return fill(template, row | words | {"decimals": decimals_of_change(row)})


def _of_change(row: Row) -> str:
    if row["design"] == "paired":
        whom = "the same {players} players on both sides"
    else:
        whom = "two separate groups, with {players} players between them"
    size = (
        "The 95% confidence interval of the change is {change_lo:size} to {change_hi:size}{unit}."
    )
    if row["adjusted_for"]:
        size = (
            "With {context} held fixed, the change is {adjusted_change:size}{unit} "
            "(95% confidence interval {adjusted_lo:size} to {adjusted_hi:size})."
        )
    start = "Between “{baseline}” and “{side}”, {name} goes from {before:value} to {after:value}"
    return _filled(f"{start}, for {whom}. {size}", row)


def _of_context(rows: Rows) -> Iterator[str]:
    """Where context may account for a raw change, and where it could not be held fixed."""
    explained = [row for row in rows if row["raw_changed"] and not row["changed"]]
    if explained:
        yield _filled(
            "The raw change of {change:size}{unit} in {name} may come from context: with {context} held fixed, "
            "it is {adjusted_change:size} (95% confidence interval {adjusted_lo:size} to {adjusted_hi:size}).",
            explained[0],
        )
    confounded = sorted({name for row in rows if row["changed"] for name in row["inseparable"]})
    if confounded:
        yield f"The sides also differ in {context_in_words(confounded)}, whose effect cannot be told apart from theirs."


def _of_side(rows: Rows) -> Iterator[str]:
    """What differs between one side and the baseline, over all players."""
    first = rows[0]
    changed = [row for row in rows if row["changed"]]
    between = fill("Between “{baseline}” and “{side}”", first)
    if changed:
        yield from map(_of_change, changed[:_MOST_NAMED])
        if len(changed) > _MOST_NAMED:
            more = counted(len(changed) - _MOST_NAMED, "further change")
            yield f"The view `comparisons` has {more} on this side."
    elif all(row["p"] is None for row in rows):
        yield f"{between}, nothing could be tested: {first['withheld']}."
    else:
        tests = counted(first["tests"], "comparison")
        correction = f" after a Bonferroni correction for {tests}" if first["tests"] > 1 else ""
        yield f"{between}, no change is shown{correction}."
        if first["largest_rate_change"] is not None:
            yield fill(
                "A rate may still have moved by up to {largest_rate_change:.1pt} percentage points.",
                first,
            )
    yield from _of_context(rows)


def _of_players(rows: Rows) -> str:
    changed = [row["player_id"] for row in rows if row["has_changed"]]
    players = f"{counted(len(rows), 'player')} on both sides"
    if not changed:
        return f"Among the {players}, no single player is shown to have changed."
    return (
        f"Of the {players}, these changed by more than chance and session effects explain: "
        f"{listed(changed, _MOST_NAMED)}. That is not adjusted for context."
    )


def of_comparison(workspace: Workspace, run_id: str) -> list[str]:
    """From a `comparison` run."""
    rows = workspace.rows(
        f"FROM _comparison_verdicts WHERE run_id = ? ORDER BY side, {CLEAREST_FIRST}", [run_id]
    )
    sentences = [line for own in grouped(rows, "side").values() for line in _of_side(own)]
    players = workspace.rows(
        "FROM _changed_players WHERE run_id = ? ORDER BY least_p, player_id", [run_id]
    )
    if players:
        sentences.append(_of_players(players))
    if rows and not any(row["trait"] for row in rows):
        sentences.append(
            "No traits were compared. To compare them, read the logs first, "
            "and make sure that each side has whole sessions."
        )
    return sentences or ["No decision on these sides had more than one option."]
