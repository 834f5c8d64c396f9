"""`compare --outcome`, against SciPy and statsmodels."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from statsmodels.stats import power, proportion

import playtell
from infra.errors import PlaytellError
from tests.support import copied

PLAYERS = 900


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    arm = rng.choice(["control", "new"], PLAYERS, p=[0.6, 0.4])
    return {
        "who": np.arange(PLAYERS),
        "arm": arm,
        "stayed": rng.random(PLAYERS) < np.where(arm == "new", 0.35, 0.2),
        "rounds": rng.lognormal(2, np.where(arm == "new", 1, 0.5)),
        "three": rng.choice(["a", "b", "c"], PLAYERS),
        "same": np.ones(PLAYERS),
        "rare": np.where(np.arange(PLAYERS) < 100, rng.random(PLAYERS), np.nan),
        "whale": np.where(np.arange(PLAYERS) == 0, 50_000, rng.poisson(20, PLAYERS)),
    }


@pytest.fixture(scope="module")
def lab(people, blank_workspace, tmp_path_factory):
    lab = playtell.open(copied(blank_workspace, tmp_path_factory.mktemp("arms") / "workspace").path)
    lab.import_logs(pa.table(people), game="g", people=True, player="who")
    return lab


def by_arm(people, name):
    return (people[name][people["arm"] == arm] for arm in ("control", "new"))


def test_a_mean_is_compared_as_welch_does(lab, people):
    before, after = by_arm(people, "rounds")
    welch = stats.ttest_ind(after, before, equal_var=False)
    (row,) = lab.compare(game="g", by="arm", outcome="rounds")
    assert (row["side"], row["players"]) == ("new", PLAYERS)
    assert [
        row[name] for name in ("before", "after", "change_lo", "change_hi", "p")
    ] == pytest.approx(
        [before.mean(), after.mean(), *welch.confidence_interval(), welch.pvalue], rel=1e-5
    )


def test_a_rate_is_compared_as_statsmodels_does(lab, people):
    before, after = by_arm(people, "stayed")
    counts = after.sum(), len(after), before.sum(), len(before)
    (row,) = lab.compare(game="g", by="arm", outcome="stayed", effect=0.05)
    assert [row["change_lo"], row["change_hi"]] == pytest.approx(
        proportion.confint_proportions_2indep(*counts)
    )
    assert row["p"] == pytest.approx(proportion.proportions_ztest(counts[::2], counts[1::2])[1])
    assert row["changed"]

    sd, ratio = people["stayed"].std(), len(after) / len(before)
    solve = power.NormalIndPower().solve_power
    assert row["detectable"] == pytest.approx(
        sd * solve(None, len(before), 0.05, 0.8, ratio), rel=1e-3
    )
    assert row["players_needed"] == pytest.approx(
        (1 + ratio) * solve(0.05 / sd, None, 0.05, 0.8, ratio), rel=1e-3
    )


@pytest.mark.parametrize(("by", "split"), [("arm", None), ("arm", "60,40"), ("three", None)])
def test_the_sizes_are_tested_against_the_intended_split(lab, people, by, split):
    result = lab.compare(game="g", by=by, outcome="stayed", split=split)
    sizes = np.unique(people[by], return_counts=True)[1]
    p = stats.chisquare(sizes, [540, 360] if split else None).pvalue
    rows = list(lab.sql(f"FROM arm_sizes WHERE run_id = '{result.run_ids[0]}'"))
    assert [row["p"] for row in rows] == pytest.approx([p] * len(sizes), rel=1e-3)
    assert result.findings[0].startswith("Warning: the arms' sizes") == (p < 0.001)


def test_one_extreme_player_is_pointed_out(lab):
    assert "One player makes up 100% of the variance" in str(
        lab.compare(game="g", by="arm", outcome="whale")
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"outcome": "same"}, "same is constant"),
        ({"outcome": "rare"}, "rare is mostly missing"),
        ({"outcome": "three"}, "three holds text"),
        ({"outcome": "nothing"}, "no variable 'nothing'"),
        ({"outcome": "retained_7d"}, "logs of g have none"),
        ({"outcome": "stayed", "by": "rounds"}, "rounds holds numbers, with 900 different values"),
        ({"outcome": "stayed", "sides": "control,old"}, "Nobody has the arm 'old'"),
        ({"outcome": "stayed", "split": "1,2,3"}, "--split needs"),
        ({"outcome": ["stayed", "rounds"], "effect": 0.1}, "one for each --outcome"),
        ({}, "give --outcome"),
    ],
)
def test_a_bad_variable_is_named(lab, options, cause):
    with pytest.raises(PlaytellError, match=cause):
        lab.compare(game="g", **{"by": "arm"} | options)


def test_the_report_shows_a_game_that_has_only_people(lab):
    lab.compare(game="g", by="arm", outcome=["stayed", "rounds"], split="60,40")
    page = lab.report().read_text()
    assert "Change in stayed from “control”" in page
    assert "with the seed 0" in page
