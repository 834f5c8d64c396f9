"""The opportunity ablation: the same sessions, read with and without what was on offer."""

from collections.abc import Sequence

from flows.experiments.admission import admitted_traits, standing_admission
from flows.experiments.recovery import check_readers, fit_and_read
from flows.experiments.scoring import SetUp, score, trained_set_up
from flows.lab import Lab
from readers.ablation import without_offers
from warehouse.game import Game
from warehouse.runs import Run


def variants(game: Game) -> dict[str, Game]:
    """The game that each split of an ablation is read as."""
    return {"full": game, "stripped": without_offers(game)}


def compare_variants(run: Run, set_up: SetUp) -> None:
    pair = {"reader_id": set_up.id, "baseline_id": set_up.id}
    run.add("run_comparisons", split="stripped", baseline_split="full", **pair)


def ablate(
    lab: Lab,
    readers: Sequence[str] = ("featreg",),
    train: int | None = None,
    test: int | None = None,
    admission: str | None = None,
) -> str:
    check_readers(readers)
    readers = list(dict.fromkeys(readers))
    train, test = train or lab.sizes.train, test or lab.sizes.ablation
    traits = admitted_traits(lab, admission or standing_admission(lab))
    with lab.run("ablation", readers=readers, train=train, test=test, traits=traits) as run:
        train_ids, test_ids = lab.play_random("train", train), lab.play_random("test", test)
        run.use(train_ids, "train")
        for split, game in variants(lab.game).items():
            run.use(test_ids, split)
            for name, estimates in fit_and_read(lab, game, readers, train_ids, test_ids):
                score(
                    lab, run, trained_set_up(lab, name, train), split, test_ids, estimates, traits
                )
        for name in readers:
            compare_variants(run, trained_set_up(lab, name, train))
    return run.id
