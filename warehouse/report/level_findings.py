"""What the arms and the replay loop found, in plain words. Commands and the report say the same."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.findings import Rows, grouped, is_clear, listed

ARMS = {
    "paced": "from one session's reading, with pacing",
    "truth": "from the true traits",
    "inferred": "from one session's reading",
    "staircase": "by a staircase",
    "best-fixed": "the best single difficulty",
    "fixed": "the middle difficulty",
    "easing": "an easy one",
    "mismatch": "for the wrong player",
}
_RIVALS = ARMS | {"staircase": "a staircase", "mismatch": "one meant for another player"}
_WHO = {"steady": "steady players", "changing": "players who change"}
_WHAT = {"inferred": "the profile", "paced": "pacing"}


def _out_of_reach(workspace: Workspace, run_id: str) -> Iterator[str]:
    sql = "SELECT avg((NOT reachable)::INT) AS share FROM player_offsets WHERE run_id = ?"
    if (share := workspace.rows(sql, [run_id])[0]["share"] or 0) >= 0.02:
        yield (
            f"For {share:.0%} of the sessions, the band was out of reach at any "
            "difficulty, and the nearest was given."
        )


def of_arms(workspace: Workspace, run_id: str) -> list[str]:
    rows = workspace.rows(
        """FROM adaptation_differences WHERE run_id = ? AND baseline = 'inferred' AND tier IS NULL
           AND arm NOT IN ('truth', 'paced') ORDER BY flow_change""",
        [run_id],
    )
    sides: dict[str, list[str]] = {
        "better than": [],
        "worse than": [],
        f"not clearly better, allowing for {len(rows)} comparisons, than": [],
    }
    for row in rows:
        worse = (row["flow_change"] or 0) < 0
        clear = is_clear(
            row["flow_change"], row["flow_change_hi" if worse else "flow_change_lo"], len(rows)
        )
        list(sides.values())[worse if clear else 2].append(_RIVALS[row["arm"]])
    said = [f"{side} {listed(arms)}" for side, arms in sides.items() if arms]
    return [
        f"By the flow score, a difficulty chosen after one session suits players {'; '.join(said)}.",
        *_out_of_reach(workspace, run_id),
    ]


def _rounds(rows: Rows) -> str:
    return listed([f"round {row['round']} ({100 * row['lead']:+.0f} points)" for row in rows])


def of_rivals(workspace: Workspace, run_id: str) -> list[str]:
    """Nothing, for a run that had no staircase."""
    rows = workspace.rows(
        """FROM rivals WHERE run_id = ? AND tier IS NULL AND round > 0 AND arm <> 'staircase'
           ORDER BY arm, kind DESC, round""",
        [run_id],
    )
    said = []
    for arm, of_arm in grouped(rows, "arm").items():
        for kind, own in grouped(of_arm, "kind").items():
            ahead = [
                r for r in own if is_clear(r["lead"], r["lead_lo"], len(of_arm)) and r["lead"] > 0
            ]
            behind = [
                r for r in own if is_clear(r["lead"], r["lead_hi"], len(of_arm)) and r["lead"] < 0
            ]
            parts = [f"puts more in the band than a staircase in {_rounds(ahead)}"] * bool(ahead)
            parts += [f"falls behind a staircase in {_rounds(behind)}"] * bool(behind)
            if len(ahead) + len(behind) < len(own):
                parts.append(
                    "is not shown to add anything "
                    + ("in the others" if parts else "to a staircase")
                )
            said.append(f"For {own[0]['n']:,} {_WHO[kind]}, {_WHAT[arm]} {', and '.join(parts)}.")
    return [*said, *_out_of_reach(workspace, run_id)]
