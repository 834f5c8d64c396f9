"""Skill and difficulty are recovered from attempts, their intervals cover, and `compare` finds only real changes."""

import numpy as np
import pyarrow as pa
from scipy import stats

from tests import closed_loop
from tests import planted_attempts as planted
from tests.trials import trial
from tests.trials.bounds import RARELY, USUALLY

_LEVELS = "SELECT level[2:]::INT, difficulty, lo, hi, win_rate FROM level_difficulty ORDER BY 1"
_PLAYERS = "SELECT lo, hi FROM current_profiles ORDER BY player_id[2:]::INT"
_COVERS = (
    0.8,
    1,
)  # All of a study's levels share much of their error, so one study may cover every one.


def _recovery(bench, log, **columns):
    bench.lab.import_logs(log.table(), game="g", **planted.COLUMNS, **columns)
    bench.lab.read(game="g")
    level, difficulty, lo, hi, win_rate = bench.columns(_LEVELS)
    truth, skill = log.difficulty[level], log.skill[log.last_rows]
    skill_lo, skill_hi = bench.columns(_PLAYERS)
    (elo,) = bench.workspace.rows("FROM skill_log_loss WHERE model = 'elo'")
    return {
        "rho": stats.spearmanr(difficulty, truth)[0],
        "rho_of_win_rates": stats.spearmanr(-win_rate, truth)[0],
        "scale": np.polyfit(truth, difficulty, 1)[0],
        "levels_covered": np.mean((lo <= truth) & (truth <= hi)),
        "players_covered": np.mean((skill_lo <= skill) & (skill <= skill_hi)),
        "lead_over_elo": elo["excess"],
    }


@trial(
    runs=30,
    rho=(0.95, 1),
    rho_of_win_rates=(0, 0.92),
    levels_covered=_COVERS,
    players_covered=(0.85, 0.95),
)
def skill_where_the_weak_quit(bench):
    return _recovery(bench, planted.saga(bench.rng))


@trial(runs=10, full_only=True, rho=(0.95, 1), covered_or_said_to_be_left_out=USUALLY)
def skill_that_grows_where_the_weak_quit(bench):
    """Such a log hardly shows growth. Either the intervals allow for it, or `read` says that it is left out."""
    figures = _recovery(bench, planted.saga(bench.rng, growth=0.3))
    is_said = "leave out any growth" in str(bench.lab.read(game="g"))
    is_sound = is_said or figures["levels_covered"] >= 0.85
    return figures | {"said": is_said, "covered_or_said_to_be_left_out": is_sound}


@trial(
    runs=10,
    rho=(0.95, 1),
    levels_covered=_COVERS,
    players_covered=_COVERS,
    lead_over_elo=(0.005, 1),
)
def skill_in_topics_with_growth_and_drift(bench):
    log = planted.shuffled(bench.rng, growth=0.3, drift=0.05, topics=5)
    return _recovery(bench, log, topic="world")


@trial(runs=10, rho=(0.95, 1), rho_of_win_rates=(-1, 0.5), scale=(0.85, 1.15))
def skill_where_levels_were_chosen_near_a_target(bench):
    return _recovery(bench, planted.adapted(bench.rng))


@trial(full_only=True, least_lead_after_a_jump=(0, 1))
def skill_in_a_closed_loop(bench):
    rows = closed_loop.contest(bench.lab, "jumps", 60, bench.rng)
    return {
        "least_lead_after_a_jump": min(r["lead_lo"] for r in rows if r["period"] == "after a jump")
    }


def _compared(bench, table, **how):
    state = {"state": "arm"} if "arm" in table.column_names else {}
    bench.lab.import_logs(table, game="g", **planted.COLUMNS, **state)
    (row,) = bench.lab.compare(game="g", **how)
    return row


@trial(runs=20, changed=RARELY)
def skill_is_not_said_to_change_because_losers_quit(bench):
    return {"changed": _compared(bench, planted.saga(bench.rng, 500, 30).table())["changed"]}


@trial(runs=20, covered=USUALLY)
def skill_growth_in_one_order_of_levels_is_covered(bench):
    log = planted.saga(bench.rng, 300, 30, growth=0.3)
    row, practice = _compared(bench, log.table()), np.arange(len(log.won))
    practice -= np.searchsorted(log.player, log.player)
    lengths = np.bincount(log.player)
    is_late, is_on_both = practice + 1 > np.median(lengths) / 2, lengths > np.median(lengths) / 2
    early, late = (
        np.bincount(log.player, log.skill * side)[is_on_both]
        / np.bincount(log.player, side)[is_on_both]
        for side in (~is_late, is_late)
    )
    return {"covered": row["change_lo"] < (late - early).mean() < row["change_hi"]}


@trial(runs=5, withheld=(1, 1))
def skill_is_not_compared_between_arms_with_no_level_in_common(bench):
    log = planted.shuffled(bench.rng, 200, 20, 30)
    table = log._replace(level=log.level + 20 * (log.player % 2)).table()
    row = _compared(bench, table.append_column("arm", pa.array(log.player % 2)), by="arm")
    return {"withheld": "too few levels in common" in (row["withheld"] or "")}


@trial(runs=20, changed=USUALLY, covered=USUALLY)
def skill_differs_between_arms(bench):
    """One arm's players are better by 0.5, and play a tenth as long, so that shrinkage would hide much of that."""
    log = planted.shuffled(bench.rng, 1000, 40, 50)
    is_better, practice = log.player % 2 == 1, np.arange(len(log.won)) % 50
    chance = 1 / (1 + np.exp(log.difficulty[log.level] - log.skill - 0.5 * is_better))
    table = log._replace(won=bench.rng.random(len(chance)) < chance).table()
    table = table.append_column("arm", pa.array(np.where(is_better, "new", "old")))
    row = _compared(bench, table.filter(~is_better | (practice < 5)), by="arm", sides="old,new")
    covered = row["change_lo"] < 0.5 < row["change_hi"]
    return {"changed": row["changed"], "covered": covered, "change": row["change"]}
