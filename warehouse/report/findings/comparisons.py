"""What a comparison of groups, regimes or periods found."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import OWN_UNITS, decimals_for, fill
from warehouse.report.wording.phrases import counted, listed, measure_name

# The smallest p first. Rounding makes a tie of the two options of a yes or no, so the rise leads.
CLEAREST_FIRST = "round(ln(p + 1e-300), 6), change DESC, option"
_MOST_NAMED = 5


def decimals_of_change(row: Row) -> int:
    """Enough to show the width of the interval of a change in a trait."""
    if row["change_lo"] is None:
        return decimals_for(row["change"])
    return decimals_for(row["change_hi"] - row["change_lo"])


def _of_change(row: Row) -> str:
    if row["trait"]:
        value, change, unit = OWN_UNITS, f"+{OWN_UNITS}", ""
    else:
        value, change, unit = ".1%", "+.1pt", " percentage points"
    if row["design"] == "paired":
        whom = "the same {players} players on both sides"
    else:
        whom = "two separate groups, with {players} players between them"
    return fill(
        f"Between “{{baseline}}” and “{{side}}”, {{name}} goes from {{before:{value}}} to "
        f"{{after:{value}}}, for {whom}. The 95% confidence interval of the change is "
        f"{{change_lo:{change}}} to {{change_hi:{change}}}{unit}.",
        row | {"name": measure_name(row), "decimals": decimals_of_change(row)},
    )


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


def _of_players(rows: Rows) -> str:
    changed = [row["player_id"] for row in rows if row["has_changed"]]
    players = f"{counted(len(rows), 'player')} on both sides"
    if not changed:
        return f"Among the {players}, no single player is shown to have changed."
    return (
        f"Of the {players}, these changed by more than chance and session effects explain: "
        f"{listed(changed, _MOST_NAMED)}."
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
