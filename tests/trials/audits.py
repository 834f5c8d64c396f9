"""The claim that a person in a log acts differently when measured."""

import numpy as np

from tests.trials import logs, trial
from tests.trials.bounds import ALWAYS, NEVER, RARELY, USUALLY

ALTERNATING = "OCOCOCOC"
OVERT = np.array([regime == "O" for regime in ALTERNATING])
PRACTICE = 1.5 * (1 - np.exp(-np.arange(8) / 2))


def _audited(bench, regimes=ALTERNATING, sittings=False, **planting):
    """A function in `planting` is given a mark for each player: the first fifth are singled out."""
    few = np.arange(players := bench.size(100, 300)) < players // 5
    planting = {name: how(few) if callable(how) else how for name, how in planting.items()}
    planted = logs.yes_or_no(
        bench.rng, players, len(regimes), trait=0.5, regimes=regimes, **planting
    )
    days = planted.rows["day"].to_numpy() // (1 + sittings)
    bench.commit(
        planted._replace(rows=planted.rows.drop_columns("day").append_column("day", [days]))
    )
    said = " ".join(bench.lab.audit("players", game="g").findings)
    (flagged,) = bench.columns(
        "SELECT DISTINCT player_id::INT FROM regime_discrepancies WHERE flagged"
    )
    flagged = np.isin(np.arange(players), flagged)
    return {
        "flagged": flagged.mean(),
        "of_the_fifth": flagged[few].mean(),
        "of_the_rest": flagged[~few].mean(),
        "says_beyond_chance": "which is more than" in said,
        "withholds": "Flags are withheld" in said,
    }


@trial(3, flagged=NEVER, withholds=ALWAYS)
def one_session_in_each_regime(bench):
    return _audited(bench, "OC", session_sd=0.5)


@trial(3, slow=True, flagged=NEVER, withholds=ALWAYS)
def practice_with_overt_sessions_first(bench):
    return _audited(bench, "OOOOCCCC", shift=PRACTICE)


@trial(10, slow=True, flagged=(0, 0.08), withholds=NEVER, says_beyond_chance=RARELY)
def practice_and_session_effects_while_alternating(bench):
    return _audited(bench, session_sd=0.5, shift=PRACTICE)


@trial(10, slow=True, flagged=(0, 0.08), withholds=NEVER)
def the_fewest_sessions_that_are_judged(bench):
    return _audited(bench, "OCOC", session_sd=0.5, shift=PRACTICE[:4])


@trial(10, slow=True, of_the_fifth=(0, 0.15), of_the_rest=(0, 0.08))
def a_fifth_have_long_sessions(bench):
    return _audited(bench, session_sd=0.5, choices=lambda few: np.where(few, 200, 15))


@trial(10, slow=True, of_the_fifth=(0, 0.15), of_the_rest=(0, 0.08))
def a_fifth_are_erratic(bench):
    return _audited(bench, session_sd=lambda few: np.where(few, 1.2, 0.2))


@trial(10, slow=True, flagged=(0, 0.1), says_beyond_chance=RARELY)
def nerves_in_a_few_overt_sessions(bench):
    regimes = "CCOCCOCCCC"
    return _audited(
        bench, regimes, session_sd=0.1, session_scale=np.where(np.array([*regimes]) == "O", 10, 1)
    )


@trial(3, slow=True, flagged=NEVER, withholds=ALWAYS)
def fatigue_with_the_overt_half_of_each_sitting_first(bench):
    return _audited(bench, sittings=True, shift=-1.5 * ~OVERT)


@trial(5, slow=True, of_the_fifth=(0.8, 1), of_the_rest=(0, 0.08))
def a_fifth_hide_one_logit(bench):
    return _audited(bench, shift=lambda few: -1.0 * np.outer(few, OVERT))


@trial(5, of_the_fifth=(0.55, 1), of_the_rest=(0, 0.08), says_beyond_chance=USUALLY)
def a_fifth_hide_more_among_session_effects(bench):
    """They hide 1.5 logits."""
    return _audited(bench, session_sd=0.5, shift=lambda few: -1.5 * np.outer(few, OVERT))
