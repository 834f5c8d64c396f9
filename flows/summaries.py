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
    "arms": """
        SELECT arm, tier, n, difficulty, survived, in_band, flow_score
        FROM adaptation_arms WHERE run_id = ? ORDER BY arm DESC, tier""",
    "arms-overall": """
        SELECT arm, n, flow_change AS flow_less_inferred, flow_change_lo AS lo, flow_change_hi AS hi
        FROM adaptation_differences WHERE run_id = ? AND baseline = 'inferred' AND tier IS NULL
        ORDER BY flow_change""",
    "replay": """
        SELECT * EXCLUDE (run_id) FROM replay WHERE run_id = ?
        QUALIFY round = max(round) OVER (PARTITION BY arm) ORDER BY arm, tier""",
    "diagnostics": """
        SELECT trait, n, coverage, width, contraction, z_sd FROM coverage
        WHERE run_id = ? AND split = 'held-out' AND grouped_by = 'all' ORDER BY trait""",
    "transfer": """
        SELECT split, reader_id AS reader, rho AS macro_rho, mae AS macro_mae, coverage
        FROM recovery_macro WHERE run_id = ? ORDER BY split, rho DESC NULLS LAST""",
    "probing": """
        SELECT * EXCLUDE (run_id, round) FROM probing WHERE run_id = ?
        QUALIFY round = max(round) OVER (PARTITION BY arm) ORDER BY error""",
    "cost": """
        SELECT model, attempts, answered, input_tokens, output_tokens, cost, cost_complete
        FROM llm_cost WHERE run_id = ? ORDER BY model""",
}


def summary(workspace: Workspace, name: str, run_id: str) -> list[dict[str, object]]:
    return workspace.rows(_QUERIES[name], [run_id])
