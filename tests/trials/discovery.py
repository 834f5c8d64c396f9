"""`discover` finds the components that were planted, adds no others, and gives no trait where there is none.

A study has 60 people. Where the final test is not needed, only the search runs, on the 48 that it would get.
"""

from tests import planted_choosers as planted
from tests.trials import trial
from tests.trials.bounds import RARELY, USUALLY, Probability

_PEOPLE, _SEARCHED = 60, 48


def _add_trial(name, chooser):
    def run(bench):
        model = planted.model_found_in(planted.records_of(chooser.play, _SEARCHED, bench.rng))
        return {
            "all_found": chooser.components <= set(model.names),
            "false_added": not set(model.names) <= chooser.components,
        }

    run.__name__ = f"discover_{name}"
    trial(
        runs=10,
        slow=True,
        full_only=name not in ("explorer", "loss_averse_shopper"),
        all_found=Probability(at_least=0.8),
        false_added=Probability(at_most=0.1),
    )(run)


for _name, _chooser in planted.IN_THE_LIBRARY.items():
    _add_trial(_name, _chooser)


@trial(runs=20, slow=True, any_trait=RARELY, any_component=RARELY)
def discover_random_clickers(bench):
    model = planted.model_found_in(planted.records_of(planted.random_clicker, _SEARCHED, bench.rng))
    return {"any_trait": bool(model.traits), "any_component": bool(model.components)}


@trial(runs=20, slow=True, any_trait=RARELY)
def discover_identical_players_with_session_effects(bench):
    people = bench.size(20, _SEARCHED)
    model = planted.model_found_in(planted.records_of(planted.moody_clone, people, bench.rng))
    return {"any_trait": bool(model.traits)}


@trial(runs=5, full_only=True, gap_shown=USUALLY)
def discover_a_model_outside_the_library(bench):
    rows = planted.bandit_rows(planted.records_of(planted.counter_of_three, _PEOPLE, bench.rng))
    bench.lab.import_logs(rows, game="g", **planted.BANDIT_COLUMNS)
    bench.lab.discover(output=bench.folder / "found.py", overwrite=True)
    (found,) = bench.workspace.rows("FROM discoveries")
    is_reported = "The trees are clearly better" in bench.lab.report().read_text()
    return {"gap_shown": is_reported, "gap": found["gap"], "share": found["share_of_ceiling"]}
