"""The opportunity ablation: the same sessions, read with and without what was on offer."""

from collections.abc import Sequence

from sim.admission import scored_traits
from adaptation.shooter.game import materials_for
from sim.lab import Lab
from infra.errors import PlaytellError
from readers.inputs.ablation import without_offers
from readers.features.reader import BASELINES, FeatureReader, trained_set_up
from readers.interface import Cohort, ReaderOptions, SetUp
from readers.scoring import keep
from warehouse.games.description import Game
from warehouse.storage.runs import Run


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
    if not BASELINES.keys() >= set(readers):
        raise PlaytellError("--ablation goes with llm or a feature reader.")
    readers, materials = list(dict.fromkeys(readers)), materials_for(lab, ReaderOptions(train))
    train, test = train or lab.sizes.train, test or lab.sizes.ablation
    traits, set_ups = (
        scored_traits(lab, admission),
        [trained_set_up(materials, name) for name in readers],
    )
    with lab.run("ablation", readers=readers, train=train, test=test, traits=traits) as run:
        train_ids, cohort = (
            lab.play_random("train", train),
            Cohort.of(lab.game, lab.play_random("test", test)),
        )
        run.use(train_ids, "train")
        for split, game in variants(materials.game).items():
            run.use(cohort.session_ids, split)
            for set_up in set_ups:
                findings = FeatureReader(materials.workspace, game, set_up, train_ids).read(cohort)
                keep(run, game, set_up, split, cohort, findings, traits)
        for set_up in set_ups:
            compare_variants(run, set_up)
    return run.id
