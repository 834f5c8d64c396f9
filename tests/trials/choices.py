"""Claims about tendencies: that players differ, how reliably, and that knowing one helps."""

import numpy as np
import pyarrow as pa

from tests.trials import logs, trial
from tests.trials.bounds import RARELY, USUALLY

NO_CLAIM = {"says_differ": RARELY, "says_reliable": RARELY, "says_it_helps": RARELY}


def claims_of(bench):
    said = " ".join(bench.lab.read(reader="tendencies", game="g").findings)
    return {
        "says_differ": "Players differ" in said,
        "says_reliable": "shown to be 0.8 or more" in said,
        "says_it_helps": "earlier sessions lowers" in said,
    }


def _yes_or_no(bench, **planting):
    truth = bench.commit(logs.yes_or_no(bench.rng, bench.size(50, 100), **planting)).truth
    return claims_of(bench) | {
        "reliability": bench.columns(
            "SELECT max(reliability) FROM reliability WHERE basis = 'adjusted'"
        )[0][0],
        "raw_coverage": bench.coverage("tendencies WHERE option = 'take'", truth),
        "adjusted_coverage": bench.coverage("adjusted_tendencies WHERE option = 'take'", truth),
    }


@trial(
    40,
    slow=True,
    **NO_CLAIM,
    reliability=(0, 0.4),
    raw_coverage=(0.78, 1),
    adjusted_coverage=(0.78, 1),
)
def identical_players_with_streaks(bench):
    return _yes_or_no(bench, streak=0.5)


@trial(40, **NO_CLAIM, reliability=(0, 0.4), raw_coverage=(0.78, 1), adjusted_coverage=(0.78, 1))
def identical_players_with_session_effects(bench):
    return _yes_or_no(bench, session_sd=0.8)


@trial(
    40,
    says_differ=USUALLY,
    says_reliable=RARELY,
    reliability=(0.65, 0.87),
    adjusted_coverage=(0.78, 0.99),
)
def a_trait_and_session_effects(bench):
    """The true reliability is 0.78."""
    return _yes_or_no(bench, trait=0.5, session_sd=0.5)


@trial(20, slow=True, says_differ=USUALLY, adjusted_coverage=(0.78, 0.99))
def a_trait_session_effects_and_streaks(bench):
    return _yes_or_no(bench, trait=0.8, session_sd=0.4, streak=0.5)


@trial(10, slow=True, says_differ=USUALLY, says_reliable=USUALLY)
def a_large_trait(bench):
    """The true reliability is 0.98."""
    return _yes_or_no(bench, trait=1.2)


@trial(10, slow=True, **NO_CLAIM)
def one_session_each_with_a_session_effect(bench):
    bench.commit(logs.yes_or_no(bench.rng, 60, sessions=1, choices=100, session_sd=0.8))
    return claims_of(bench)


@trial(10, slow=True, **NO_CLAIM)
def few_players_return_among_session_effects(bench):
    planted = logs.yes_or_no(bench.rng, bench.size(60, 200), sessions=3, session_sd=0.8)
    who, day = (planted.rows[name].to_numpy() for name in ("who", "day"))
    bench.commit(planted._replace(rows=planted.rows.filter((day == 0) | (who < "0004"))))
    return claims_of(bench)


def binary(bench, logits, **columns):
    """Players × sessions × choices. A NaN is a choice that was never made."""
    player, session, _ = np.indices(logits.shape)
    columns |= {
        "who": player,
        "day": session,
        "took": bench.rng.logistic(size=logits.shape) < logits,
    }
    rows = pa.table(
        {name: np.broadcast_to(one, logits.shape).ravel() for name, one in columns.items()}
    )
    mapping = {"player": "who", "session": "day", "offer": "take", "picked": "took"}
    mapping |= {name: name for name in ("regime", "state") if name in columns}
    bench.commit(logs.Planted(rows.filter(~np.isnan(logits).ravel()), mapping, None))
    return claims_of(bench)


@trial(20, slow=True, **NO_CLAIM)
def one_sitting_in_two_regimes(bench):
    session_effects = bench.rng.normal(0, 1, (60, 1, 1)) + np.zeros(80)
    return binary(bench, session_effects, regime=np.where(np.arange(80) < 40, "overt", "covert"))


@trial(20, slow=True, **NO_CLAIM)
def shared_practice_and_fatigue_in_unequal_records(bench):
    player, session, turn = np.indices((bench.size(45, 90), 12, 90))
    played = (turn < np.array([15, 40, 90])[player % 3]) & (session < 2 + player % 11)
    return binary(bench, np.where(played, 2 * (1 - np.exp(-session / 3)) - turn / 45, np.nan))


@trial(20, slow=True, **NO_CLAIM)
def a_shared_curve_met_in_different_ranges(bench):
    state = bench.rng.normal(0, 1, (100, 1, 1)) + bench.rng.normal(0, 0.6, (100, 5, 40))
    return binary(bench, 1.5 * state**2 - 1.5, state=state)


@trial(20, slow=True, says_differ=USUALLY, says_repeat=RARELY)
def large_random_intercepts_that_could_pass_for_habits(bench):
    mean, spread = ((-3, 1.5), (0, 3))[bench.seed % 2]
    claims = binary(bench, bench.rng.normal(mean, spread, (100, 1, 1)) + np.zeros((5, 40)))
    sql = "FROM personal_variation WHERE source = 'previous choice' AND verdict <> 'not shown'"
    return claims | {"says_repeat": bool(bench.workspace.rows(sql))}


@trial(20, slow=True, **NO_CLAIM)
def buyers_and_sellers_who_weigh_price_alike(bench):
    planted = logs.shoppers(bench.rng, 80, 4, 30, spreads=[0.0], options=2)
    sells = (bench.rng.random((80, 120)) < bench.rng.uniform(0.1, 0.9, (80, 1))).repeat(2)
    rows = planted.rows.drop_columns("price").append_column(
        "kind", [np.where(sells, "sell", "buy")]
    )
    rows = rows.append_column("price", [np.where(sells, -1, 1) * planted.rows["price"].to_numpy()])
    bench.commit(planted._replace(rows=rows, mapping=planted.mapping | {"kind": "kind"}))
    return claims_of(bench)


@trial(1, slow=True, says_differ=USUALLY, raw_reliability=(0.99, 1))
def players_who_never_waver(bench):
    bench.commit(logs.yes_or_no(bench.rng, 30, choices=20, trait=1e6))
    return claims_of(bench) | {
        "raw_reliability": bench.columns(
            "SELECT min(reliability) FROM reliability WHERE basis = 'raw'"
        )[0][0]
    }


@trial(60, slow=True, **NO_CLAIM, raw_coverage=(0.8, 0.97))
def random_picks_among_25_cards(bench):
    bench.commit(logs.random_cards(bench.rng))
    claims = claims_of(bench)
    return claims | {
        "raw_coverage": bench.coverage("tendencies", 1 / 3),
        "adjusted_coverage": bench.coverage("adjusted_tendencies", 1 / 3),
    }


def _shoppers(bench, **planting):
    truth = bench.commit(logs.shoppers(bench.rng, bench.size(40, 100), **planting)).truth[:, 0]
    prices, claims = "responses WHERE response = 'price'", claims_of(bench)
    return claims | {"coverage": bench.coverage(prices, truth)}, truth, prices


@trial(
    20,
    slow=True,
    says_differ=USUALLY,
    says_it_helps=USUALLY,
    r=(0.85, 1),
    coverage=(0.75, 0.99),
    error=(0, 0.3),
)
def a_random_slope_on_price(bench):
    figures, truth, prices = _shoppers(bench, session_sd=0.3)
    (estimate,) = bench.columns(f"SELECT estimate FROM {prices} ORDER BY player_id")
    (gain,) = bench.columns("SELECT excess FROM choice_log_loss WHERE model = 'context'")
    return figures | {
        "r": np.corrcoef(estimate, truth)[0, 1],
        "error": np.abs(estimate - truth).mean(),
        "gain": gain[0],
    }


@trial(20, slow=True, **NO_CLAIM)
def a_slope_that_varies_only_between_sessions(bench):
    return _shoppers(bench, spreads=[0.0], session_sd=0.8)[0]


@trial(20, slow=True, says_slopes_differ=RARELY, says_differ=USUALLY)
def random_intercepts_that_could_pass_for_slopes(bench):
    """Keen players meet dearer offers, and everyone minds the price alike."""
    rng, shape = bench.rng, (bench.size(50, 100), 5, 20)
    keen = rng.normal(0, 0.7, (shape[0], 1, 1))
    price = keen + rng.normal(0, 0.5, keen.shape) + rng.normal(0, 1, shape)
    planted = logs.yes_or_no(rng, *shape)
    took = rng.logistic(size=shape) < keen - price
    rows = planted.rows.drop_columns("took").append_column("took", [took.ravel()])
    bench.commit(
        planted._replace(
            rows=rows.append_column("price", [price.ravel()]),
            mapping=planted.mapping | {"state": "price"},
        )
    )
    claims = claims_of(bench)
    return claims | {
        "says_slopes_differ": bool(
            bench.workspace.rows("FROM responses WHERE verdict <> 'not shown'")
        )
    }


@trial(
    40,
    slow=True,
    session_effects=RARELY,
    one_session_each=RARELY,
    streaks_in_one_session=RARELY,
    cards=RARELY,
)
def nobody_stands_out(bench):
    nulls = {
        "session_effects": logs.yes_or_no(bench.rng, session_sd=0.8),
        "one_session_each": logs.yes_or_no(bench.rng, sessions=1, session_sd=0.8),
        "streaks_in_one_session": logs.yes_or_no(bench.rng, sessions=1, streak=0.5),
        "cards": logs.random_cards(bench.rng),
    }
    for game, planted in nulls.items():
        bench.lab.import_logs(planted.rows, game=game, **planted.mapping)
    return dict(
        zip(
            *bench.columns("SELECT game, bool_or(holds_up) FROM standouts GROUP BY game"),
            strict=True,
        )
    )
