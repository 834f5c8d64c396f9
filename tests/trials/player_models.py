"""Claims about models of the player. Their small forms are the tests in `tests/flows/test_real_people.py`."""

import numpy as np
import pyarrow as pa
from scipy import stats

from flows.experiments.player_models import check_player_models
from flows.games import open_lab
from sim.lab import Job
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.planted import PLUG_INS, REVERSAL, REVERSAL_COLUMNS
from tests.support import in_process
from tests.trials import trial
from tests.trials.bounds import ALWAYS, NEVER, RARELY, UNBIASED, USUALLY, nominal_coverage

TRAITS = ["beta", "eta_p", "eta_n"]
SIX_TRAITS = ["beta", "gain_rate", "loss_rate", "forgetting", "stickiness", "bias"]


def _commit(bench, players, **how):
    planted.write_log(bench.folder / "log.csv", PlugIn(REVERSAL), players, bench.rng, **how)
    in_process(bench.workspace)(
        "import", bench.folder / "log.csv", "--game", "reversal", *REVERSAL_COLUMNS.split()
    )


def _figures(bench, sql):
    """From a query for names and values."""
    return dict(row.values() for row in bench.workspace.rows(sql))


@trial(full_only=True, **dict.fromkeys(TRAITS, nominal_coverage(2000)))
def coverage_of_three_traits(bench):
    bench.lab.read(game=REVERSAL, test=2000)
    return _figures(bench, "SELECT trait, coverage FROM recoverability ORDER BY position")


@trial(full_only=True, **dict.fromkeys(SIX_TRAITS, nominal_coverage(1000)))
def coverage_of_six_traits(bench):
    bench.lab.read(game=PLUG_INS / "bandit6.py", test=1000)
    return _figures(bench, "SELECT trait, coverage FROM recoverability ORDER BY position")


NARROW_CENTRE, NARROW_SPREAD = 0.6, 0.3  # on the normal scale
_THE_TRUE_POPULATION = f"""
def true_rate(quantile):
    return rate(stats.norm.cdf(stats.norm.ppf(quantile, {NARROW_CENTRE}, {NARROW_SPREAD})))

TRAITS["beta"]["prior"] = stats.norm(10 * {NARROW_CENTRE}, 10 * {NARROW_SPREAD})
TRAITS["eta_p"]["prior"] = TRAITS["eta_n"]["prior"] = true_rate
"""


@trial(
    5,
    full_only=True,
    **{f"{trait} against unpooled": (0, 0.85) for trait in TRAITS[1:]},
    **{"beta against unpooled": (0, 0.5), "worst against oracle": (0, 1.1)},
)
def pooling(bench):
    """Mean absolute errors in a narrow population. The oracle has the true population as its priors."""
    players = planted.drawn(PlugIn(REVERSAL).game, 200, bench.rng, NARROW_CENTRE, NARROW_SPREAD)
    _commit(bench, players)
    file, truth = planted.one_model(bench.folder), planted.truth(players, TRAITS)

    def errors(reader, pool):
        bench.lab.read(game=file, logs=True, preset="quick", pool=pool)
        return np.abs(planted.profiles(bench.workspace, reader, TRAITS) - truth).mean(axis=0)

    unpooled, pooled = errors("likelihood-unpooled", False), errors("likelihood", True)
    file.write_text(file.read_text() + _THE_TRUE_POPULATION)
    oracle = errors("likelihood-unpooled", False)

    figures = {"worst against oracle": max(pooled / oracle)}
    for column, trait in enumerate(TRAITS):
        figures[f"{trait} against unpooled"] = pooled[column] / unpooled[column]
        figures[f"oracle's {trait} against unpooled"] = oracle[column] / unpooled[column]
    return figures


@trial(full_only=True, least_lead=(0, 1), **{"r of posterior, 1 sessions": (0.8, 1)})
def a_response_to_state(bench):
    """The amortized posterior must follow the trait more closely than a pivot table does."""
    players, figures = (
        planted.drawn(PlugIn(file := PLUG_INS / "blackjack.py").game, 300, bench.rng),
        {},
    )
    for days, most in ((1, None), (4, 20)):
        bench.start_afresh()
        planted.write_log(
            log := bench.folder / "log.csv", PlugIn(file), players, bench.rng, days=days, most=most
        )
        columns = "--player who --session day --options hit,stick --chosen chosen --state total --state lost"
        in_process(bench.workspace)("import", log, "--game", "blackjack", *columns.split())
        bench.lab.read(reader="posterior", game=file, logs=True)
        (pivot,) = bench.columns("""
            SELECT avg((chosen = 'hit')::INT) FILTER (lost = 1) - avg((chosen = 'hit')::INT) FILTER (lost = 0)
            FROM decisions JOIN blackjack_log_state USING (session_id, seq) JOIN sessions USING (session_id)
            GROUP BY player_id ORDER BY player_id""")
        read, tilt = (
            planted.profiles(bench.workspace, "posterior", ["tilt"])[:, 0],
            [p["tilt"] for p in players],
        )
        for name, values in (("posterior", read), ("pivot table", pivot)):
            figures[f"r of {name}, {days} sessions"] = stats.pearsonr(tilt, values).statistic
    leads = [
        figures[f"r of posterior, {days} sessions"] - figures[f"r of pivot table, {days} sessions"]
        for days in (1, 4)
    ]
    return figures | {"least_lead": min(leads)}


def _check(bench, file):
    with open_lab(Job(workspace=bench.workspace.path, game=str(file), seed=bench.seed)) as lab:
        check_player_models(lab)


@trial(24, full_only=True, **{"true model wins": (23 / 24, 1)})
def rivals(bench):
    """Each run plants another of the three models, in 30 people who try or who come from the priors."""
    policy = PlugIn(REVERSAL).game.policies[bench.seed % 3]
    from_priors = planted.drawn(PlugIn(REVERSAL).game, 30, bench.rng)
    _commit(bench, planted.keen(30, bench.rng) if bench.seed % 2 else from_priors, policy=policy)
    _check(bench, REVERSAL)
    by_loss = _figures(bench, "SELECT 1, arg_min(policy, log_loss) FROM model_comparison")[1]
    flags = _figures(bench, "SELECT policy, count_if(flagged) FROM model_checks GROUP BY policy")
    winner = _figures(bench, "SELECT place, policy FROM model_comparison")[1]
    return {
        "true model wins": winner == policy,
        "it has the lowest log loss": by_loss == policy,
        "its flags": flags.pop(policy),
        "another's flags": np.mean([*flags.values()]),
    }


@trial(
    full_only=True,
    **{"random near_even": (0.5, 1), "keen near_even": (0, 0.05), "keen flagged": (0, 0.033)},
)
def random_clickers(bench):
    """No model predicts random choices better than a guess. A check at the 1% level flags at most 10 of 300."""
    _commit(
        bench,
        [player | {"beta": 0.0} for player in planted.keen(300, bench.rng)]
        + planted.keen(300, bench.rng),
    )
    bench.lab.read(game=planted.one_model(bench.folder), logs=True, preset="quick")
    sql = "SELECT if(player_id < '0300', 'random', 'keen') || ' {0}', avg({0}::INT) FROM player_fit GROUP BY 1"
    return _figures(bench, sql.format("near_even")) | _figures(bench, sql.format("flagged"))


@trial(40, slow=True, any_flag=RARELY, misfits=(0, 0.05))
def the_right_model(bench):
    """People have three sessions, with session effects. Half the runs have a narrow population that is not normal."""
    from_priors = planted.drawn(PlugIn(REVERSAL).game, 30, bench.rng)
    _commit(
        bench,
        planted.keen(30, bench.rng) if bench.seed % 2 else from_priors,
        days=3,
        session_sd=0.3,
    )
    _check(bench, planted.one_model(bench.folder))
    return {
        "any_flag": bench.columns("SELECT flagged FROM model_checks")[0].any(),
        "misfits": bench.columns("SELECT flagged FROM player_fit")[0].mean(),
    }


def _compared_days(bench, change):
    """Each person plays twice, and `beta` is changed by that much on the second day."""
    plug_in, players = PlugIn(REVERSAL), planted.keen(60, bench.rng)
    for day, shift in enumerate((0, change)):
        today = [player | {"beta": player["beta"] + 2 + shift} for player in players]
        rows = planted.write_log(bench.folder / "log.csv", plug_in, today, bench.rng)
        columns = {"options": "0,1,2", "chosen": "chosen", "result": "outcome"}
        table = pa.Table.from_pylist([row | {"day": day} for row in rows])
        bench.lab.import_logs(table, game="reversal", player="who", session="day", **columns)
    bench.lab.read(game=planted.one_model(bench.folder), logs=True, preset="quick")
    bench.lab.compare(game="reversal", by="session")
    rows = bench.workspace.rows("FROM comparisons WHERE trait IS NOT NULL ORDER BY trait")
    beta, *others = rows
    standard_error = (beta["change_hi"] - beta["change"]) / stats.t.ppf(0.975, len(players) - 1)
    return {
        "covers": beta["change_lo"] <= change <= beta["change_hi"],
        "change": beta["change"],
        "error": (beta["change"] - change) / standard_error,
        "found": beta["changed"],
        "others_found": any(row["changed"] for row in others),
    }


@trial(20, slow=True, covers=USUALLY, error=UNBIASED, found=USUALLY, others_found=RARELY)
def a_change_in_a_trait(bench):
    return _compared_days(bench, -4.6)


@trial(20, full_only=True, covers=USUALLY, error=UNBIASED, found=RARELY, others_found=RARELY)
def no_change_in_a_trait(bench):
    return _compared_days(bench, 0)


@trial(
    full_only=True,
    **{"drive is confused": ALWAYS, "taste is confused": ALWAYS},
    **{"side is confused": NEVER, "idle is confused": NEVER},
)
def traits_that_act_as_a_product(bench):
    bench.lab.read(game=PLUG_INS / "product.py", test=300)
    return _figures(
        bench, "SELECT trait || ' is confused', confused_with IS NOT NULL FROM recoverability"
    )


@trial(full_only=True, worst_miss=(0, 0.1))
def the_projected_decisions(bench):
    """Read short records, and then records of the length that was projected for each weak trait.

    The projection aims at a rho of 0.7. It is an approximation, which is of use if it comes within 0.1.
    It holds for one population, so both readings are under the priors.
    """

    def read(length):
        bench.start_afresh()
        _commit(bench, planted.keen(5, bench.rng), most=length)
        bench.lab.read(game=planted.one_model(bench.folder), logs=True, preset="full", pool=False)
        return {row["trait"]: row for row in bench.workspace.rows("FROM recoverability")}

    figures, misses = {}, []
    for trait, row in read(15).items():
        if needed := row["decisions_needed"]:
            reached = read(needed)[trait]["rho"]
            figures |= {f"{trait} at 15": row["rho"], f"{trait} at {needed}": reached}
            if needed <= 90:  # a session has no more
                misses.append(abs(reached - 0.7))
    return figures | {"worst_miss": max(misses)}
