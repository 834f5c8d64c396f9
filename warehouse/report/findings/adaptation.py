"""What the experiments on adaptation found: which way of choosing a difficulty suits players best."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Rows, grouped
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.phrases import listed

# The ways of choosing a difficulty, in the order that figures show them.
ARMS = {
    "inferred": "the player's profile",
    "paced": "the profile (with pacing)",
    "truth": "the true traits",
    "staircase": "a staircase",
    "best-fixed": "the best single difficulty",
    "fixed": "the middle difficulty",
    "easing": "an easy difficulty",
    "mismatch": "another player's traits",
}
PLAYER_KINDS = {"steady": "steady players", "changing": "players who change"}
# A verdict is on the other arm, and these sentences are about the profile.
_PROFILE_AGAINST = {
    "worse": "does better than",
    "better": "does worse than",
    "not distinguished": "is not distinguished from",
}


def of_unreachable_band(workspace: Workspace, run_id: str) -> Iterator[str]:
    for row in workspace.rows("FROM _unreachable_bands WHERE run_id = ?", [run_id]):
        yield (
            f"For {row['share']:.0%} of the sessions, the band was out of reach at any "
            "difficulty, so the nearest difficulty was given."
        )


def of_arm_verdicts(rows: Rows) -> str:
    """From a run's rows of `_arm_verdicts`."""
    by_verdict = grouped(rows, "flow_verdict")
    claims = [
        f"{words} {listed([ARMS[row['arm']] for row in by_verdict[verdict]])}"
        for verdict, words in _PROFILE_AGAINST.items()
        if verdict in by_verdict
    ]
    return (
        f"Judged by the flow score, choosing the difficulty from a profile {'. It '.join(claims)}. "
        f"These verdicts include a Bonferroni correction for {len(rows)} comparisons."
    )


def of_arms(workspace: Workspace, run_id: str) -> list[str]:
    """From an `adaptation` run."""
    rows = workspace.rows("FROM _arm_verdicts WHERE run_id = ? ORDER BY flow_change", [run_id])
    return [of_arm_verdicts(rows), *of_unreachable_band(workspace, run_id)]


def _rounds(rows: Rows) -> str:
    return listed([fill("round {round} ({lead:+.0pt} points)", row) for row in rows])


def _of_one_contest(rows: Rows) -> str:
    """One arm against the staircase, for one kind of player, over all rounds."""
    by_verdict, claims = grouped(rows, "verdict"), []
    if "ahead" in by_verdict:
        claims.append(f"is ahead of a staircase in {_rounds(by_verdict['ahead'])}")
    if "behind" in by_verdict:
        claims.append(f"is behind a staircase in {_rounds(by_verdict['behind'])}")
    if "not distinguished" in by_verdict:
        rounds = _rounds(by_verdict["not distinguished"]) if claims else "any round"
        claims.append(f"is not distinguished from a staircase in {rounds}")
    first = rows[0]
    players = f"{first['n']:,} {PLAYER_KINDS[first['kind']]}"
    return f"For {players}, {ARMS[first['arm']]} {'. It '.join(claims)}."


def of_staircase_leads(rows: Rows) -> Iterator[str]:
    """From a run's rows of `_staircase_leads`, in order of round."""
    if not rows:
        return
    yield (
        "Over repeated rounds, each way of choosing the difficulty was compared with a staircase "
        "by the share of players in the band, with a Bonferroni correction."
    )
    for of_arm in grouped(rows, "arm").values():
        yield from map(_of_one_contest, grouped(of_arm, "kind").values())


def of_rivals(workspace: Workspace, run_id: str) -> list[str]:
    """From a `replay` run."""
    sql = "FROM _staircase_leads WHERE run_id = ? ORDER BY arm, kind DESC, round"
    leads = workspace.rows(sql, [run_id])
    return [*of_staircase_leads(leads), *of_unreachable_band(workspace, run_id)]
