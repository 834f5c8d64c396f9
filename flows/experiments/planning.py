"""Experiments that plan a study by simulation: how many people and trials, and whether its models can be told apart."""

import itertools
from collections.abc import Sequence

import numpy as np

from flows.declaration import Experiment
from flows.experiments.logs import LOGS
from flows.experiments.player_models import likeliest_policy, player_drawer, pooled_reader
from infra.digests import derive_seed
from infra.errors import PlaytellError
from infra.progress import progress
from readers.materials import materials_for
from readers.planning.model_recovery import simulated_study
from readers.planning.sample_size import posterior_covariances, record_worth
from readers.planning.subjects import SimulatedSubjects
from readers.population.model import Population
from readers.population.stored import population_members
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.sampling.records import CohortRecords
from sim.contract import Capability
from sim.lab import Lab
from sim.replicates import LengthMatching, Replicator
from warehouse.games.description import IMPORTED
from warehouse.report.findings.planning import of_model_recovery, of_plan

DEFAULT_CORRELATION, DEFAULT_POWER = 0.3, 0.8
DEFAULT_STUDIES, DEFAULT_PEOPLE = 10, 30
_PLAYERS_PER_CALL = 10


def _members(lab: Lab) -> CohortRecords | None:
    return population_members(materials_for(lab)) if LOGS.holds(lab) else None


def _subjects(lab: Lab, members: CohortRecords | None) -> SimulatedSubjects:
    """They come from the population of the logs, which is fitted if need be, or else from the priors."""
    policy = lab.policy()
    if refusal := lab.simulator.refusal(policy):
        raise refusal
    model = PlayerLikelihood.under(lab.simulator.player_models[policy], lab.game)
    reader = pooled_reader(lab, members) if members else None
    population = (
        reader.population.draws
        if reader and reader.population
        else Population.of_priors(len(model.priors))
    )
    matching = LengthMatching.of(lab, player_drawer(lab, reader), _session_lengths(lab, members))
    # A planned record has the length that was asked for, even if a session's length depends on its play.
    replicator = Replicator(lab.simulator, policy, matching._replace(whole_sessions=0))
    return SimulatedSubjects(model, population, replicator.replicate)


def _session_lengths(lab: Lab, members: CohortRecords | None) -> list[list[int]]:
    """For each person in the logs, in random order, or else for one player of a usual session."""
    if members:
        return members.sampled(len(members.cohort.session_ids)).session_lengths
    return [[max(round(np.mean(lab.game.session_lengths)), 1)]]


def plan_sample_size(
    lab: Lab,
    trials: Sequence[int] = (),
    correlation: float | None = None,
    power: float | None = None,
) -> str:
    """Without `trials`, it tries records of half, once and twice the usual length."""
    lab = lab.with_policy(lab.job.policy or likeliest_policy(lab))
    members = _members(lab)
    subjects = _subjects(lab, members)
    usual = round(np.median([sum(own) for own in _session_lengths(lab, members)]))
    trials = list(trials or sorted({max(usual // 2, 1), usual, 2 * usual}))
    settings = {
        "policy": lab.policy(),
        "correlation": correlation or DEFAULT_CORRELATION,
        "power": power or DEFAULT_POWER,
        "players": lab.sizes.stand_ins,
        "from_logs": bool(members),
    }
    seeds = [derive_seed(lab.seed, "plan", number) for number in range(lab.sizes.stand_ins)]
    parts = [
        seeds[start : start + _PLAYERS_PER_CALL]
        for start in range(0, len(seeds), _PLAYERS_PER_CALL)
    ]
    between = subjects.population.new_player.covariance
    with lab.run("study-plan", trials=trials, **settings) as run:
        run.use(members.cohort.session_ids if members else [], IMPORTED)
        for length in trials:
            with progress(f"groups of players with {length:,} trials", len(parts)) as advance:
                calls = ((subjects, length, part) for part in parts)
                found = np.concatenate(lab.pool.map_in_order(posterior_covariances, calls, advance))
            traits, rng = list(subjects.model.priors), np.random.default_rng(lab.seed)
            worth = record_worth(between, found, rng)
            run.add("planned_records", trait=traits, trials=[length] * len(traits), **worth)
    return run.id


def recover_models(
    lab: Lab, trials: Sequence[int] = (), people: int | None = None, studies: int | None = None
) -> str:
    policies = list(lab.simulator.player_models)
    if len(policies) < 2:
        raise PlaytellError(
            f"Model recovery needs rival models in PLAYERS, and {lab.game.name} has one."
        )
    if len(trials) > 1:
        raise PlaytellError("With --models, give --trials one number.")
    members = _members(lab)
    subjects = {policy: _subjects(lab.with_policy(policy), members) for policy in policies}
    rivals = {policy: own.model for policy, own in subjects.items()}
    people = people or min(len(members) if members else DEFAULT_PEOPLE, DEFAULT_PEOPLE)
    lengths = [list(trials)] if trials else _session_lengths(lab, members)
    lengths = list(itertools.islice(itertools.cycle(lengths), people))
    planned = list(itertools.product(policies, range(studies or DEFAULT_STUDIES)))
    calls = (
        (subjects[policy], rivals, lengths, derive_seed(lab.seed, "recovery", policy, study))
        for policy, study in planned
    )
    settings = {
        "players": people,
        "trials": round(np.mean(list(map(sum, lengths)))),
        "from_logs": bool(members),
    }
    with (
        lab.run("model-recovery", studies=len(planned), **settings) as run,
        progress("studies simulated and fitted", len(planned)) as advance,
    ):
        run.use(members.cohort.session_ids if members else [], IMPORTED)
        found = lab.pool.map_in_order(simulated_study, calls, advance)
        for (policy, study), columns in zip(planned, found, strict=True):
            run.add("recovered_models", simulated=policy, **columns, study=[study] * len(policies))
    return run.id


_NEEDS = [Capability.PLAYER_MODEL, Capability.PLAY]
STUDY_PLAN = Experiment(
    "study-plan",
    "Simulate how many people and trials a study needs to find a relation with each trait.",
    [plan_sample_size],
    _NEEDS,
    {
        "plan": """SELECT trait, trials, recovery, reliability, people, people_lo, people_hi
                   FROM study_plans WHERE run_id = ? ORDER BY trait, trials"""
    },
    findings=of_plan,
)
MODEL_RECOVERY = Experiment(
    "model-recovery",
    "Have each of a plug-in's models play whole studies, and count how often each model wins them.",
    [recover_models],
    _NEEDS,
    {
        "model-recovery": """SELECT simulated, policy AS fitted, studies, won, lo, hi, players_share
                             FROM model_recovery WHERE run_id = ? ORDER BY simulated, policy"""
    },
    main="FROM model_recovery WHERE run_id = ? ORDER BY simulated, policy",
    findings=of_model_recovery,
)
