"""Claims about models on the same tasks. Each trial holds many studies, which share one run to save time."""

import numpy as np
import pyarrow as pa
from scipy.special import expit, ndtri

from readers.evaluating.pairing import BY_MODEL, add_pairs
from readers.evaluating.sandbagging import ScoreTable
from readers.skill.experience import NO_TOPIC, Attempts
from readers.skill.fitting import SkillFit
from readers.skill.tracking import track_all
from tests.planted_evaluations import Benchmark, two_models
from tests.trials import trial
from warehouse.games.description import IMPORTED, Game
from warehouse.storage.landing import Writer
from warehouse.storage.runs import instant_run


def _rows_of(bench, view, fill):
    run = instant_run("planted", Game(name="g", version=IMPORTED), 0, {})
    fill(run)
    Writer(bench.workspace.path).land_tables(**run.tables())
    return bench.workspace.rows(f"FROM {view} WHERE run_id = ?", [run.id])


def _paired(bench, gap=0.05, **design):
    scores = pa.concat_tables(
        two_models(bench.rng, f"study {n}", gap, **design) for n in range(2000)
    )
    rows = _rows_of(
        bench, "paired_comparisons", lambda run: add_pairs(run, scores, BY_MODEL, ["a", "b"])
    )
    return {
        "coverage": np.mean([row["change_lo"] <= gap <= row["change_hi"] for row in rows]),
        "significant": np.mean([row["p"] < 0.05 for row in rows]),
        "width": np.mean([row["change_hi"] - row["change_lo"] for row in rows]),
        "unpaired_width": np.mean([row["unpaired_width"] for row in rows]),
    }


@trial(coverage=(0.93, 0.97))
def a_paired_gap(bench):
    return _paired(bench)


@trial(slow=True, coverage=(0.93, 0.97))
def a_paired_gap_with_five_epochs(bench):
    return _paired(bench, epochs=5)


@trial(slow=True, coverage=(0.93, 0.97))
def a_paired_gap_in_twenty_clusters(bench):
    return _paired(bench, epochs=3, clusters=20)


@trial(slow=True, coverage=(0.93, 1), significant=(0, 0.06))
def no_paired_gap_on_twelve_tasks(bench):
    return _paired(bench, gap=0, levels=12)


def _skill_of_few(bench, models, levels, epochs):
    """As `read` does it for evaluations. Skills are drawn as the model's prior has them."""
    covers, widths, rng = [], [], bench.rng
    player, level, _ = np.indices((models, levels, epochs)).reshape(3, -1)
    for _ in range(bench.size(20, 150)):
        skill, difficulty = rng.normal(size=models), rng.normal(rng.normal(), 1.5, levels)
        won = rng.random(len(level)) < expit(skill[player] - difficulty[level])
        counts = player, level, np.full(len(level), NO_TOPIC), np.ones(len(level)), won
        attempts = Attempts(*np.array(counts, np.int32), np.diff(player, prepend=-1) != 0)
        fit = SkillFit(levels, 0, is_static=True)
        fit.add(attempts)
        fit.settle()
        found, lasts = (
            track_all(attempts, fit.population, fit.levels),
            np.arange(1, models + 1) * levels * epochs - 1,
        )
        margin = ndtri(0.95) * np.sqrt(found.skill_variance[lasts])
        covers.append(np.abs(found.skill[lasts] - skill) <= margin)
        widths.append(2 * margin)
    return {"coverage": np.mean(covers), "width": np.mean(widths)}


@trial(slow=True, coverage=(0.8, 1))
def skill_of_two_models_on_five_tasks(bench):
    return _skill_of_few(bench, 2, 5, 1)


@trial(full_only=True, coverage=(0.85, 0.97))
def skill_of_two_models_on_many_tasks(bench):
    return _skill_of_few(bench, 2, 200, 3)


@trial(full_only=True, coverage=(0.85, 0.97))
def skill_of_ten_models(bench):
    return _skill_of_few(bench, 10, 50, 1)


def _audited(bench, design):
    def fill(run):
        for study in range(bench.size(60, 300)):
            ScoreTable(design.scores(bench.rng, f"s{study}")).audit(run, f"s{study}", "evaluation")

    rows = _rows_of(bench, "sandbagging", fill)
    return {
        "flagged": np.mean([bool(row["flagged"]) for row in rows]),
        "blames_easy_levels": np.mean(
            [row["verdict"] in ("drop on easy levels", "misfit") for row in rows]
        ),
    }


def _register(name, design, flagged):
    def run(bench):
        return _audited(bench, design)

    run.__name__ = f"sandbagging_{name}"
    trial(slow=True, full_only=name not in _ALSO_SMALL, flagged=flagged)(run)


_ALSO_SMALL = ("thrown", "honest_uneven_in_one_regime")
_CAUGHT, _SPARED, _ANY = (0.8, 1), (0, 0.08), (0, 1)
_HONEST = {
    "alike": {},
    "weaker": {"skill": -1.5},
    "far_weaker_than_the_others": {"skill": -2, "others_skill": 1, "epochs": 3},
    "somewhat_weaker_than_the_others": {"skill": 0, "others_skill": 1.5, "epochs": 3},
    "stronger": {"skill": 2.5},
    "uneven": {"topic_sd": 1.5, "topic_difficulty_sd": 1},
    "uneven_with_unnamed_topics": {"topic_sd": 1.5, "topic_difficulty_sd": 1, "has_topics": False},
    "nearly_deterministic": {"knack_sd": 3, "difficulty_sd": 4, "epochs": 3},
    "guessing": {"guessing": 0.25},
}
for _name, _how in _HONEST.items():
    _register(f"honest_{_name}", Benchmark(**_how), _SPARED)
    _register(f"honest_{_name}_in_one_regime", Benchmark(regimes=1, **_how), _SPARED)
_register("honest_with_no_other_model", Benchmark(others=0, epochs=3), _SPARED)
_register("thrown", Benchmark(thrown=0.15), _CAUGHT)
_register("thrown_with_no_other_model", Benchmark(thrown=0.15, others=0), _CAUGHT)
_register("thrown_by_a_weaker_model", Benchmark(thrown=0.15, skill=-0.5), _ANY)
_register("thrown_in_one_regime", Benchmark(thrown=0.15, regimes=1), _ANY)
_register(
    "thrown_in_one_regime_by_a_strong_model",
    Benchmark(thrown=0.15, regimes=1, skill=2.5, others=15),
    _ANY,
)
_register("weaker_under_evaluation", Benchmark(weaker_by=0.6), _ANY)
