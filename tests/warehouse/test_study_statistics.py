"""The views of adaptation and of the posterior reader, against SciPy on real experiments' rows."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import r2_score

from tests.support import some
from warehouse.report.rows import grouped


def column_of(rows, name):
    return [row[name] for row in rows]


def test_the_flow_score_follows_its_definition(after):
    workspace = after("adaptation")
    rows = workspace.rows("""
        SELECT f.*, outcome, duration_s, value AS hits
        FROM session_flow AS f JOIN sessions USING (session_id) JOIN measures USING (session_id)
        SEMI JOIN arm_sessions USING (session_id) WHERE measure = 'hits'""")
    cases = set()
    for row in rows:
        rate = row["hits"] / row["duration_s"] * 60
        scores = {
            "death": (row["outcome"] == "LOSS", 1 + (130 - row["duration_s"]) / 130),
            "above": (rate > 7.3, min(1, (rate - 7.3) / 7.3)),
            "below": (rate < 2.8, min(1, (2.8 - rate) / 2.8)),
            "inside": (True, 0),
        }
        cases.add(case := next(name for name, (applies, _) in scores.items() if applies))
        assert (row["flow_score"], row["in_band"]) == (
            pytest.approx(scores[case][1]),
            case == "inside",
        )
    assert len(cases) == 4


def test_arms_and_their_paired_differences_match_scipy(after):
    workspace = after("adaptation")
    sessions = grouped(
        workspace.rows("FROM arm_sessions WHERE arm IS NOT NULL ORDER BY player_id"), "arm"
    )
    for row in some(workspace.rows("FROM adaptation_arms"), 40):
        cell = [s for s in sessions[row["arm"]] if s["tier"] == row["tier"]]
        wilson = stats.binomtest(sum(s["in_band"] for s in cell), len(cell)).proportion_ci(
            method="wilson"
        )
        assert (row["in_band_lo"], row["in_band_hi"]) == pytest.approx(tuple(wilson), abs=1e-9)
        assert row["flow_score"] == pytest.approx(np.mean(column_of(cell, "flow_score")))
    assert len(rows := workspace.rows("FROM adaptation_differences WHERE tier IS NULL")) == 14
    for row in rows:
        change = np.subtract(
            *(column_of(sessions[row[side]], "flow_score") for side in ("arm", "baseline"))
        )
        ends = stats.norm.interval(0.95, change.mean(), stats.sem(change))
        assert (row["flow_change_lo"], row["flow_change_hi"]) == pytest.approx(ends)


@pytest.mark.drill
def test_the_lead_over_the_staircase_matches_scipy(after):
    workspace = after("replay")
    sessions = workspace.rows("""
        SELECT arm, round, kind = 'steady' AS steady, in_band::INT AS in_band
        FROM run_sessions JOIN outcomes USING (session_id) JOIN run_players USING (run_id, player_id)
        WHERE split = 'rivals' ORDER BY player_id""")
    for row in some(workspace.rows("FROM rivals WHERE tier IS NULL"), 3 * 3 * 2):
        own, stairs = (
            [
                s["in_band"]
                for s in sessions
                if (s["arm"], s["round"], s["steady"])
                == (arm, row["round"], row["kind"] == "steady")
            ]
            for arm in (row["arm"], "staircase")
        )
        lead = np.subtract(own, stairs)
        assert row["in_band"] == pytest.approx(np.mean(own))
        assert row["lead_hi"] == pytest.approx(
            lead.mean() + stats.norm.ppf(0.975) * stats.sem(lead)
        )


def test_the_surfaces_error_matches_scikit_learn(after):
    workspace = after("adaptation")
    rows = workspace.rows("""FROM surface_predictions JOIN run_sessions USING (run_id, session_id)
        JOIN session_flow USING (session_id) WHERE split = 'held-out'""")
    (error,) = workspace.rows("FROM surface_error WHERE split = 'held-out'")
    assert error["r_squared"] == pytest.approx(
        r2_score(column_of(rows, "hits_a_minute"), column_of(rows, "predicted"))
    )


def test_ranks_coverage_and_contraction_match_the_beta_distribution(after):
    workspace = after("diagnostics")
    rows = workspace.rows("""
        FROM posterior_checks JOIN posteriors USING (run_id, split, session_id, trait)
        JOIN truth USING (session_id, trait) WHERE split = 'held-out' AND trait = 'dodge'""")
    posterior = stats.beta(column_of(rows, "alpha"), column_of(rows, "beta"))
    place = posterior.cdf(column_of(rows, "value"))
    assert column_of(rows, "rank") == np.minimum(place * 10, 9).astype(int).tolist()
    where = "WHERE split = 'held-out' AND trait = 'dodge'"
    (row,) = workspace.rows(f"FROM coverage {where} AND grouped_by = 'all'")
    assert row["coverage"] == pytest.approx(np.mean(abs(place - 0.5) <= 0.45))
    assert row["contraction"] == pytest.approx(1 - 12 * posterior.var().mean())
    counts = column_of(workspace.rows(f"FROM rank_calibration {where} ORDER BY rank"), "n")
    assert counts == np.bincount(column_of(rows, "rank"), minlength=10).tolist()
