"""Claims about conditions, context and experiments. `benchmarks.relations` tries `relate` on many studies."""

import numpy as np
from scipy.special import ndtr

from readers.population.fitting import fit_to_records
from readers.population.stored import moments_in_units
from readers.sampling.likelihood import PlayerRecord, traits_at
from readers.sampling.player_likelihood import PlayerLikelihood
from sim.contract import PlainLevel, Session
from sim.plugin.simulator import PlugIn
from tests.planted import PLUG_INS
from tests.planted_variables import growing_older, staggered_experiment
from tests.trials import trial
from tests.trials.bounds import ALWAYS, RARELY, USUALLY, Probability

COVERS = Probability(at_least=0.95)


def _before_and_after_a_patch(bench, state=(), **how):
    rows = growing_older(bench.rng, 150, **how)
    columns = {"player": "who", "session": "day", "time": "at", "offer": "take", "picked": "took"}
    bench.lab.import_logs(rows, game="g", state=state, **columns)
    result = bench.lab.compare(game="g", by="time", at="2026-01-21")
    (row,) = (row for row in result if row["option"] == "take")
    said = " ".join(result.findings)
    return {
        "raw_changed": row["raw_changed"],
        "says_changed": " goes from " in said,
        "blames_context": "may come from context" in said,
    }


_ONLY_TENURE = {"says_changed": RARELY, "raw_changed": USUALLY, "blames_context": USUALLY}


@trial(runs=60, **_ONLY_TENURE)
def tenure_alone_falls_as_newcomers_arrive(bench):
    return _before_and_after_a_patch(bench)


@trial(runs=60, slow=True, **_ONLY_TENURE)
def tenure_alone_rises_in_the_same_players(bench):
    return _before_and_after_a_patch(bench, newcomers=False)


@trial(runs=60, slow=True, **_ONLY_TENURE)
def tenure_alone_shifts_as_a_logged_column(bench):
    return _before_and_after_a_patch(bench, state="tenure")


@trial(runs=20, says_changed=USUALLY)
def tenure_hides_a_real_change(bench):
    return _before_and_after_a_patch(bench, change=0.6)


def _retention(bench, gain):
    log, people = staggered_experiment(bench.rng, 4000, gain)
    bench.lab.import_logs(log, game="g", player="who", time="at", level="level", won="won")
    bench.lab.import_logs(people, game="g", player="who", people=True)
    result = bench.lab.compare(game="g", by="arm", outcome="retained_7d")
    (row,) = result
    truth = (0.85 + gain) ** 7 - 0.85**7
    return {
        "says_changed": "retained_7d is higher" in str(result)
        or "retained_7d is lower" in str(result),
        "covers": row["change_lo"] <= truth <= row["change_hi"],
        "leaves_out_latecomers": row["players"] < 0.7 * 4000,
    }


@trial(runs=100, says_changed=RARELY, covers=COVERS, leaves_out_latecomers=ALWAYS)
def retention_with_staggered_joining_and_no_effect(bench):
    return _retention(bench, 0)


@trial(runs=20, says_changed=USUALLY, covers=COVERS)
def retention_with_a_planted_gain(bench):
    return _retention(bench, 0.04)


@trial(runs=100, full_only=True, covers=COVERS)
def a_condition_effect(bench):
    """60 people learn faster from a loss. In half the studies that effect is the same for everyone."""
    plug_in, rng = PlugIn(PLUG_INS / "valence.py"), bench.rng
    model = PlayerLikelihood.under(plug_in.player_models["default"], plug_in.game)
    shift, shift_sd = 0.5, 0.4 * (bench.seed % 2)
    beta, gain = 0.2 + 0.4 * rng.standard_normal(60), -0.4 + 0.5 * rng.standard_normal(60)
    scores = np.column_stack([beta, gain, gain + shift + shift_sd * rng.standard_normal(60)])
    sessions = [
        Session(PlainLevel(), "default", traits_at(model, own), int(rng.integers(2**40)))
        for own in scores
    ]
    records = [PlayerRecord([one], [""], n) for n, one in enumerate(plug_in.decisions_of(sessions))]
    population = fit_to_records(model, records, bench.seed).population
    before, after = (moments_in_units(population, n, model.priors["eta[gain]"])[0] for n in (1, 2))
    # The mean of Φ(z), where z is normal, is Φ(mean / sqrt(1 + variance)).
    truth = ndtr((shift - 0.4) / np.sqrt(1.25 + shift_sd**2)) - ndtr(-0.4 / np.sqrt(1.25))
    lo, hi = np.quantile(after - before, [0.025, 0.975])
    return {"covers": lo <= truth <= hi, "error": np.mean(after - before) - truth, "found": lo > 0}
