"""Every statistic in SQL equals SciPy's or scikit-learn's, ties included."""

import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.neighbors import NearestNeighbors

from flows.experiments.players import collide
from flows.experiments.recovery import recover
from readers.inputs.feature_tables import load_feature_table, load_truth
from readers.interface import Estimates, SetUp
from readers.scoring import score
from sim import resampling
from sim.admission import QUANTILES, admit
from sim.lab import Job, Lab
from tests.support import some
from tests.toys import Toy
from warehouse.report.rows import grouped

TOY = Toy(
    falling=["tied"],
    smooth=lambda t, rng: t["smooth"] + rng.normal(0, 0.15),
    tied=lambda t, rng: rng.poisson(6 - 5 * t["tied"]),
    bent=lambda t, rng: t["bent"] - 0.45 * (t["bent"] == 0.8) + rng.normal(0, 0.03),
    cliff=lambda t, rng: 9 * (t["cliff"] > 0.5),
    patchy=lambda t, rng: t["patchy"] + 0.7 * t["smooth"] if rng.random() < 0.9 else np.nan,
    flat=lambda t, rng: 0.1,
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, pool):
    return Lab(Job(workspace=tmp_path_factory.mktemp("statistics"), preset="quick"), TOY, pool)


@pytest.fixture(scope="module", params=[5, 30])
def sweep(request, lab):
    """The views of one admission run, and its raw values by swept trait, signature and level."""
    run = admit(lab, request.param)

    def view(name):
        return lab.workspace.rows(f"FROM {name} WHERE run_id = ?", [run])

    raw = {}
    for row in lab.workspace.rows(
        """SELECT arm, measure, truth.value AS level, measures.value FROM run_sessions
           JOIN truth USING (session_id) JOIN measures USING (session_id)
           WHERE run_id = ? AND trait = arm AND measures.value IS NOT NULL""",
        [run],
    ):
        levels = raw.setdefault((row["arm"], row["measure"].removesuffix("_seen")), {})
        levels.setdefault(row["level"], []).append(row["value"])
    return view, raw


def directed(raw, trait, level):
    return np.array(raw[trait, trait][level]) * (-1 if trait == "tied" else 1)


def auc(low, high):
    return roc_auc_score([0] * len(low) + [1] * len(high), [*low, *high])


def test_crosstalk_is_spearmans_rho(sweep):
    view, raw = sweep
    assert len(rows := view("crosstalk")) == 36
    for row in rows:
        levels = raw[row["swept_trait"], row["signature_of"]]
        x, y = zip(*((level, v) for level, values in levels.items() for v in values), strict=True)
        rho = stats.spearmanr(x, y).statistic if len(set(y)) > 1 else None
        assert row["rho"] == pytest.approx(rho)
        off_diagonal = row["swept_trait"] != row["signature_of"]
        assert row["flagged"] == (off_diagonal and abs(rho or 0) > 0.5)


def test_level_pairs_are_mann_whitney_tests(sweep):
    view, raw = sweep
    assert len(rows := view("level_pairs")) == 6 * 15
    for row in rows:
        low, high = (directed(raw, row["trait"], row[end]) for end in ("low", "high"))
        assert row["auc"] == pytest.approx(auc(low, high))
        method = stats.PermutationMethod() if len(low) <= 8 else "asymptotic"
        for column, side in (("p_forward", "greater"), ("p_reversed", "less")):
            expected = stats.mannwhitneyu(high, low, alternative=side, method=method)
            assert row["u"] == expected.statistic
            assert row[column] == pytest.approx(np.nan_to_num(expected.pvalue, nan=1))


def test_levels_merge_greedily_and_reversals_are_holm_corrected(sweep):
    view, raw = sweep
    pairs = grouped([row for row in view("level_pairs") if row["adjacent"]], "trait")
    assert len(rows := view("level_steps")) == 6
    for row in rows:
        groups = [directed(raw, row["trait"], 0.0)]
        for level in QUANTILES[1:]:
            values = directed(raw, row["trait"], level)
            apart = round(auc(groups[-1], values), 12) >= 0.7
            groups.append(values if apart else np.concatenate([groups.pop(), values]))
        assert row["effective_levels"] == len(groups)
        ordered = sorted(pair["p_reversed"] for pair in pairs[row["trait"]])
        holm = np.minimum(np.maximum.accumulate(ordered * np.arange(5, 0, -1)), 1)
        assert row["reversal_p"] == pytest.approx(holm.min())


def test_f_and_eta_squared_are_a_one_way_anova(sweep):
    view, raw = sweep
    rows = {row["trait"]: (row["f"], row["eta_squared"]) for row in view("sweep_anova")}
    for trait in ("smooth", "tied", "bent"):
        groups = list(raw[trait, trait].values())
        f, n = stats.f_oneway(*groups).statistic, sum(map(len, groups))
        assert rows[trait] == pytest.approx((f, 5 * f / (5 * f + n - 6)))
    assert rows["cliff"] == (None, 1)
    assert rows["flat"] == (None, None)


def test_the_bootstrap_computes_what_the_views_do(sweep):
    view, raw = sweep
    each, directions = (
        max(map(len, raw["flat", "flat"].values())),
        {t.name: t.direction for t in TOY.game.traits},
    )

    def values(swept, trait):
        return [
            [
                [*(known := raw[swept, trait].get(q, [])), *[np.nan] * (each - len(known))]
                for q in QUANTILES
            ]
        ]

    sweeps = {
        swept: np.array([values(swept, trait) for trait in directions]) for swept in directions
    }
    rows = {row["trait"]: row for row in view("admission")}
    for found in some(list(resampling.statistics(sweeps, directions)), 6):
        for name in ("rho", "rival_rho", "effective_levels", *["reversal_p"] * (each > 8)):
            expected = rows[found["trait"]][name]
            assert found[name][0] == pytest.approx(
                np.nan if expected is None else expected, nan_ok=True
            )
    assert (rows["cliff"]["sureness"], rows["cliff"]["borderline"]) == (1, False)


def test_a_crosstalks_size_is_a_ratio_of_slopes(sweep):
    view, raw = sweep
    lines = [
        stats.linregress(
            *zip(
                *((q, v) for q, values in raw[swept, "patchy"].items() for v in values), strict=True
            )
        )
        for swept in ("smooth", "patchy")
    ]
    (row,) = [
        r
        for r in view("crosstalk_sizes")
        if (r["swept_trait"], r["signature_of"]) == ("smooth", "patchy")
    ]
    assert row["size"] == pytest.approx(lines[0].slope / lines[1].slope)


def test_each_criterion_can_fail_alone(sweep):
    rows = {row["trait"]: (row["verdict"], row["reason"]) for row in sweep[0]("admission")}
    assert rows["bent"] == ("rejected", "C1: a step goes against the stated direction")
    assert rows["cliff"] == ("rejected", "C3: 2 effective levels, under 3")
    assert rows["flat"] == ("rejected", "C1: the signature is undefined or never varies")
    assert rows["smooth"][0] == rows["patchy"][0] == "non-identifiable"


def test_the_collision_ratio_matches_nearest_neighbours(lab):
    run, workspace = collide(lab), lab.workspace
    ids = workspace.arrow("FROM run_sessions WHERE run_id = ?", [run])["session_id"].to_pylist()
    features = load_feature_table(workspace, TOY.game, ids).features[:, :-1]  # the last is constant
    truth = load_truth(workspace, TOY.game, ids)
    scaled = np.nan_to_num(stats.zscore(features, nan_policy="omit"))
    nearest = NearestNeighbors(n_neighbors=1).fit(scaled).kneighbors()[1][:, 0]
    random = np.mean([abs(a - b) for a, b in itertools.combinations(truth, 2)], axis=0)
    ratios = dict(zip(TOY.signals, abs(truth - truth[nearest]).mean(axis=0) / random, strict=True))
    rows = workspace.rows("FROM collision WHERE run_id = ?", [run])
    assert {row["trait"]: row["ratio"] for row in rows} == pytest.approx(ratios)


def test_recovery_matches_scipy_and_counts_what_went_unread(lab):
    workspace, rng = lab.workspace, np.random.default_rng(0)
    with lab.run("recovery") as run:
        run.use(ids := lab.play_random("test", 80), "test")
        truth = load_truth(workspace, TOY.game, ids)
        value = (truth + rng.normal(0, 0.2, truth.shape)).round(1)
        value[:7, 0], value[:, 2] = np.nan, 0.5
        estimates = Estimates(value, value - 0.2, value + 0.2)
        score(run, lab.game, SetUp("good", "", {}), "test", ids, estimates, ["smooth", "tied"])
        score(run, lab.game, SetUp("stuck", "", {}), "test", ids, estimates, ["smooth", "bent"])
        assert workspace.rows("FROM recovery") == []
    rows = workspace.rows("FROM recovery WHERE reader = 'good' ORDER BY trait")
    for row, x, y in zip(rows, truth.T, value.T, strict=False):
        x, y = x[~np.isnan(y)], y[~np.isnan(y)]
        rho = stats.spearmanr(x, y).statistic
        ends = stats.norm.interval(0.95, np.arctanh(rho), np.sqrt((1 + rho**2 / 2) / (len(x) - 3)))
        assert (row["n"], row["n_unread"]) == (len(x), 80 - len(x))
        assert [row["rho"], row["rho_lo"], row["rho_hi"]] == pytest.approx([rho, *np.tanh(ends)])
        assert row["mae"] == pytest.approx(mean_absolute_error(x, y))
        assert row["coverage"] == pytest.approx(np.mean(abs(x - y) <= 0.2))
    good, stuck = workspace.rows("FROM leaderboard ORDER BY place")
    assert good["rho"] == pytest.approx(np.mean([row["rho"] for row in rows]))
    assert (good["n_unread"], stuck["rho"]) == (7, None)
    (raw,) = workspace.rows("FROM signature_recovery WHERE trait = 'tied'")
    signature = load_feature_table(workspace, TOY.game, ids).features[:, 1]
    assert raw["rho"] == pytest.approx(-stats.spearmanr(truth[:, 1], signature).statistic)


def test_paired_differences_match_scipys_bootstrap(lab):
    workspace, rng, traits = lab.workspace, np.random.default_rng(1), ["smooth", "tied"]
    with lab.run("comparison") as run:
        run.use(ids := lab.play_random("test", 400), "paired")
        truth = load_truth(workspace, TOY.game, ids)
        old = truth + rng.normal(0, 0.2, truth.shape)
        new = (old + rng.normal(0, 0.15, truth.shape)).round(1)
        new[:20] = np.nan
        for name, values in (("old", old), ("new", new)):
            score(run, lab.game, SetUp(name, "", {}), "paired", ids, Estimates(values), traits)
        pair = {"reader_id": "new", "baseline_id": "old"}
        run.add("run_comparisons", split="paired", baseline_split="paired", **pair)
    rows = workspace.rows("FROM recovery_differences ORDER BY trait NULLS LAST")
    for row, columns in zip(rows, ([0], [1], [0, 1]), strict=True):

        def change(i, columns=columns):
            rho = stats.spearmanr
            return np.mean(
                [rho(truth[i, c], new[i, c])[0] - rho(truth[i, c], old[i, c])[0] for c in columns]
            )

        shared = np.arange(20, 400)
        assert (row["n"], row["rho_change"]) == (380, pytest.approx(change(shared)))
        spread = stats.bootstrap([shared], change, n_resamples=400, method="basic", rng=0)
        margin = row["rho_change_hi"] - row["rho_change"]
        assert margin == pytest.approx(1.96 * spread.standard_error, rel=0.1)
        worse = (abs(new - truth) - abs(old - truth))[20:, columns].mean(axis=1)
        ends = stats.norm.interval(0.95, worse.mean(), stats.sem(worse))
        assert (row["mae_change_lo"], row["mae_change_hi"]) == pytest.approx(ends)


def test_intervals_allow_for_the_training_sample(make_lab):
    lab = make_lab(Toy(tied=TOY.signals["tied"], falling=["tied"]))
    run = recover(lab, ["linreg"], test=200)
    refits = lab.workspace.arrow("FROM refit_scores WHERE run_id = ? AND trait = 'tied'", [run])[
        "rho"
    ].to_numpy()
    (row,) = lab.workspace.rows("FROM recovery WHERE run_id = ? AND trait = 'tied'", [run])
    plain = np.tanh(np.arctanh(row["rho"]) - 1.959964 * np.sqrt((1 + row["rho"] ** 2 / 2) / 197))
    assert (len(refits), row["training_sd"]) == (10, pytest.approx(refits.std(ddof=1)))
    assert row["rho"] - row["rho_lo"] == pytest.approx(
        np.hypot(row["rho"] - plain, 1.959964 * refits.std(ddof=1))
    )
