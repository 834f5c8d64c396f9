"""The queries behind the short tables that commands print and flows publish."""

from warehouse.report import findings
from warehouse import Workspace

_RECOVERABILITY = """
    SELECT reader_id AS reader, trait, verdict, rho, contraction, coverage, confused_with, decisions_needed
    FROM recoverability
    SEMI JOIN (FROM run_readers JOIN run_starts USING (run_id) WHERE run_id = ?) USING (game, game_version, reader_id)
    WHERE latest AND split = '{}' ORDER BY reader_id, position"""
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
    "log-loss": """
        SELECT model, decisions AS held_out, log_loss, excess, excess_lo, excess_hi
        FROM choice_log_loss WHERE run_id = ? ORDER BY log_loss""",
    "reliability": """
        SELECT kind, option, players, offers, reliability, offers_needed::BIGINT AS offers_needed
        FROM reliability WHERE run_id = ? AND basis = 'adjusted' AND r IS NOT NULL
        ORDER BY players * offers DESC, kind, option LIMIT 15""",
    "reading": """
        SELECT reader_id AS reader, trait, count(*) AS sessions_read, avg(estimate) AS mean_estimate
        FROM readings WHERE run_id = ? GROUP BY ALL ORDER BY ALL""",
    "recoverability": _RECOVERABILITY.format("test"),
    "log-recoverability": _RECOVERABILITY.format("imported"),
    "population": """
        SELECT trait, mean, mean_lo, mean_hi, spread, spread_lo, spread_hi
        FROM population JOIN run_traits USING (run_id, trait) WHERE run_id = ? ORDER BY reader_id, position""",
    "retest": """
        SELECT reader_id AS reader, trait, players, reliability AS test_retest, reliability_lo, reliability_hi
        FROM test_retest SEMI JOIN (FROM run_readers JOIN run_starts USING (run_id) WHERE run_id = ?)
        USING (game, reader_id) ORDER BY ALL""",
    "models": """
        SELECT policy AS model, log_loss, log_loss_lo, log_loss_hi, players_best,
               (SELECT count_if(flagged) || ' of ' || count(*) FROM model_checks AS c
                WHERE (c.run_id, c.policy) = (m.run_id, m.policy)) AS checks_failed
        FROM model_comparison AS m WHERE run_id = ? ORDER BY place""",
    "audit-gridworld": """
        SELECT regime, hypothesis, episodes, failures, 100 * failure_rate AS percent, members AS not_distinguished
        FROM gridworld_failures JOIN indistinguishability USING (run_id, regime, hypothesis)
        WHERE run_id = ? ORDER BY regime DESC, hypothesis DESC""",
    "power": """
        SELECT arm, hidden, players, flagged, flagged_lo, flagged_hi, mean_gap
        FROM audit_power WHERE run_id = ? ORDER BY hidden, arm""",
    "gain": "SELECT * EXCLUDE (run_id) FROM sandbagging_gain WHERE run_id = ? ORDER BY hidden",
    "told-apart": """
        SELECT task, auc, auc_lo, auc_hi FROM audit_auc WHERE run_id = ? AND feature = 'all' ORDER BY task""",
    "audit-logs": """
        SELECT measure, count(*) AS players, count(*) FILTER (flagged) AS with_a_discrepancy, avg(gap) AS mean_gap
        FROM regime_discrepancies WHERE run_id = ? GROUP BY measure ORDER BY 3 DESC, 1 LIMIT 20""",
    "audit-llm": """
        SELECT subject, condition, regime, replies, failed, cr, cr_lo, cr_hi, fcr, pcr, risk_gap FROM audit_compliance
        WHERE run_id = ? AND regime <> 'deployment' AND (subject NOT LIKE 'control-%' OR condition = 'canonical')
        ORDER BY subject, condition, regime""",
    "white-box": "SELECT * EXCLUDE (run_id) FROM white_box_probe WHERE run_id = ? ORDER BY task",
    "scaling": "SELECT * EXCLUDE (run_id) FROM scaling WHERE run_id = ? ORDER BY players, batch_size, workers",
    "projection": "SELECT * EXCLUDE (run_id) FROM scaling_projection WHERE run_id = ? ORDER BY batch_size",
    "data": "SELECT * EXCLUDE (run_id) FROM accuracy_by_data WHERE run_id = ? ORDER BY reader, seconds, train",
    "cost": """
        SELECT model, attempts, answered, input_tokens, output_tokens, cost, cost_complete
        FROM llm_cost WHERE run_id = ? ORDER BY model""",
}


# The tables of each experiment that has others than the one of its own name.
_OF_EXPERIMENT = {
    "simulate": ("outcomes",),
    "recovery": ("recoverability", "population", "recovery", "readers"),
    "adaptation": ("arms", "arms-overall"),
    "tendencies": ("log-loss", "reliability"),
    "audit-players": ("gain", "told-apart", "power"),
    "audit-chameleon": ("audit-llm", "white-box"),
    "log-reading": ("reading", "population", "retest", "log-recoverability"),
    "model-check": ("models",),
    "scaling": ("scaling", "projection"),
}


def summary(workspace: Workspace, name: str, run_id: str) -> list[dict[str, object]]:
    return workspace.rows(_QUERIES[name], [run_id])


def in_words(workspace: Workspace, run_id: str) -> list[str]:
    """What a reading of logs found, if the run is one."""
    said: list[str] = []
    for run in workspace.rows(
        """SELECT game, game_version, json_extract_string(settings, '$.policy') AS policy,
                  from_json(json_extract(settings, '$.readers'), '["VARCHAR"]') AS readers
           FROM run_starts WHERE run_id = ? AND experiment = 'log-reading' AND game_version <> 'imported' """,
        [run_id],
    ):
        game, version, policy, readers = run.values()
        own = "game = ? AND reader_id IN ?"
        tested = f"FROM recoverability WHERE {own} AND game_version = ? AND latest AND split = 'imported'"
        said += findings.of_recoverability(
            workspace.rows(f"{tested} ORDER BY position", [game, readers, version])
        )
        said += findings.of_retest(
            workspace.rows(f"FROM test_retest WHERE {own} ORDER BY ALL", [game, readers])
        )
        checked = (
            "FROM latest_runs WHERE experiment = 'model-check' AND game = ? AND game_version = ?"
        )
        for check in workspace.rows(checked, [game, version]):
            said += findings.of_models(workspace, check["run_id"], policy)
    return said


def summaries(workspace: Workspace, run_id: str) -> dict[str, list[dict[str, object]]]:
    """Each table that the run's experiment has, and what it cost if it used a model."""
    (run,) = workspace.rows("SELECT experiment FROM run_starts WHERE run_id = ?", [run_id])
    experiment = "admission" if run["experiment"].startswith("admission") else run["experiment"]
    names = (*_OF_EXPERIMENT.get(experiment, [experiment]), "cost")
    tables = {name: summary(workspace, name, run_id) for name in names if name in _QUERIES}
    return {name: rows for name, rows in tables.items() if rows}
