"""What the choice model found: whether players differ, how reliably, and whether that predicts."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.phrases import counted, listed, tendency_name

# The strongest verdict first, and within each the highest lower bound on the reliability.
VERDICT_ORDER = (
    "verdict = 'not shown', verdict <> 'reliable', reliability_lo DESC, response, kind, option"
)
_MOST_NAMED = 4
_LEAST_PLAYERS = 5  # `personal_variation` gives no verdict on fewer
_WHAT_IS_KNOWN = {
    "sessions": "the player's earlier sessions",
    "decisions": "the start of a player's only session",
}
_WHAT_IS_PREDICTED = {"sessions": "their held-out sessions", "decisions": "the rest of it"}


def _named(rows: Rows) -> str:
    names = [f"{tendency_name(row)} (reliability {row['reliability']:.2f})" for row in rows]
    return listed(names, _MOST_NAMED)


def _of_variance(row: Row) -> str:
    """Why one session's share and a whole record's reliability are such different numbers."""
    return fill(
        "In a single session, {player_share:.0%} of the variance in {name} is due to the player, "
        "{session_share:.0%} to the session effect and {chance_share:.0%} to chance, so one session "
        "alone has a reliability of {player_share}. A whole record is worth about "
        "{effective_sessions:,.1f} sessions, and averaging over them shrinks the last two parts. "
        "That is why its reliability is {reliability}.",
        row | {"name": tendency_name(row)},
    )


def of_variation(rows: Rows, players: int) -> Iterator[str]:
    """From a run's rows of `_tendency_verdicts`, in `VERDICT_ORDER`."""
    if not rows:
        if players < _LEAST_PLAYERS:
            reason = f"that needs {_LEAST_PLAYERS} players, and there are {players}"
        else:
            reason = "too few of them met the same options often enough"
        yield f"Whether players have lasting differences cannot be judged: {reason}."
        return
    by_verdict = grouped(rows, "verdict")
    shown = [row for row in rows if row["verdict"] != "not shown"]
    tested = counted(len(rows), "tendency", "tendencies")
    if not shown:
        yield (
            f"No difference between players is shown in the {tested} tested, "
            "after a Bonferroni correction."
        )
        return
    if all(row["verdict"] == "trait or mood" for row in shown):
        yield f"The players' records differ in {len(shown)} of the {tested} tested."
    else:
        yield f"Players differ in {len(shown)} of the {tested} tested."
    if "reliable" in by_verdict:
        yield (
            "The reliability of a whole record is shown to be 0.8 or more, which is enough to rank "
            f"single players, for {_named(by_verdict['reliable'])}."
        )
    if "differs" in by_verdict:
        yield (
            f"There are lasting differences in {_named(by_verdict['differs'])}. After a Bonferroni "
            "correction, these are not shown to reach the reliability of 0.8 that ranking single "
            "players needs."
        )
    if "trait or mood" in by_verdict:
        yield (
            f"Records differ in {_named(by_verdict['trait or mood'])}. Too few players have a second "
            "session to tell whether these are lasting traits or session effects."
        )
    if shown[0]["effective_sessions"] is not None:
        yield _of_variance(shown[0])


def of_gain(row: Row) -> str:
    """From a row of `_prediction_gains` for the model `context`."""
    known, predicted = _WHAT_IS_KNOWN[row["held_out"]], _WHAT_IS_PREDICTED[row["held_out"]]
    if row["verdict"] == "too few sessions":
        return f"There are too few sessions to judge whether knowing {known} helps to predict {predicted}."
    if row["verdict"] == "not shown":
        return f"Knowing {known} is not shown to help in predicting {predicted}."
    return fill(
        f"Knowing {known} lowers the log loss on {predicted} by "
        "{excess:.3f} (95% confidence interval {excess_lo:.3f} to {excess_hi:.3f}), "
        "from {log_loss:.3f} for the situation alone.",
        row,
    )


def players_fitted(workspace: Workspace, run_id: str) -> int:
    """How many players the logs behind a `tendencies` run have."""
    sql = "SELECT count(*) AS n FROM log_population JOIN run_starts USING (game) WHERE run_id = ?"
    return workspace.rows(sql, [run_id])[0]["n"]


def notes_on_columns(workspace: Workspace, run_id: str) -> list[str]:
    """What the choice model left out of the log's columns, or treated apart."""
    sql = "SELECT note FROM choice_notes WHERE run_id = ? ORDER BY ALL"
    return [row["note"] for row in workspace.rows(sql, [run_id])]


def of_tendencies(workspace: Workspace, run_id: str) -> list[str]:
    """From a `tendencies` run."""
    verdicts = workspace.rows(
        f"FROM _tendency_verdicts WHERE run_id = ? ORDER BY {VERDICT_ORDER}", [run_id]
    )
    gains = workspace.rows(
        "FROM _prediction_gains WHERE run_id = ? AND model = 'context' ORDER BY held_out DESC",
        [run_id],
    )
    return [
        *of_variation(verdicts, players_fitted(workspace, run_id)),
        *map(of_gain, gains),
        *notes_on_columns(workspace, run_id),
    ]
