"""Steps that test a reading of the logs: parameter recovery, and the checks on a plug-in's models."""

from collections.abc import Sequence

import numpy as np

from infra.digests import digest
from infra.progress import note
from readers.checking.behaviour import Replicate
from readers.checking.models import check_models, check_people, unchecked_people, vocabulary_of
from readers.inputs.cohorts import people_in_logs
from readers.interface import Cohort, Materials, Reader
from readers.likelihood.fitting import traits_at
from readers.likelihood.people import People
from readers.materials import materials_for
from readers.population.reading import BayesianReader
from readers.population.stored import pooled
from readers.registry import build_reader
from readers.scoring import keep_trials
from sim.contract import CannotPlay
from sim.lab import Lab
from sim.players import traits_from
from sim.stand_ins import DrawPlayer, Lengths, Replicator, Traits, stand_ins
from warehouse.games.description import IMPORTED
from warehouse.storage.runs import instant_run, standing_run


def _members(materials: Materials) -> People:
    """The people of the logs' population who can be read."""
    people = People(materials, people_in_logs(materials.workspace, materials.game.name, apart=True))
    return people.only(people.readable)


def _players_of(lab: Lab, reader: BayesianReader | None) -> DrawPlayer:
    """From the reader's population. Traits that it lacks, or all if there is none, come from the priors."""

    def draw(count: int, rng: np.random.Generator) -> tuple[Traits, list[Traits]]:
        others = traits_from(lab.game.traits, int(rng.integers(2**40)))
        if not (reader and reader.population):
            return others, [others] * count
        player, sessions = reader.population.drawn_player(count, rng)
        own = [others | traits_at(reader.model, scores) for scores in (player, *sessions)]
        return own[0], own[1:]

    return draw


def check_recovery(lab: Lab, materials: Materials, readers: Sequence[Reader]) -> None:
    """Read simulated players who are like the people in the logs, unless such a test still stands."""
    people = _members(materials)
    fitted = [one for one in readers if isinstance(one, BayesianReader) and one.population]
    settings = {
        "readers": [reader.set_up.id for reader in readers],
        "populations": digest([reader.population_id for reader in fitted]),
        "preset": lab.job.preset,
        "logs": people.cohort.game.columns,
    }
    if not people.lengths or standing_run(
        lab.workspace, "log-recoverability", lab.game, settings, people.size
    ):
        return
    draw = _players_of(lab, fitted[0] if fitted else None)
    try:
        simulated = stand_ins(lab, draw, people.sampled(len(people.cohort.session_ids)).lengths)
    except CannotPlay as refusal:
        note(f"Parameter recovery was not tested. {refusal}")
        return
    cohort = Cohort(materials.game, simulated.sessions, by_session=False)
    truth = np.array([[own[name] for name in cohort.game.trait_names] for own in simulated.traits])
    with lab.run("log-recoverability", **settings, **people.size) as run:
        run.use(people.cohort.session_ids, IMPORTED)  # for the lengths of their records
        found = [reader.read(cohort) for reader in readers]
        keep_trials(run, lab.workspace, IMPORTED, cohort, readers, found, truth)


def _pooled_reader(lab: Lab) -> BayesianReader:
    reader = build_reader("likelihood", materials_for(lab))
    assert isinstance(reader, BayesianReader)
    return pooled(reader)


def _replicator(lab: Lab, reader: BayesianReader, people: People) -> Replicate:
    draw = _players_of(lab, reader)
    return Replicator(lab.simulator, lab.policy(), Lengths.of(lab, draw, people.lengths)).replicate


def _check_newcomers(lab: Lab, readers: Sequence[BayesianReader], people: People) -> None:
    """Add to `player_fit` those who have come, or played more, since the models were compared."""
    if (newcomers := unchecked_people(lab.workspace, people)).lengths:
        vocabulary = vocabulary_of(readers[0], people)
        with lab.run("player-check", **people.size) as run:
            run.use(newcomers.cohort.session_ids, IMPORTED)
            for reader in readers:
                check_people(run, reader, newcomers, vocabulary, everyone=len(people.lengths))


def check_player_models(lab: Lab) -> str | None:
    """Compare and check the plug-in's models, each under its own population, unless those are unchanged."""
    if not (people := _members(materials_for(lab))).lengths:
        return None
    labs = [lab.with_policy(policy) for policy in lab.simulator.player_models]
    readers = list(map(_pooled_reader, labs))
    has_play = lab.can_play and not lab.game.meets_logs
    settings = {
        "readers": [reader.set_up.id for reader in readers],
        "populations": digest([reader.population_id for reader in readers]),
    }
    latest = "FROM latest_runs WHERE run_id = ?"
    done = standing_run(lab.workspace, "model-check", lab.game, settings, {})
    if done and lab.workspace.rows(latest, [done]):
        _check_newcomers(lab, readers, people)
        return done
    replicates = {
        one.policy(): _replicator(one, reader, people)
        for one, reader in zip(labs, readers, strict=True)
        if has_play
    }
    with lab.run("model-check", **settings) as run:
        run.use(people.cohort.session_ids, IMPORTED)
        check_models(run, readers, people, replicates)
    if len(readers) > 1:
        choice = instant_run("model-choice", lab.game, lab.seed, {"policy": likeliest_policy(lab)})
        lab.writer.land_tables(**choice.tables())
    return run.id


def likeliest_policy(lab: Lab) -> str:
    """The model with the most evidence, or the plug-in's first if they have not been compared."""
    found = lab.workspace.rows(
        """SELECT policy FROM model_comparison JOIN run_starts USING (run_id, game)
           WHERE game = ? AND game_version = ? AND place = 1 AND log_evidence IS NOT NULL""",
        [lab.game.name, lab.game.version],
    )
    return found[0]["policy"] if found else lab.game.policies[0]
