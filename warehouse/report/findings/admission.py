"""What there is to know beside the verdicts of the admission test."""

from warehouse.query.workspace import Workspace


def notes_on_admission(workspace: Workspace, run_id: str) -> list[str]:
    """A sentence for each trait that has a note in an `admission` run."""
    sql = "FROM admission_notes WHERE run_id = ? AND note <> '' ORDER BY trait"
    return [
        f"There is a caveat on {row['trait']} ({row['note']})."
        for row in workspace.rows(sql, [run_id])
    ]
