"""What a comparison found, in plain words. Commands and the report say the same."""

from typing import Any

from warehouse.games.description import DEFAULT_KIND
from warehouse.query.workspace import Workspace
from warehouse.report.findings import grouped, listed

_NAMED = 5


def measure_of(row: dict[str, Any]) -> str:
    return row.get("trait") or f"taking “{row['option']}”" + f" ({row['kind']})" * (
        row["kind"] != DEFAULT_KIND
    )


def _change(row: dict[str, Any]) -> str:
    if row["trait"]:
        return "{before:.3g} to {after:.3g}, by {change_lo:+.2g} to {change_hi:+.2g}".format_map(
            row
        )
    lo, hi = 100 * row["change_lo"], 100 * row["change_hi"]
    return f"{row['before']:.1%} to {row['after']:.1%}, by {lo:+.1f} to {hi:+.1f} points"


def _of_everyone(rows: list[dict[str, Any]]) -> list[str]:
    sides, tested = (
        f"From “{rows[0]['baseline']}” to “{rows[0]['side']}”",
        [r for r in rows if r["p"] is not None],
    )
    if not tested:
        return [f"{sides}, nothing could be tested: {rows[0]['withheld']}."]
    said = []
    for row in [row for row in tested if row["changed"]][:_NAMED]:
        whom = (
            "the same {:,} players"
            if row["design"] == "paired"
            else "two groups, of {:,} players in all"
        )
        said.append(
            f"{sides}, {measure_of(row)} goes from {_change(row)}, for {whom.format(row['players'])}."
        )
    if (more := sum(row["changed"] for row in tested) - _NAMED) > 0:
        said.append(f"Further changes that hold up: {more:,}.")
    reach = [max(-row["change_lo"], row["change_hi"]) for row in tested if not row["trait"]]
    missed = (
        f" A rate may still have moved by up to {100 * max(reach, default=0):.1f} points."
        * bool(reach)
    )
    return said or [
        f"{sides}, no change is shown, allowing for the {len(tested):,} things looked at.{missed}"
    ]


def of_comparison(workspace: Workspace, run_id: str) -> list[str]:
    rows = workspace.rows(
        "FROM comparisons WHERE run_id = ? ORDER BY side, round(ln(p + 1e-300), 6), change DESC, option",
        [run_id],
    )
    said = [line for own in grouped(rows, "side").values() for line in _of_everyone(own)]
    (people,) = workspace.rows(
        """SELECT count(*) AS n, list(player_id ORDER BY p, player_id) FILTER (changed) AS who FROM (
               SELECT player_id, min(p) AS p, bool_or(changed) AS changed FROM player_changes
               WHERE run_id = ? AND p IS NOT NULL GROUP BY player_id)""",
        [run_id],
    )
    if who := people["who"]:
        named = listed([*who[:_NAMED], *[f"{len(who) - _NAMED:,} more"] * (len(who) > _NAMED)])
        said.append(
            f"Of {people['n']:,} players on both sides, these changed beyond chance and mood: {named}."
        )
    elif people["n"]:
        said.append(
            f"None of the {people['n']:,} players on both sides is shown to change on their own."
        )
    if rows and not any(row["trait"] for row in rows):
        said.append(
            "No traits were compared. That needs a reading of the logs, and whole sessions on each side."
        )
    return said or ["No decision on these sides had more than one option."]
