"""What the choice model and the audit of logs found, in plain words. Commands and the report say the same."""

from collections.abc import Iterator
from typing import Any

from warehouse.query.workspace import Workspace
from warehouse.report.change_findings import measure_of
from warehouse.report.findings import Rows, grouped, listed

_NAMED = 6
_LEAST_SESSIONS = 5
_FORECASTS = {
    "sessions": ("the player", "held-out sessions"),
    "decisions": ("the start of a player's only session, mood included,", "the rest of it"),
}
_TAILS = {
    "reliable": "Players differ, with a reliability shown to be 0.8 or more, in {}.",
    "differs": "Players differ in {}, but none of these is shown to reach 0.8.",
    "trait or mood": "Records differ in {}. With one session a player, trait and mood cannot be told apart.",
}


def tendency(row: dict[str, str]) -> str:
    if row["source"] == "previous choice":
        return "repeating their last choice"
    if not row["response"]:
        return f"taking “{row['option']}”"
    return f"how “{row['response']}” sways them" + (
        f" toward “{row['option']}”" if row["option"] else ""
    )


def _some(rows: Rows) -> str:
    named = [
        f"{tendency(r)} (reliability {r['reliability_lo']:.2f} to {r['reliability_hi']:.2f})"
        for r in rows[:_NAMED]
    ]
    return listed(named + [f"{len(rows) - _NAMED} more"] * (len(rows) > _NAMED))


def _of_variation(rows: Rows) -> Iterator[str]:
    if not rows:
        yield "Too few players met the same options often enough to tell what is a trait."
        return
    by_verdict = grouped(rows, "verdict")
    yield from (
        words.format(_some(by_verdict[verdict]))
        for verdict, words in _TAILS.items()
        if verdict in by_verdict
    )
    if not (shown := [row for row in rows if row["verdict"] != "not shown"]):
        yield f"None of the {len(rows):,} tendencies looked at is shown to differ between players."
    if (first := (shown or rows)[0])["player_share"] is not None and shown:
        yield (
            f"Of the variation in {tendency(first)} from one session to any other, about {first['player_share']:.0%} "
            f"is the player, {first['session_share']:.0%} the session and {first['chance_share']:.0%} chance."
        )


def is_gain(row: dict[str, Any]) -> bool:
    """Whether a row for the model `context` shows that knowing the player helps."""
    return bool((row["excess_lo"] or 0) >= 0.0005 and row["sessions"] >= _LEAST_SESSIONS)


def _of_gain(row: dict[str, Any]) -> str:
    known, predicted = _FORECASTS[row["held_out"]]
    if not is_gain(row):
        return f"Knowing {known} is not shown to help in predicting {predicted}."
    return (
        f"Knowing {known} cuts the log loss on {predicted} from {row['log_loss']:.3f} to "
        f"{row['log_loss'] - row['excess']:.3f} (by {row['excess_lo']:.3f} to {row['excess_hi']:.3f})."
    )


def of_tendencies(workspace: Workspace, run_id: str) -> list[str]:
    """From a `tendencies` run."""
    rows = workspace.rows(
        """FROM personal_variation WHERE run_id = ? AND basis = 'adjusted' AND reliability IS NOT NULL
           WINDOW kinds AS (PARTITION BY kind, response)
           -- The two options of a yes or no say the same.
           QUALIFY response IS NOT NULL OR count(*) OVER kinds <> 2 OR option = max(option) OVER kinds
           ORDER BY reliability_lo DESC, response, kind, option""",
        [run_id],
    )
    gains = workspace.rows(
        """FROM choice_losses WHERE run_id = ? AND model = 'context' AND held_out <> 'all'
           ORDER BY held_out DESC""",
        [run_id],
    )
    notes = workspace.rows("SELECT note FROM choice_notes WHERE run_id = ? ORDER BY ALL", [run_id])
    return [*_of_variation(rows), *map(_of_gain, gains), *(row["note"] for row in notes)]


def largest_differences(workspace: Workspace, game: str) -> Rows:
    """For each option in which someone may stand out, the one who does so most. Of a yes and a no, one says it all."""
    return workspace.rows(
        """FROM (FROM standouts WHERE game = $1 AND p < 0.01
                 QUALIFY row_number() OVER (PARTITION BY kind, option
                 ORDER BY holds_up DESC, least_gap DESC, player_id) = 1)
           JOIN (SELECT kind, count(*) AS options FROM option_rates WHERE game = $1 GROUP BY kind) USING (kind)
           QUALIFY options <> 2 OR row_number() OVER (PARTITION BY kind ORDER BY option = 'declined', rate DESC) = 1
           ORDER BY holds_up DESC, least_gap DESC, kind, option LIMIT 20""",
        [game],
    )


def of_difference(row: dict[str, Any]) -> str:
    once = ", in their one session" * (row["sessions"] == 1)
    return (
        f"{row['player_id']} stands out in {measure_of(row)}: {row['rate']:.0%} of the time ({row['taken']:,} of "
        f"{row['offered']:,} offers{once}), against {row['others_rate']:.0%} for everyone else."
    )


def of_log_audit(workspace: Workspace, run_id: str) -> list[str]:
    """From an `audit-logs` run."""
    groups = workspace.rows(
        """SELECT withheld, count(*) AS n, count(*) FILTER (flagged) AS k, wilson(k / n, n, z95(), -1) AS share_lo
           FROM (SELECT if(bool_or(withheld IS NULL), NULL, mode(withheld)) AS withheld, bool_or(flagged) AS flagged
                 FROM regime_discrepancies WHERE run_id = ? GROUP BY player_id)
           GROUP BY withheld ORDER BY withheld NULLS FIRST""",
        [run_id],
    )
    said = []
    for row in groups:
        if row["withheld"]:
            said.append(f"Flags are withheld for {row['n']:,} players: {row['withheld']}.")
        else:
            more = "more" if row["share_lo"] > 0.05 else "not shown to be more"
            said.append(
                f"{row['k']:,} of {row['n']:,} players show a discrepancy between regimes, which is {more} than "
                "the 5% that chance can give. The rest are not distinguished, to within their intervals."
            )
    advice = "A player needs four sessions or more, and three changes of regime, as in overt, covert, overt, covert."
    return said + [advice] * any(row["withheld"] for row in groups)
