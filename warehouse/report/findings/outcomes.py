"""What a comparison of an experiment's arms found."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows
from warehouse.report.wording.numbers import OWN_UNITS, P_VALUE, decimals_for, fill
from warehouse.report.wording.phrases import listed

_LEVEL = 0.05  # of a test, before any correction
_DOMINANT_SHARE = 0.5  # of a side's sum of squares, if it comes from one player
_LEAST_FOR_AN_OUTLIER = 20  # Among fewer players, one often has that share by chance.


def with_formats(row: Row) -> Row:
    """Adds `value` and `size`, the formats of a mean and of a change, and `unit`, which follows a change."""
    if row["is_rate"]:
        return row | {"value": ".1%", "size": ".1pt", "unit": " percentage points"}
    spread = (row["change_hi"] or 0) - (row["change_lo"] or 0)
    form = OWN_UNITS.format(decimals=decimals_for(spread))
    return row | {"value": form, "size": form, "unit": ""}


def _of_change(row: Row) -> str:
    if row["changed"]:
        verdict = "{outcome} is " + ("higher" if row["change"] > 0 else "lower")
    elif row["p"] is not None and row["p"] < _LEVEL:
        verdict = "{outcome} is not shown to differ once the number of comparisons is allowed for"
    else:
        verdict = "{outcome} is not shown to differ"
    template = (
        f"In “{{side}}”, {verdict}: {{after:{{value}}}} against {{before:{{value}}}} in “{{baseline}}”, a change of "
        "{change:+{size}}{unit} (95% confidence interval {change_lo:+{size}~} to {change_hi:+{size}~}). "
        "With these {players} players, a true change of {detectable:{size}}{unit} would be found four times in five."
    )
    if row["players_needed"]:
        template += " A change of {target_change:{size}}{unit} would need {players_needed} players."
    return fill(template, with_formats(row))


def _of_sizes(arms: Rows) -> str:
    sizes = listed([fill("{players} in “{side}”", arm) for arm in arms])
    intended = ":".join(f"{100 * arm['intended_share']:.3g}" for arm in arms)
    p = fill(f"p is {{p:{P_VALUE}}}", arms[0])
    if arms[0]["is_mismatched"]:
        return (
            f"Warning: the arms' sizes, {sizes}, do not fit the intended split of {intended} ({p}). Assignment or "
            "logging may favour one arm, which would bias every comparison. If another split was meant, give --split."
        )
    return f"The arms' sizes, {sizes}, fit the intended split of {intended} ({p})."


def _of_outliers(workspace: Workspace, run_id: str) -> Iterator[str]:
    sql = "FROM outcome_means WHERE run_id = ? AND NOT is_rate AND largest_share > ? AND players >= ? ORDER BY ALL"
    for row in workspace.rows(sql, [run_id, _DOMINANT_SHARE, _LEAST_FOR_AN_OUTLIER]):
        yield fill(
            "One player makes up {largest_share:.0%} of the variance of {outcome} in “{side}”, "
            "so that mean and its interval rest largely on them.",
            row,
        )


def of_outcomes(workspace: Workspace, run_id: str) -> list[str]:
    """From an `outcome-comparison` run. A mismatch of sizes comes first, since it puts the rest in doubt."""
    rows = workspace.rows(
        "FROM outcome_comparisons WHERE run_id = ? ORDER BY p NULLS LAST, outcome, side", [run_id]
    )
    arms = workspace.rows("FROM arm_sizes WHERE run_id = ? ORDER BY position", [run_id])
    sentences = list(map(_of_change, rows))
    if len(rows) > 1:
        sentences.append(
            f"These verdicts have a Bonferroni correction for {len(rows)} comparisons."
        )
    sentences.insert(0 if arms[0]["is_mismatched"] else len(sentences), _of_sizes(arms))
    return [*sentences, *_of_outliers(workspace, run_id)]
