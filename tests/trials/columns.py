"""The choice model on awkward columns: extreme values, skew, many categories, and correlated random slopes."""

import numpy as np

from tests.trials import logs, trial
from tests.trials.bounds import ALWAYS, RARELY, USUALLY
from tests.trials.choices import NO_CLAIM, binary, claims_of

_PRICE = "responses WHERE response = 'price'"


def _prices(bench, prices, utility, truth):
    """`truth` is the players' weight on the price."""
    bench.commit(logs.two_offers(bench.rng, prices, utility))
    claims = claims_of(bench)
    estimate, typical, verdict = bench.columns(
        f"SELECT estimate, typical, verdict FROM {_PRICE} ORDER BY player_id"
    )
    return claims | {
        "price_differs": verdict[0] != "not shown",
        "typical_ratio": typical[0] / np.mean(truth),
        "error": np.abs(estimate - truth).mean(),
        "coverage": bench.coverage(_PRICE, truth),
        "notes_999": bool(bench.workspace.rows("FROM choice_notes WHERE note LIKE '%is 999 in%'")),
    }


def _with_999(bench, prices):
    return np.where(bench.rng.random(prices.shape) < 0.02, 999, prices)


def _for_players(weights):
    return weights[:, None, None, None]


@trial(10, price_differs=USUALLY, typical_ratio=(0.75, 1.25), error=(0, 0.25), notes_999=ALWAYS)
def a_few_offers_really_cost_999(bench):
    prices, weights = (
        _with_999(bench, bench.rng.integers(1, 9, (30, 4, 10, 2))),
        -(np.arange(30) % 2),
    )
    return _prices(bench, prices, _for_players(weights) * prices, weights)


@trial(
    10, slow=True, **NO_CLAIM, price_differs=RARELY, typical_ratio=(0.75, 1.25), notes_999=ALWAYS
)
def identical_players_and_999_for_missing(bench):
    prices = bench.rng.integers(1, 9, (30, 1 + 3 * (bench.seed % 2), 20, 2))
    return _prices(bench, _with_999(bench, prices), -0.5 * prices, -0.5)


@trial(
    10,
    slow=True,
    price_differs=USUALLY,
    typical_ratio=(0.8, 1.2),
    coverage=(0.75, 1),
    notes_999=ALWAYS,
)
def random_slopes_and_999_for_missing_among_skewed_prices(bench):
    prices = bench.rng.lognormal(1, 1, (60, 4, 20, 2)).round(2)
    weights = bench.rng.normal(-0.4, 0.2, 60)
    return _prices(bench, _with_999(bench, prices), _for_players(weights) * prices, weights)


@trial(10, slow=True, **NO_CLAIM, price_differs=RARELY, typical_ratio=(0.75, 1.25))
def identical_players_and_skewed_prices(bench):
    prices = bench.rng.lognormal(1.1, 1.6, (30, 4, 5, 2)).round(2)
    return _prices(bench, prices, -0.6 * prices, -0.6)


@trial(10, slow=True, price_differs=USUALLY, typical_ratio=(0.8, 1.2), coverage=(0.75, 1))
def random_slopes_and_skewed_prices(bench):
    prices = bench.rng.lognormal(1.1, 1.6, (60, 4, 20, 2)).round(2)
    weights = bench.rng.normal(-0.1, 0.06, 60)
    return _prices(bench, prices, _for_players(weights) * prices, weights)


@trial(10, slow=True, **NO_CLAIM)
def identical_players_who_weigh_the_logarithm_of_their_own_range_of_prices(bench):
    logarithms = bench.rng.normal(0, 1, (60, 1, 1, 1)) + bench.rng.normal(1, 1.2, (60, 4, 20, 2))
    bench.commit(logs.two_offers(bench.rng, np.exp(logarithms).round(3), -logarithms))
    return claims_of(bench)


@trial(10, slow=True, price_differs=USUALLY, typical_ratio=(0.8, 1.2), coverage=(0.75, 1))
def prices_that_differ_far_more_between_decisions_than_within(bench):
    prices = bench.rng.integers(0, 5000, (60, 4, 10, 1)) + bench.rng.integers(0, 4, (60, 4, 10, 2))
    weights = bench.rng.normal(-1, 0.6, 60)
    return _prices(bench, prices, _for_players(weights) * prices, weights)


def _own_maps(bench, name):
    """Each player meets 5 of 120 maps, which differ in how often anyone takes the offer."""
    players, rng = bench.size(60, 100), bench.rng
    own = rng.integers(0, 120, (players, 1, 5))
    maps = np.take_along_axis(own, rng.integers(0, 5, (players, 5, 30)), axis=2)
    return binary(bench, rng.normal(0, 1, 120)[maps], state=name(maps))


@trial(10, slow=True, **NO_CLAIM)
def identical_players_on_120_named_maps(bench):
    return _own_maps(bench, lambda maps: np.char.add("map ", maps.astype(str)))


@trial(10, slow=True, **NO_CLAIM)
def identical_players_on_120_numbered_maps(bench):
    return _own_maps(bench, lambda maps: maps)


@trial(10, slow=True, **NO_CLAIM)
def identical_players_and_rare_categories(bench):
    weather = bench.rng.choice(4, (60, 4, 20), p=[0.96, 0.02, 0.01, 0.01])
    names = np.array(["fair", "rain", "snow", "fog"])
    return binary(bench, np.array([-1, -4, 3, -3])[weather], state=names[weather])


def _trait_beside(bench, state):
    """The state means nothing, and the true reliability is 0.88."""
    claims = binary(bench, bench.rng.normal(0, 0.5, (90, 1, 1)) + np.zeros((6, 20)), state=state)
    sql = "SELECT max(reliability) FROM reliability WHERE basis = 'adjusted'"
    return claims | {"reliability": bench.columns(sql)[0][0]}


@trial(10, slow=True, says_differ=USUALLY, reliability=(0.6, 0.93))
def a_trait_beside_guilds_of_two(bench):
    """Adjusting for so small a group takes part of its members' differences with it."""
    return _trait_beside(
        bench, np.char.add("guild ", (np.arange(90) // 2).astype(str))[:, None, None]
    )


@trial(10, slow=True, says_differ=USUALLY, reliability=(0.75, 0.93))
def a_trait_beside_a_rating_that_seldom_changes(bench):
    return _trait_beside(bench, bench.rng.normal(1500, 100, (90, 2, 1)).repeat(3, axis=1))


def _four_slopes(bench, correlation, spreads=(1, 1, 1, 1)):
    planted = logs.shoppers(bench.rng, 150, 2, 6, [-1, 1, 0.5, 0], spreads, correlation=correlation)
    truth, claims = bench.commit(planted).truth, claims_of(bench)
    fitted = "(FROM responses WHERE source = 'attribute' ORDER BY player_id, response)"
    estimate, lo, hi, verdict = (
        one.reshape(truth.shape)
        for one in bench.columns(f"SELECT estimate, lo, hi, verdict FROM {fitted}")
    )
    return claims | {
        "error": np.sqrt(np.mean((estimate - truth) ** 2)),
        "coverage": np.mean((lo <= truth) & (truth <= hi)),
        "last_differs": verdict[0, -1] != "not shown",
        "log_loss": bench.columns("SELECT log_loss FROM choice_log_loss WHERE model = 'adjusted'")[
            0
        ][0],
    }


@trial(10, slow=True, error=(0, 0.46), coverage=(0.83, 0.96))
def correlated_random_slopes(bench):
    return _four_slopes(bench, 0.8)


@trial(10, slow=True, coverage=(0.83, 0.96))
def independent_random_slopes(bench):
    return _four_slopes(bench, 0.0)


@trial(10, slow=True, last_differs=RARELY)
def one_shared_slope_beside_correlated_random_slopes(bench):
    return _four_slopes(bench, 0.8, (1, 1, 1, 0))
