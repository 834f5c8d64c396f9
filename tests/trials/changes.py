"""Whether `compare` finds a planted change, and none where there is none."""

import numpy as np
import pyarrow as pa
from scipy.special import logit

from tests.trials import trial
from tests.trials.bounds import RARELY, USUALLY
from tests.trials.logs import random_cards, yes_or_no

FIVE_POINTS = logit(0.555)  # in log odds, for players who are spread about a half
NO_CHANGE = {"says_changed": RARELY, "names_someone": RARELY}


def compared(bench, planted, **how):
    bench.commit(planted)
    said = " ".join(bench.lab.compare(game="g", **how).findings)
    return {
        "says_changed": " goes from " in said,
        "names_someone": "these changed" in said,
        "says_either": " goes from " in said or "these changed" in said,
    }


def people(bench, sessions=6, **how):
    return yes_or_no(bench.rng, players=200, sessions=sessions, trait=0.5, **how)


@trial(runs=40, says_changed=USUALLY, change=(0.03, 0.07))
def a_change_of_five_points(bench):
    found = compared(bench, people(bench, session_sd=0.5, shift=FIVE_POINTS * (np.arange(6) > 2)))
    (row,) = bench.workspace.rows("FROM comparisons WHERE option = 'take'")
    return found | {"change": row["change"]}


@trial(runs=100, says_either=RARELY)
def no_change_among_session_effects(bench):
    return compared(bench, people(bench, session_sd=0.8))


@trial(runs=40, slow=True, **NO_CHANGE)
def no_change_among_session_effects_with_one_session_a_side(bench):
    return compared(bench, people(bench, sessions=2, session_sd=0.8))


@trial(runs=40, slow=True, **NO_CHANGE)
def no_change_among_streaks_in_one_session(bench):
    return compared(bench, people(bench, sessions=1, choices=100, streak=0.5))


@trial(runs=40, slow=True, **NO_CHANGE)
def no_change_where_a_fifth_have_far_larger_session_effects(bench):
    return compared(bench, people(bench, session_sd=np.where(np.arange(200) < 40, 1.2, 0.3)))


@trial(runs=40, slow=True, **NO_CHANGE)
def no_change_among_many_cards(bench):
    return compared(bench, random_cards(bench.rng, players=12))


@trial(runs=40, slow=True, **NO_CHANGE)
def no_change_between_unequal_groups(bench):
    planted = people(bench, session_sd=0.5, choices=np.where(np.arange(200) < 20, 4, 40))
    team = pa.array(np.where(planted.rows["who"].to_numpy() < "0020", "few", "many"))
    planted = planted._replace(
        rows=planted.rows.append_column("team", team), mapping=planted.mapping | {"state": "team"}
    )
    return compared(bench, planted, by="team")


@trial(runs=20, slow=True, found=(0.6, 1), names_someone=USUALLY, names_another=RARELY)
def a_tenth_change_by_two_logits(bench):
    shift = np.outer(np.arange(200) < 20, np.repeat([-1, 1], 5))
    claims = compared(bench, people(bench, sessions=10, session_sd=0.3, shift=shift))
    (changed,) = bench.columns(
        "SELECT changed FROM player_changes WHERE option = 'take' ORDER BY player_id"
    )
    return claims | {"found": changed[:20].mean(), "names_another": changed[20:].any()}
