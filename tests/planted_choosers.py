"""Simulated people for `discover`, written from the textbook equations and not from its components."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit, log_softmax, softmax

from infra.actors.pool import InProcess
from readers.discovery.candidates import ModelSpace
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.library.catalogue import library_for
from readers.discovery.library.columns import LogContents
from readers.discovery.search import ModelSearch
from readers.sampling.likelihood import PlayerRecord
from warehouse.query.decisions import Decision

ARMS = ["A", "B", "C"]


def _choose(weights, rng, lapse=0.0):
    probabilities = (1 - lapse) * softmax(weights) + lapse / len(weights)
    return int((probabilities / rng.exponential(size=len(weights))).argmax())


def _decision(offered, slot, state=None, **result):
    return Decision(None, "choice", list(offered), offered[slot], state or {}, result)


def _reversals(trials, rng):
    """For each trial, what each of three arms would pay. The best arm changes every 20 trials."""
    best = rng.integers(3, size=trials // 20 + 1).repeat(20)[:trials]
    return (rng.random((trials, 3)) < np.where(best[:, None] == np.arange(3), 0.8, 0.2)) * 1.0


def _learner(rng):
    return {"beta": rng.lognormal(np.log(4), 0.4), "alpha": expit(rng.normal(-0.5, 0.7))}


def sticky_learner(rng, trials=100):
    """The delta rule, with a bonus for the last choice."""
    traits, stickiness = _learner(rng), rng.normal(0.8, 0.6)
    values, last, session = np.full(3, 0.5), np.zeros(3), []
    for pays in _reversals(trials, rng):
        arm = _choose(traits["beta"] * values + stickiness * last, rng)
        values[arm] += traits["alpha"] * (pays[arm] - values[arm])
        last = np.arange(3) == arm
        session.append(_decision(ARMS, arm, reward=pays[arm]))
    return [session]


def forgetful_learner(rng, trials=100):
    """The delta rule, with unchosen values fading to where they began."""
    traits, decay = _learner(rng), expit(rng.normal(-0.8, 0.6))
    values, session = np.full(3, 0.5), []
    for pays in _reversals(trials, rng):
        arm = _choose(1.5 * traits["beta"] * values, rng)
        is_chosen = np.arange(3) == arm
        values += np.where(is_chosen, traits["alpha"] * (pays - values), decay * (0.5 - values))
        session.append(_decision(ARMS, arm, reward=pays[arm]))
    return [session]


def explorer(rng, sessions=15, trials=10):
    """A Kalman filter with an uncertainty bonus, on two Gaussian arms that pay hundreds of points."""
    beta, bonus = rng.lognormal(np.log(0.02), 0.4), rng.normal(1.0, 0.6)
    record = []
    for _ in range(sessions):
        means, session = rng.normal(500, 100, 2), []
        values, variances = np.full(2, 500.0), np.full(2, 100.0**2)
        for _ in range(trials):
            arm = _choose(beta * values + bonus * 0.02 * np.sqrt(variances), rng)
            points = rng.normal(means[arm], 60)
            gain = variances[arm] / (variances[arm] + 60**2)
            values[arm] += gain * (points - values[arm])
            variances[arm] *= 1 - gain
            session.append(_decision(ARMS[:2], arm, points=points))
        record.append(session)
    return record


def cued_learner(rng, trials=120):
    """The delta rule, with a table of values for each of three stimuli."""
    traits, best = _learner(rng), rng.permutation(3)
    values, session = np.full((3, 3), 0.5), []
    for cue in rng.integers(3, size=trials):
        arm = _choose(traits["beta"] * values[cue], rng)
        reward = float(rng.random() < (0.8 if arm == best[cue] else 0.2))
        values[cue, arm] += traits["alpha"] * (reward - values[cue, arm])
        session.append(_decision(ARMS, arm, {"stimulus": f"s{cue}"}, reward=reward))
    return [session]


def loss_averse_shopper(rng, trials=60):
    """Weighs money and effort, and losses more than gains, among offers of two to four of six options."""
    of_money, of_effort = rng.normal(0.15, 0.04), rng.normal(-0.4, 0.2)
    aversion, session = rng.lognormal(np.log(2), 0.3), []
    for _ in range(trials):
        offered = list(map(str, rng.permutation(list("uvwxyz"))[: rng.integers(2, 5)]))
        money, effort = rng.normal(0, 10, len(offered)), rng.uniform(0, 8, len(offered))
        weights = of_money * np.where(money < 0, aversion * money, money) + of_effort * effort
        state = {"money": money.tolist(), "effort": effort.tolist()}
        session.append(_decision(offered, _choose(weights, rng), state))
    return [session]


def creature_of_habit(rng, trials=100):
    """A choice trace, and a turn to B when health is high. The rewards are ignored."""
    strength, rate = rng.normal(1.5, 0.6), expit(rng.normal(-1.2, 0.4))
    response, trace, session = rng.normal(0.8, 0.5), np.zeros(2), []
    for pays in _reversals(trials, rng):
        health = rng.normal(50, 20)
        arm = _choose(strength * trace + [0, response * (health - 50) / 20], rng)
        trace += rate * ((np.arange(2) == arm) - trace)
        session.append(_decision(ARMS[:2], arm, {"health": health}, reward=pays[arm]))
    return [session]


def counter_of_three(rng, trials=100):
    """Not in the library: a learner who stays for three trials and then moves on."""
    traits, urge = _learner(rng), rng.normal(2.0, 0.4)
    values, arm, streak, session = np.full(3, 0.5), 0, 0, []
    for pays in _reversals(trials, rng):
        stay = (np.arange(3) == arm) * urge * (1 if streak % 3 else -1)
        previous, arm = arm, _choose(traits["beta"] * values + stay, rng)
        streak = streak + 1 if arm == previous else 1
        values[arm] += traits["alpha"] * (pays[arm] - values[arm])
        session.append(_decision(ARMS, arm, reward=pays[arm]))
    return [session]


def random_clicker(rng, trials=100):
    arms, health = rng.integers(3, size=trials), rng.normal(50, 20, trials)
    steps = zip(arms, health, _reversals(trials, rng), strict=True)
    return [[_decision(ARMS, arm, {"health": h}, reward=pays[arm]) for arm, h, pays in steps]]


def moody_clone(rng, sessions=4, trials=30):
    """Everyone is the same sticky learner, but each session draws its parameters afresh."""
    return [sticky_learner(rng, trials)[0] for _ in range(sessions)]


class PlantedChooser(NamedTuple):
    play: Callable
    components: set[str]


IN_THE_LIBRARY = {
    "sticky_learner": PlantedChooser(sticky_learner, {"delta rule (reward)", "perseveration"}),
    "forgetful_learner": PlantedChooser(forgetful_learner, {"delta rule (reward)", "forgetting"}),
    "explorer": PlantedChooser(explorer, {"Kalman filter (points)", "uncertainty bonus"}),
    "cued_learner": PlantedChooser(
        cued_learner, {"delta rule (reward)", "memory for each stimulus"}
    ),
    "loss_averse_shopper": PlantedChooser(
        loss_averse_shopper, {"weight on money", "weight on effort", "loss aversion in money"}
    ),
    "creature_of_habit": PlantedChooser(
        creature_of_habit, {"choice trace", "effect of health on B"}
    ),
}


def records_of(play, people, rng, **sizes):
    played = [play(rng, **sizes) for _ in range(people)]
    return [PlayerRecord(own, ["a session"] * len(own), seed) for seed, own in enumerate(played)]


def search_of(records):
    """The search alone, in this process. It has not taken a step yet."""
    library = library_for(LogContents(records))
    return ModelSearch(ModelSpace(library), ChoicePanel.of(records, library), InProcess())


def model_found_in(records):
    search = search_of(records)
    search.grow(seconds=math.inf)
    search.reduce()
    return search.current.model


def bandit_rows(records):
    """The rows of a log whose decisions have no state, for `import_logs` with `BANDIT_COLUMNS`."""
    rows = [
        {
            "player": f"p{person:04}",
            "session": number,
            "offered": "|".join(decision.offered),
            "chosen": decision.chosen,
            **decision.result,
        }
        for person, record in enumerate(records)
        for number, session in enumerate(record.sessions)
        for decision in session
    ]
    return pa.Table.from_pylist(rows)


BANDIT_COLUMNS = {name: name for name in ("player", "session", "offered", "chosen")} | {
    "result": "reward"
}


def log_probabilities_in_file(source, traits, sessions):
    """Of each choice, as decisions × candidates. It runs a plug-in as its contract says, without playtell."""
    module = {}
    exec(source, module)
    rows = []
    for session in sessions:
        player = module["Player"](traits)
        for decision in session:
            weights = np.array(player.weigh(decision.kind, decision.offered, decision.state))
            rows.append(log_softmax(weights, axis=0)[decision.offered.index(decision.chosen)])
            if hasattr(player, "learn"):
                player.learn(decision.kind, decision.chosen, decision.result)
    return np.array(rows)


def traits_at_quantiles(source, quantiles):
    """`quantiles` is candidates × at least as many columns as the file has traits."""
    module = {}
    exec(source, module)
    declared = zip(module["TRAITS"].items(), quantiles.T, strict=False)
    return {name: trait["prior"].ppf(column) for (name, trait), column in declared}
