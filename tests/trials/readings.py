"""Claims about traits: admission's verdicts, profiles' intervals, and which reader is best."""

import numpy as np

from flows.experiments.recovery import recover
from infra.actors.pool import InProcess
from readers.interface import ReaderOptions
from readers.materials import materials_for
from readers.posterior.from_measures import trained_posterior
from readers.scoring import read_into
from sim.admission import admit
from sim.contract import Session
from sim.lab import Job, Lab
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.toys import Toy
from tests.trials import trial
from tests.trials.bounds import ALWAYS, RARELY, USUALLY, Probability, nominal_coverage
from warehouse.report.extras import Extras
from warehouse.report.game_results import GameResults
from warehouse.report.sections import readers


def _lab(bench, simulator, preset="quick", seed=None):
    job = Job(
        workspace=bench.workspace.path, preset=preset, seed=bench.seed if seed is None else seed
    )
    return Lab(job, simulator, InProcess())


def _noisy(signal, sd):
    return lambda traits, rng: signal(traits) + rng.normal(0, sd)


def _admitted(bench, toy):
    admit(_lab(bench, toy), 50)
    return {
        row["trait"]: row
        for row in bench.workspace.rows("FROM admission JOIN admission_notes USING (run_id, trait)")
    }


@trial(10, non_identifiable=ALWAYS, size=(0.09, 0.11), says_small=ALWAYS)
def a_small_crosstalk_with_little_noise(bench):
    toy = Toy(a=_noisy(lambda t: t["a"] + 0.1 * t["b"], 0.005), b=_noisy(lambda t: t["b"], 0.005))
    rows = _admitted(bench, toy).values()
    return {
        "non_identifiable": np.mean([row["verdict"] == "non-identifiable" for row in rows]),
        "size": np.mean([row["crosstalk_size"] for row in rows]),
        "says_small": all("which is small" in row["note"] for row in rows),
    }


@trial(10, slow=True, noted=USUALLY, size=(1.8, 2.9))
def a_crosstalk_that_turns(bench):
    toy = Toy(
        a=_noisy(lambda t: t["a"] + 8 * (t["b"] - 0.5) ** 2, 0.1), b=_noisy(lambda t: t["b"], 0.1)
    )
    row = _admitted(bench, toy)["a"]
    return {"noted": "b moves the signature of a" in row["note"], "size": row["crosstalk_size"]}


@trial(
    40,
    slow=True,
    clean_noted=RARELY,
    says_flat=USUALLY,
    says_turns=USUALLY,
    edge_borderline=Probability(at_least=0.8),
)
def signatures_of_several_shapes(bench):
    """`edge` has a true rho of about 0.6, which is the threshold."""
    toy = Toy(
        clean=_noisy(lambda t: t["clean"], 0.15),
        flat=_noisy(lambda t: min(t["flat"], 0.6), 0.1),
        turning=_noisy(
            lambda t: 0.7 - abs(t["turning"] - 0.7) * (1 + 2 * (t["turning"] > 0.7)), 0.1
        ),
        edge=_noisy(lambda t: t["edge"], 0.46),
    )
    rows = _admitted(bench, toy)
    return {
        "clean_noted": bool(rows["clean"]["note"]),
        "says_flat": "nearly flat, at least from 0.6 to 1" in rows["flat"]["note"],
        "says_turns": "turns back" in rows["turning"]["note"],
        "edge_borderline": rows["edge"]["borderline"],
        "edge_admitted": rows["edge"]["verdict"] == "admitted",
    }


def profile_coverage(lab, players, counts, policy=None):
    """For each number of sessions, how often each trait's interval in `profiles` holds an unchanging bot's truth."""
    reader, bots, done = (
        trained_posterior(materials_for(lab)),
        list(lab.random_players("profiled", players, policy=policy)),
        0,
    )
    for count in counts:
        sessions = [
            Session(bot.level, bot.policy, bot.traits, bot.seed + n, f"{bot.policy} {i}")
            for i, bot in enumerate(bots)
            for n in range(done, count)
        ]
        with lab.run("profile", sessions=count, policy=policy) as run:
            read_into(run, lab.game, reader, "profile", lab.play("sessions", sessions))
        rows = lab.workspace.rows(
            """SELECT trait, avg((value BETWEEN lo AND hi)::INT) AS coverage FROM profiles
               JOIN (SELECT DISTINCT player_id, trait, value FROM truth JOIN sessions USING (session_id))
               USING (player_id, trait) WHERE starts_with(player_id, ?) GROUP BY trait ORDER BY trait""",
            [f"{bots[0].policy} "],
        )
        yield (done := count), {row["trait"]: row["coverage"] for row in rows}


@trial(3, slow=True, at_1=(0.8, 0.97), at_50=(0.78, 0.98))
def profiles_whose_error_repeats(bench):
    """A second trait, which shows only weakly by itself, shifts the first one's measure in every session."""
    toy = Toy(
        a=_noisy(lambda t: t["a"] + 0.15 * np.sin(40 * t["b"]), 0.15),
        b=_noisy(lambda t: t["b"], 0.6),
    )
    found = profile_coverage(_lab(bench, toy, "standard"), bench.size(150, 400), (1, 5, 20, 50))
    return {f"at_{count}": coverage["a"] for count, coverage in found}


# Two runs have 300 people. They share a fitted population, so they are counted as half as many.
_CALIBRATED = dict.fromkeys(["beta", "eta_p", "eta_n"], nominal_coverage(150))


def _people_with_session_effects(bench, session_sd):
    game, traits = (plug_in := PlugIn(planted.REVERSAL)).game, ["beta", "eta_p", "eta_n"]
    players = planted.drawn(game, bench.size(40, 150), bench.rng)
    planted.write_log(
        bench.folder / "log.csv", plug_in, players, bench.rng, days=5, session_sd=session_sd
    )
    columns = {
        "player": "who",
        "session": "day",
        "options": "0,1,2",
        "chosen": "chosen",
        "result": "outcome",
    }
    bench.lab.import_logs(bench.folder / "log.csv", game="reversal", **columns)
    bench.lab.read(game=planted.one_model(bench.folder), logs=True, preset="quick")
    lo, hi = (planted.profiles(bench.workspace, "likelihood", traits, end) for end in ("lo", "hi"))
    truth = planted.truth(players, traits)
    return dict(zip(traits, ((lo <= truth) & (truth <= hi)).mean(axis=0), strict=True))


@trial(2, full_only=True, **_CALIBRATED)
def likelihood_without_session_effects(bench):
    return _people_with_session_effects(bench, 0.0)


@trial(2, full_only=True, **_CALIBRATED)
def likelihood_with_slight_session_effects(bench):
    return _people_with_session_effects(bench, 0.25)


@trial(2, slow=True, beta=(0.75, 1), eta_p=(0.75, 1), eta_n=(0.75, 1))
def likelihood_with_session_effects(bench):
    """Each trait moves between sessions by half the prior's spread."""
    return _people_with_session_effects(bench, 0.5)


def _ranked(bench, names, noise_a, noise_b):
    toy = Toy(a=_noisy(lambda t: t["a"], noise_a), b=_noisy(lambda t: t["b"], noise_b))
    run = recover(_lab(bench, toy), names, ReaderOptions(train=210), 300)
    said = readers.readers_section(
        GameResults(bench.workspace, "toy", {"recovery": run}, Extras(), None)
    ).findings
    return {"says_best": "The best reader" in said[1]}


@trial(40, says_best=RARELY)
def equally_good_readers(bench):
    """With one measure that follows one trait, any rising function of it ranks players alike."""
    return _ranked(bench, ["rule", "linreg", "featreg"], 0.3, 0.3)


@trial(10, slow=True, says_best=USUALLY)
def one_better_reader(bench):
    """A single nearest neighbour adds its own noise to the player's."""
    return _ranked(bench, ["linreg", "nn1"], 0.15, 0.3)
