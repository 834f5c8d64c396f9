"""Recovery: how well readers give back the admitted traits of players they have not seen."""

from collections.abc import Iterator, Sequence

from flows.experiments.admission import admitted_traits, standing_admission
from flows.experiments.scoring import score, trained_set_up
from flows.experiments.training import NAME as POSTERIOR
from flows.experiments.training import trained_posterior
from flows.lab import Lab
from infra.errors import PlaytellError
from infra.progress import progress
from readers.baselines import BASELINES
from readers.evidence import load_evidence, load_truth
from readers.interface import Estimates, leave_one_out
from warehouse.game import Game


def check_readers(names: Sequence[str], also: Sequence[str] = ()) -> None:
    for name in names:
        if name not in (*BASELINES, *also):
            raise PlaytellError(
                f"Unknown reader {name!r}: use one of {', '.join([*BASELINES, *also])}."
            )


def fit_and_read(
    lab: Lab, game: Game, readers: Sequence[str], train_ids: Sequence[str], test_ids: Sequence[str]
) -> Iterator[tuple[str, Estimates]]:
    workspace = lab.writer.workspace
    training, tested = (load_evidence(workspace, game, ids) for ids in (train_ids, test_ids))
    labels = load_truth(workspace, game, train_ids)
    for name in readers:
        reader = BASELINES[name]()
        reader.fit(training, labels)
        yield name, reader.read(tested)


def recover(
    lab: Lab,
    readers: Sequence[str] = (*BASELINES, POSTERIOR),
    train: int | None = None,
    test: int | None = None,
    admission: str | None = None,
) -> str:
    """Fit each reader on one set of random players, and read another."""
    check_readers(readers, also=[POSTERIOR])
    readers = list(dict.fromkeys(readers))
    train, test = train or lab.sizes.train, test or lab.sizes.test
    traits = admitted_traits(lab, admission or standing_admission(lab))
    with lab.run("recovery", readers=readers, train=train, test=test, traits=traits) as run:
        train_ids, test_ids = lab.play_random("train", train), lab.play_random("test", test)
        run.use(train_ids, "train")
        run.use(test_ids, "test")
        if POSTERIOR in readers:
            trained_posterior(lab).score(run, "test", test_ids, traits)
        baselines = [name for name in readers if name != POSTERIOR]
        for name, estimates in fit_and_read(lab, lab.game, baselines, train_ids, test_ids):
            score(lab, run, trained_set_up(lab, name, train), "test", test_ids, estimates, traits)
    return run.id


def probe(lab: Lab, admission: str | None = None) -> str:
    """Read a few players on each level that is built to show one trait, leaving one out at a time."""
    admitted = admitted_traits(lab, admission or standing_admission(lab))
    probes = {level: trait for level, trait in lab.game.probes.items() if trait in admitted}
    with lab.run("probe", players=lab.sizes.probe, probes=probes) as run:
        for level, trait in probes.items():
            ids = lab.play_random(level, lab.sizes.probe, lab.level(level))
            run.use(ids, level)
            evidence = load_evidence(lab.writer.workspace, lab.game, ids)
            labels = load_truth(lab.writer.workspace, lab.game, ids)
            with progress(f"{level} readers", len(BASELINES)) as advance:
                for name, reader in BASELINES.items():
                    estimates = leave_one_out(reader(), evidence, labels)
                    set_up = trained_set_up(lab, name, lab.sizes.train)
                    score(lab, run, set_up, level, ids, estimates, [trait])
                    advance(1)
    return run.id
