"""Recovery: how well readers give back the traits of players they have not seen."""

from collections.abc import Iterator, Sequence

from sim.admission import admitted_traits, scored_traits, standing_admission
from adaptation.shooter.game import materials_for
from sim.lab import Lab
from infra.progress import note, progress
from readers.features.reader import BASELINES, leave_one_out, trained_set_up
from readers.inputs.evidence import load_evidence, load_truth
from readers.interface import Cohort, Materials, Reader, ReaderOptions
from readers.posterior.reader import reads_choices_alone
from readers.registry import Unsuited, build_reader, known_readers
from readers.scoring import keep, keep_trials, score
from warehouse.games.description import IMPORTED
from warehouse.storage.runs import stored_game


def built(materials: Materials, names: Sequence[str]) -> list[Reader]:
    """Of several readers, those that do not suit the game are left out with a note, unless all are."""
    readers, refusals = [], []
    for name in dict.fromkeys(names):
        try:
            readers.append(build_reader(name, materials))
        except Unsuited as refusal:
            refusals.append(refusal)
    if not readers:
        raise refusals[0]
    for skipped in refusals:
        note(f"Skipped: {skipped}")
    return readers


def _log_reader(lab: Lab, options: ReaderOptions) -> Iterator[Reader]:
    """Where the posterior reads logs in another way than it reads simulated sessions, that is tested too."""
    logs = stored_game(lab.writer.workspace, lab.game.name, IMPORTED)
    if logs and any(lab.game.session_lengths) and not reads_choices_alone(lab.game):
        reader = build_reader("posterior", materials_for(lab, options, logs=logs))
        reader.set_up = reader.set_up._replace(label="logs")  # type: ignore[misc]
        yield reader


def recover(
    lab: Lab,
    names: Sequence[str] | None = None,
    options: ReaderOptions | None = None,
    test: int | None = None,
    admission: str | None = None,
) -> str:
    """Have each reader, or all that suit the game, read random players whom none has seen."""
    names = names or [name for name in known_readers() if name != "likelihood" or lab.player_models]
    test, admission = test or lab.sizes.test, admission or standing_admission(lab)
    materials = materials_for(lab, options)
    readers = built(materials, names)
    readers += _log_reader(lab, materials.options) if "posterior" in names else ()
    cohort = Cohort.of(materials.game, lab.play_random("test", test))
    found = [(reader.set_up, reader.read(cohort)) for reader in readers]
    ids = [set_up.id for set_up, _ in found]
    with lab.run("recoverability", readers=ids, players=test) as trial:
        keep_trials(trial, materials.workspace, "test", cohort, found)
    traits, train = (
        scored_traits(lab, admission, trial.id),
        materials.options.train or lab.sizes.train,
    )
    with lab.run("recovery", readers=ids, train=train, test=test, traits=traits) as run:
        run.use(list(dict.fromkeys(id_ for reader in readers for id_ in reader.training)), "train")
        run.use(cohort.session_ids, "test")
        for set_up, findings in found:
            keep(run, materials.game, set_up, "test", cohort, findings, traits)
    return run.id


def probe(lab: Lab, admission: str | None = None) -> str:
    """Read a few players on each level that is built to show one trait, leaving one out at a time."""
    admitted, materials = (
        admitted_traits(lab, admission or standing_admission(lab)),
        materials_for(lab),
    )
    probes = {level: trait for level, trait in lab.game.probes.items() if trait in admitted}
    with lab.run("probe", players=lab.sizes.probe, probes=probes) as run:
        for level, trait in probes.items():
            ids = lab.play_random(level, lab.sizes.probe, lab.level(level))
            run.use(ids, level)
            evidence = load_evidence(lab.writer.workspace, lab.game, ids)
            labels = load_truth(lab.writer.workspace, lab.game, ids)
            with progress(f"{level} readers", len(BASELINES)) as advance:
                for name, model in BASELINES.items():
                    estimates = leave_one_out(model(), evidence, labels)
                    score(
                        run,
                        lab.game,
                        trained_set_up(materials, name),
                        level,
                        ids,
                        estimates,
                        [trait],
                    )
                    advance(1)
    return run.id
