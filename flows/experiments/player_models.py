"""Steps that test a reading of the logs: parameter recovery, and the checks on a plug-in's models."""

from collections.abc import Sequence

import numpy as np

from infra.digests import digest
from infra.progress import note
from readers.checking.models import check_models, check_players, unchecked_players, vocabulary_of
from readers.checking.players import Replicate
from readers.choosing import build_reader
from readers.interface import Cohort, Materials, Reader
from readers.materials import materials_for
from readers.population.reading import BayesianReader
from readers.population.stored import pooled, population_members
from readers.sampling.likelihood import traits_at
from readers.sampling.records import CohortRecords
from readers.scoring import keep_trials
from sim.contract import CannotPlay
from sim.lab import Lab
from sim.players import traits_from
from sim.replicates import DrawnPlayer, DrawPlayer, LengthMatching, Replicator, recovery_players
from warehouse.games.description import IMPORTED
from warehouse.storage.runs import instant_run, standing_run


def player_drawer(lab: Lab, reader: BayesianReader | None) -> DrawPlayer:
    """Draws from the reader's population. Traits that it lacks, or all if it has none, come from the priors."""

    def draw(sessions: int, rng: np.random.Generator) -> DrawnPlayer:
        from_priors = traits_from(lab.game.traits, int(rng.integers(2**40)))
        if not (reader and reader.population):
            return DrawnPlayer(from_priors, [from_priors] * sessions)
        player = reader.population.draws.simulate_player(sessions, rng)
        return DrawnPlayer(
            from_priors | traits_at(reader.model, player.traits),
            [from_priors | traits_at(reader.model, session) for session in player.by_session],
        )

    return draw


def _populations_digest(readers: Sequence[BayesianReader]) -> str:
    return digest([reader.population.run_id for reader in readers if reader.population])


def check_recovery(
    lab: Lab, materials: Materials, readers: Sequence[Reader], members: CohortRecords
) -> None:
    """Read simulated players who are like the people in the logs, unless such a test still stands."""
    fitted = [one for one in readers if isinstance(one, BayesianReader) and one.population]
    settings = {
        "readers": [reader.set_up.id for reader in readers],
        "populations": _populations_digest(fitted),
        "preset": lab.job.preset,
        "logs": members.cohort.game.columns,
    }
    if not members or standing_run(
        lab.workspace, "log-recoverability", lab.game, settings, members.size
    ):
        return
    draw = player_drawer(lab, fitted[0] if fitted else None)
    shuffled = members.sampled(len(members.cohort.session_ids))
    try:
        simulated = recovery_players(lab, draw, shuffled.session_lengths)
    except CannotPlay as refusal:
        note(f"Parameter recovery was not tested. {refusal}")
        return
    cohort = Cohort(materials.game, simulated.sessions, by_session=False)
    truth = np.array([[own[name] for name in cohort.game.trait_names] for own in simulated.traits])
    with lab.run("log-recoverability", **settings, **members.size) as run:
        run.use(members.cohort.session_ids, IMPORTED)  # for the lengths of their records
        findings = [reader.read(cohort) for reader in readers]
        keep_trials(run, lab.workspace, IMPORTED, cohort, readers, findings, truth)


def pooled_reader(lab: Lab, members: CohortRecords) -> BayesianReader:
    reader = build_reader("likelihood", materials_for(lab))
    assert isinstance(reader, BayesianReader)
    return pooled(reader, members)


def _replicator(lab: Lab, reader: BayesianReader, members: CohortRecords) -> Replicate:
    matching = LengthMatching.of(lab, player_drawer(lab, reader), members.session_lengths)
    return Replicator(lab.simulator, lab.policy(), matching).replicate


def _check_newcomers(lab: Lab, readers: Sequence[BayesianReader], members: CohortRecords) -> None:
    """Add to `player_fit` those who have come, or played more, since the models were compared."""
    newcomers = unchecked_players(lab.workspace, members)
    if not newcomers:
        return
    vocabulary = vocabulary_of(readers[0], members)
    with lab.run("player-check", **members.size) as run:
        run.use(newcomers.cohort.session_ids, IMPORTED)
        for reader in readers:
            check_players(run, reader, newcomers, vocabulary, len(members))


def check_player_models(lab: Lab) -> str | None:
    """Compare and check the plug-in's models, each under its own population, unless those are unchanged."""
    members = population_members(materials_for(lab))
    if not members:
        return None
    labs = [lab.with_policy(policy) for policy in lab.simulator.player_models]
    readers = [pooled_reader(one, members) for one in labs]
    settings = {
        "readers": [reader.set_up.id for reader in readers],
        "populations": _populations_digest(readers),
    }
    standing = standing_run(lab.workspace, "model-check", lab.game, settings, {})
    if standing and lab.workspace.rows("FROM latest_runs WHERE run_id = ?", [standing]):
        _check_newcomers(lab, readers, members)
        return standing

    replicates = {}
    if lab.can_play and not lab.game.meets_logs:
        for one, reader in zip(labs, readers, strict=True):
            replicates[one.policy()] = _replicator(one, reader, members)
    with lab.run("model-check", **settings) as run:
        run.use(members.cohort.session_ids, IMPORTED)
        check_models(run, readers, members, replicates, lab.simulator.own_checks)
    if len(readers) > 1:
        # This record of the winner holds nobody's data, so it outlives a `forget` that erases the comparison.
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
