"""The posterior reader against a game whose exact posterior is known."""

import numpy as np
import pytest
from scipy import stats

from readers.inputs.feature_tables import FeatureTable
from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.moment_networks import MomentNetworks
from readers.posterior.network_inputs import with_network_inputs
from readers.posterior.planning import LevelInformation, best_margins, best_next, seconds_needed
from warehouse.games.description import Feature, Game, Measure, Trait

COINS = with_network_inputs(
    Game(
        name="coins",
        version="1",
        traits=[Trait(name="keen", about="", signature="share", direction=1, chances=["offered"])],
        measures=[Measure(name=name, about="") for name in ("taken", "offered")],
        features=[Feature(name="share", about="", count=["taken"], per=["offered"])],
    )
)


def evidence(taken, offered):
    taken, offered = np.array(taken, float), np.array(offered, float)
    return FeatureTable(
        COINS, np.column_stack([taken / np.where(offered, offered, np.nan), offered, offered])
    )


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    truth, offered = rng.random(3000), rng.integers(1, 60, 3000)
    fitted = MomentNetworks.fit(evidence(rng.binomial(offered, truth), offered), truth[:, None])
    return MomentNetworks.model_validate_json(fitted.model_dump_json())


@pytest.mark.parametrize(("taken", "offered"), [(4, 8), (14, 19), (10, 50)])
def test_it_finds_the_exact_beta_posterior(model, taken, offered):
    exact = stats.beta(1 + taken, 1 + offered - taken)
    estimates = model.moments(evidence([taken], [offered])).beliefs().estimates()
    assert estimates.value[0, 0] == pytest.approx(exact.mean(), abs=0.03)
    assert [estimates.lo[0, 0], estimates.hi[0, 0]] == pytest.approx(exact.interval(0.9), abs=0.06)


def test_no_opportunity_is_not_observed_and_strange_play_is_flagged_as_out_of_distribution(model):
    moments = model.moments(evidence([0, 20, 2500], [0, 40, 5000]))
    assert np.isnan(moments.beliefs().estimates().value[:, 0]).tolist() == [True, False, False]
    assert moments.novelty[1] < 1 < moments.novelty[2]


def beta(alpha, beta):
    return BetaBeliefs(np.array(alpha, float, ndmin=2), np.array(beta, float, ndmin=2))


def test_sessions_combine_as_their_counts_would_and_a_contradicted_profile_gives_way():
    both = beta(4, 3) + beta(6, 2)
    assert (both.alpha, both.beta) == (9, 4)
    settled = beta(20, 80)
    assert settled.updated(beta(3, 9)).mean == pytest.approx(0.2, abs=0.02)
    assert settled.updated(beta(25, 8)).mean > 0.65 > (settled + beta(25, 8)).mean


def test_an_estimate_at_the_edge_keeps_its_uncertainty():
    beliefs = BetaBeliefs.with_moments(np.array([0.0, 1.0]), np.array([0.01, 0.01]))
    assert np.sqrt(beliefs.variance) == pytest.approx([0.1, 0.1], rel=0.15)


def test_the_next_probe_is_the_one_that_speaks_to_what_is_least_known():
    yields = {
        "first": LevelInformation(seconds=10, evidence=[[10] * 5, [0] * 5]),
        "second": LevelInformation(seconds=10, evidence=[[0] * 5, [10] * 5]),
    }
    assert best_next(yields, beta([[1, 50], [50, 1]], [[1, 50], [50, 1]])) == ["first", "second"]
    unknown, known = seconds_needed([yields["first"]], beta([1, 50], [1, 50]), 0.1, np.zeros(2))
    assert 30 <= unknown <= 70
    assert known == 0
    assert seconds_needed([yields["first"]], beta([1, 1], [1, 1]), 0.1, np.zeros(2))[1] is None


def test_an_error_that_every_play_repeats_puts_a_precision_out_of_reach():
    yields, prior = [LevelInformation(seconds=10, evidence=[[10] * 5] * 2)], beta([1, 1], [1, 1])
    free, floored = seconds_needed(yields, prior, 0.05, shares := np.array([0.0, 0.25]))
    assert (free > 100, floored) == (True, None)
    four_plays = 1.645 * yields[0].expected_sd(prior, 4)[0, 1]
    assert best_margins(yields, prior, shares)[1] == pytest.approx(four_plays, rel=0.01)
