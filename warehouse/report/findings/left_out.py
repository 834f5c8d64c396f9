"""Who was left out of a run."""

from warehouse.query.workspace import Workspace
from warehouse.report.wording.phrases import counted, listed

_REASONS = """SELECT reason, count(*) AS players, any_value(condition) AS condition
              FROM left_out LEFT JOIN run_conditions USING (run_id) WHERE run_id = ?
              GROUP BY reason ORDER BY players DESC, reason"""


def of_left_out(workspace: Workspace, run_id: str) -> list[str]:
    rows = workspace.rows(_REASONS, [run_id])
    if not rows:
        return []
    groups = [f"{counted(row['players'], 'person', 'people')} ({row['reason']})" for row in rows]
    condition = f" The condition was “{rows[0]['condition']}”." if rows[0]["condition"] else ""
    return [f"Left out: {listed(groups)}.{condition} The table `left_out` names them."]
