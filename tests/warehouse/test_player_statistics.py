"""The views about models of the player, against SciPy on given rows."""

import numpy as np
import pytest
from scipy import stats

from readers.interface import Estimates, SetUp
from readers.scoring import score
from warehouse.games.description import Game, Trait
from warehouse.games.priors import Prior
from warehouse.storage.batches import table_of
from warehouse.storage.runs import recorded_run

GAME = Game(
    name="g",
    version="1",
    traits=[Trait(name=name, about="", prior=Prior(low=-3, high=3)) for name in "abcde"],
)
PEOPLE = [f"p{i}" for i in range(40)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_recoverability_tells_good_weak_confused_and_dead_traits_apart(writer, rng):
    truth = rng.uniform(-3, 3, (5, 300))
    total = truth[2] + truth[3]
    estimates = [
        truth[0] + rng.normal(0, 1, 300),
        truth[1] + rng.normal(0, 3, 300),
        total,
        total,
        np.zeros(300),
    ]
    with recorded_run(writer, "recoverability", GAME, 0, {}) as run:
        for trait, actual, estimate in zip("abcde", truth, estimates, strict=True):
            columns = {
                "truth": actual,
                "estimate": estimate,
                "sd": np.ones(300),
                "decisions": [50] * 300,
            }
            run.add(
                "recovery_trials",
                reader_id="r",
                split="test",
                player=range(300),
                trait=trait,
                **columns,
            )
    rows = writer.workspace.rows("FROM recoverability ORDER BY position")
    assert [(row["verdict"], row["confused_with"]) for row in rows] == [
        ("recoverable", None), ("weak", None), ("weak", "d"), ("weak", "c"), ("unrecoverable", None),
    ]  # fmt: skip
    rho = stats.spearmanr(truth[1], estimates[1]).statistic
    assert (rows[1]["rho"], rows[1]["contraction"]) == pytest.approx((rho, 1 - 1 / 3))
    longer = rows[1]["decisions_needed"] / 50
    assert longer * rho**2 / (1 + (longer - 1) * rho**2) == pytest.approx(0.7**2, abs=0.005)
    assert [bool(row["decisions_needed"]) for row in rows] == [False, True, False, False, False]


def test_models_are_compared_by_students_paired_interval(writer, rng):
    losses = rng.normal(0.8, 0.2, 40) + rng.normal([[0], [0.05], [0.3]], 0.05, (3, 40))
    with recorded_run(writer, "model-check", GAME, 0, {}) as run:
        for policy, loss in zip("xyz", losses, strict=True):
            counts = {"decisions": [30] * 40, "held_out": [10] * 40, "chance_loss": [30.0] * 40}
            run.add(
                "model_fits",
                game="g",
                player_id=PEOPLE,
                policy=policy,
                loss=30 * (2 - loss),  # the whole record ranks the models the other way round
                held_out_loss=10 * loss,
                **counts,
            )
    rows = writer.workspace.rows("FROM model_comparison ORDER BY policy")
    assert [row["place"] for row in rows] == [3, 2, 1]
    assert [row["players_best"] for row in rows] == np.bincount(
        losses.argmin(axis=0), minlength=3
    ).tolist()
    for row, loss, other in zip(rows, losses, losses[[1, 0, 0]], strict=True):
        interval = np.add(stats.ttest_rel(loss, other).confidence_interval(), other.mean())
        assert [row["log_loss_lo"], row["log_loss_hi"]] == pytest.approx(interval, abs=1e-5)
    evidences = -30 * (2 - losses)
    for row, own, other in zip(rows, evidences, evidences[[2, 2, 1]], strict=True):
        interval = 40 * np.add(stats.ttest_rel(own, other).confidence_interval(), other.mean())
        figures = [row[f"log_evidence{end}"] for end in ("", "_lo", "_hi")]
        assert figures == pytest.approx([own.sum(), *interval])
    even = writer.workspace.rows(
        "SELECT player_id FROM player_fit WHERE policy = 'z' AND near_even"
    )
    assert {row["player_id"] for row in even} == set(np.array(PEOPLE)[losses[2] <= 1])


def test_the_ranges_of_the_checks_are_set_together(writer):
    with recorded_run(writer, "model-check", GAME, 0, {}) as run:
        counts = {"chances": [10_000] * 3, "expected": [5000.0] * 3, "variance": [2500.0] * 3}
        run.add(
            "behaviour_counts", policy="x", statistic=list("abc"), done=[5110, 5130, 4860], **counts
        )
    rows = writer.workspace.rows("FROM model_checks ORDER BY statistic")
    assert [row["flagged"] for row in rows] == [False, True, True]
    assert rows[0]["simulated_hi"] == pytest.approx(
        stats.binom.isf(0.025 / 3, 10_000, 0.5) / 1e4, abs=3e-4
    )


def test_the_population_has_the_quantiles_of_its_draws(writer, rng):
    means, spreads = rng.random((2, 200))
    with recorded_run(writer, "log-reading", GAME, 0, {}) as run:
        run.add("run_readers", reader_id="r", split="imported", trait="a")
        run.add("population_draws", reader_id="r", trait="a", mean=means, spread=spreads)
    (row,) = writer.workspace.rows("SELECT mean, mean_lo, spread_hi FROM population")
    assert list(row.values()) == pytest.approx(
        [means.mean(), np.quantile(means, 0.05), np.quantile(spreads, 0.95)]
    )


def read(writer, game, values):
    ids = [f"{player}-{day}" for player in PEOPLE for day in range(3)]
    writer.land_tables(
        sessions=table_of("sessions", session_id=ids, player_id=np.repeat(PEOPLE, 3), game="g")
    )
    with recorded_run(writer, "log-reading", game, 0, {}) as run:
        score(
            run,
            game,
            SetUp("r", "", {}),
            "imported",
            ids,
            Estimates(values.reshape(-1, 1)),
            game.trait_names[:1],
        )


def test_test_retest_is_the_intraclass_correlation(writer, rng):
    values = 0.5 * (rng.normal(size=(40, 1)) + rng.normal(size=(40, 3)))
    read(writer, GAME, GAME.traits[0].prior.at_scores(values))
    ratios = stats.f_oneway(*values).statistic / np.r_[1, stats.f.ppf([0.975, 0.025], 39, 80)]
    (row,) = writer.workspace.rows(
        "SELECT reliability, reliability_lo, reliability_hi FROM test_retest"
    )
    assert list(row.values()) == pytest.approx((ratios - 1) / (ratios + 2), abs=1e-3)


@pytest.mark.parametrize("prior", [stats.uniform(20, 30), stats.lognorm(0.8, scale=40)])
def test_several_sessions_give_a_profile_in_the_traits_own_units(writer, prior):
    game = Game(
        name="g",
        version="1",
        traits=[Trait(name="a", about="", prior=Prior.from_quantiles(prior.ppf))],
    )
    ids = ["s", "t"]
    writer.land_tables(sessions=table_of("sessions", session_id=ids, player_id="p", game="g"))
    with recorded_run(writer, "reading", game, 0, {}) as run:
        score(
            run,
            game,
            SetUp("posterior", "", {}),
            "new",
            ids,
            Estimates(np.full((2, 1), 45.0)),
            ["a"],
        )
        same = {"session_id": ids, "reader_id": "posterior", "split": "new", "trait": "a"}
        run.add("posteriors", **same, alpha=[9.0, 9.0], beta=[2.0, 2.0])
        run.add("persistent_errors", **same, share=[0.0, 0.0])
    (row,) = writer.workspace.rows("SELECT estimate, lo, hi FROM current_profiles")
    belief = stats.beta(17, 3)
    expected = [belief.expect(prior.ppf), *prior.ppf(belief.ppf([0.05, 0.95]))]
    assert list(row.values()) == pytest.approx(expected, rel=1e-3)


def test_a_trait_that_truly_goes_with_another_is_not_confused_with_it(writer, rng):
    truth = rng.multivariate_normal([0, 0], [[1, 0.85], [0.85, 1]], 300).T
    with recorded_run(writer, "log-recoverability", GAME, 0, {}) as run:
        for trait, actual in zip("ab", truth, strict=True):
            columns = {"truth": actual, "estimate": actual + rng.normal(0, 0.3, 300)}
            run.add(
                "recovery_trials",
                reader_id="r",
                split="imported",
                player=range(300),
                trait=trait,
                **columns,
            )
    assert writer.workspace.rows("SELECT DISTINCT verdict FROM recoverability") == [
        {"verdict": "recoverable"}
    ]


def test_profiles_never_mix_two_versions_of_a_game(writer, rng):
    read(writer, GAME, rng.random(120))
    read(
        writer,
        Game(name="g", version="2", traits=[Trait(name="renamed", about="")]),
        rng.random(120),
    )
    assert writer.workspace.rows("SELECT DISTINCT trait FROM profiles") == [{"trait": "renamed"}]
