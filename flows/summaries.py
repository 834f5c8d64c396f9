"""The queries behind the short tables that commands print and flows publish."""

from warehouse import Workspace

_QUERIES = {
    "outcomes": """
        SELECT outcome, sessions, share, mean_duration_s FROM run_outcomes
        WHERE run_id = ? ORDER BY sessions DESC, outcome""",
    "admission": """
        SELECT trait, verdict, rho, effective_levels AS levels, flagged AS cross_talk, reason
        FROM admission WHERE run_id = ? ORDER BY position""",
    "readers": """
        SELECT reader_id AS reader, n, n_unread, rho AS macro_rho, mae AS macro_mae
        FROM recovery_macro WHERE run_id = ? AND split = 'test'
        ORDER BY rho DESC NULLS LAST, reader_id""",
    "recovery": """
        SELECT reader_id AS reader, trait, n, n_unread, rho, rho_lo, rho_hi, mae
        FROM recovery JOIN run_traits USING (run_id, trait)
        WHERE run_id = ? AND split = 'test' ORDER BY reader_id, position""",
    "ablation": """
        SELECT reader_id AS reader, trait, n, rho_full, rho_stripped, change, change_lo, change_hi
        FROM ablation JOIN run_traits USING (run_id, trait)
        WHERE run_id = ? ORDER BY reader_id, position""",
    "cost": """
        SELECT model, attempts, answered, input_tokens, output_tokens, cost, cost_complete
        FROM llm_cost WHERE run_id = ? ORDER BY model""",
}


def summary(workspace: Workspace, name: str, run_id: str) -> list[dict[str, object]]:
    return workspace.rows(_QUERIES[name], [run_id])
