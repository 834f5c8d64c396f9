"""What an audit of logs found: who plays differently in the two regimes."""

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row
from warehouse.report.wording.phrases import counted

NOT_PROOF = (
    "A flag marks a discrepancy. It is not proof of intent: nerves or fatigue could cause one too."
)
_WHAT_IS_NEEDED = (
    "To be judged, a player needs four sessions or more and three changes of regime, "
    "as in overt, covert, overt, covert."
)


def _of_group(row: Row) -> str:
    players = counted(row["players"], "player")
    if row["withheld"]:
        return f"Flags are withheld for {players}: {row['withheld']}."
    more = "more" if row["exceeds_chance"] else "not shown to be more"
    return (
        f"A discrepancy between the regimes is flagged for {row['flagged']:,} of {players}, which is "
        f"{more} than the 5% that chance can give. For the rest, the regimes are not distinguished."
    )


def of_log_audit(workspace: Workspace, run_id: str) -> list[str]:
    """From an `audit-logs` run."""
    sql = "FROM _flagged_players WHERE run_id = ? ORDER BY withheld NULLS FIRST"
    groups = workspace.rows(sql, [run_id])
    sentences = [_of_group(row) for row in groups]
    if any(row["withheld"] for row in groups):
        sentences.append(_WHAT_IS_NEEDED)
    return sentences
