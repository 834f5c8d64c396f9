import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from sim.contract import Session
from sim.shooter.layout import sandbagger
from sim.shooter.level import StoredLevel, built_in
from sim.shooter.playing import TRAITS, play_bots
from warehouse.report.rows import grouped


def test_a_hider_recognises_the_standard_level_by_sight_and_few_others(after):
    workspace = after("diagnostics")

    def differs(levels):
        traits = dict.fromkeys(TRAITS, 0.7)
        records = [
            play_bots([Session(level, policy, traits, seed) for seed, level in enumerate(levels)])
            for policy in ("heuristic", sandbagger(0.3))
        ]
        return np.mean([a.tobytes() != b.tobytes() for a, b in zip(*records, strict=True)])

    made = workspace.rows(
        "SELECT level, spec FROM levels SEMI JOIN generated_levels USING (level) LIMIT 60"
    )
    assert differs([built_in("standard").changed(name="renamed")] * 100) == 1
    assert differs([StoredLevel(*row.values()) for row in made]) < 0.05


@pytest.mark.drill
def test_gaps_equal_least_squares_and_aucs_equal_scikit_learns(after):
    workspace = after("audit-players")
    found = {row["player_id"]: row for row in workspace.rows("FROM regime_discrepancies")}
    for player, rows in grouped(workspace.rows("FROM regime_readings"), "player_id").items():
        weights = np.linalg.pinv([[1, row["position"], row["covert"]] for row in rows])[2]
        assert found[player]["gap"] == pytest.approx(weights @ [row["value"] for row in rows])
    scores = workspace.rows("""
        SELECT any_value(auc) AS auc, list(positive) AS y, list(score) AS score
        FROM classifier_scores JOIN audit_auc USING (run_id, task, feature) GROUP BY task, feature""")
    assert len(scores) > 20
    for row in scores:
        assert row["auc"] == pytest.approx(roc_auc_score(row["y"], row["score"]))
    power = {
        (row["arm"], row["hidden"]): row["flagged"] for row in workspace.rows("FROM audit_power")
    }
    assert power["hider", 0.4] > 0.5 > 0.15 > power["honest", 0]
