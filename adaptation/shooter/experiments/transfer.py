"""The transfer table: every reader, on play unlike that which it may have been trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaptation.shooter.levels import make_levels, random_orders
from readers.features.baselines import BASELINES
from readers.features.reader import FeatureReader, trained_set_up
from readers.inputs.feature_tables import FeatureTable, load_truth
from readers.interface import Cohort, SetUp
from readers.materials import materials_for
from readers.posterior.from_measures import NAME, trained_posterior
from readers.scoring import keep, keep_refits, read_into, score
from sim.admission import scored_traits
from sim.contract import Session
from sim.lab import Lab, PlayedSessions
from warehouse.storage.runs import Run


def _level_alone(lab: Lab, sessions: Sequence[Session]) -> FeatureTable:
    """Describe each session only by what its level was ordered for, with nothing of the play."""
    made = lab.workspace.rows(
        "SELECT level, target, map_values(profile) AS made_for FROM generated_levels"
    )
    known = {row["level"]: [row["target"], *row["made_for"]] for row in made}
    return FeatureTable(lab.game, np.array([known[session.level.key] for session in sessions]))


def _score_splits(
    lab: Lab,
    run: Run,
    played: PlayedSessions,
    family: str | None,
    splits: dict[str, list[Session]],
    traits: Sequence[str],
) -> None:
    """Train every reader on one family (the posterior on both, if None), and read the splits."""
    workspace, size = lab.workspace, lab.sizes.train
    few = lab.play("train sessions", lab.random_players("train", size, policy=family))
    set_ups = (trained_set_up(materials_for(lab), name) for name in BASELINES)
    readers = [FeatureReader(workspace, lab.game, set_up, few) for set_up in set_ups]
    many = [
        id_
        for id_, s in zip(played.ids, played.sessions, strict=True)
        if s.policy in ([family] if family else lab.game.policies)
    ]
    many = many[: lab.sizes.largest_ridge]
    large = SetUp(
        "featreg", f"{len(many)} of the posterior's sessions", {"mix": len(many)}, "large"
    )
    readers.append(FeatureReader(workspace, lab.game, large, many))
    posterior = trained_posterior(materials_for(lab), [family] if family else ())
    for split, sessions in splits.items():
        ids = lab.play(f"{split} sessions", sessions)
        cohort = Cohort.of(lab.game, ids)
        read_into(run, lab.game, posterior, split, ids, traits)
        for reader in readers:
            set_up = reader.set_up
            keep(run, lab.game, set_up, split, cohort, reader.read(cohort), traits)
            keep_refits(run, workspace, reader, split, cohort)
            if set_up.reader in ("featreg", "linreg"):
                pair = {"reader_id": NAME, "baseline_id": set_up.id}
                run.add("run_comparisons", split=split, baseline_split=split, **pair)


def _score_level_alone(
    lab: Lab, run: Run, played: PlayedSessions, tested: list[Session], traits: Sequence[str]
) -> None:
    """Score the negative control. If levels gave their players away, this reader would beat chance."""
    rows = [
        i
        for i, s in enumerate(played.sessions)
        if played.groups[i] == "generated" and '"boss":null' not in s.level.spec
    ]
    reader = BASELINES["knn5"]()
    labels = load_truth(lab.workspace, lab.game, [played.ids[i] for i in rows])
    reader.fit(_level_alone(lab, [played.sessions[i] for i in rows]), labels)
    set_up = SetUp("level-only", "the generated levels of the posterior's sessions", {})
    ids = [session.id_in(lab.game) for session in tested]
    score(run, lab.game, set_up, "generated", ids, reader.read(_level_alone(lab, tested)), traits)


def transfer(lab: Lab) -> str:
    """Score the readers on the standard level, on unseen levels, on short sessions and on other bots."""
    traits, count = scored_traits(lab), lab.sizes.test
    model_id, across = trained_posterior(materials_for(lab)).model_id, lab.sizes.across_families
    with lab.run("transfer", test=count, model=model_id, across_families=across) as run:
        played, standard = lab.play_training(), list(lab.random_players("test", count))
        unseen = make_levels(
            lab, "held-out levels", random_orders(lab, "held-out", lab.sizes.levels // 2)
        )
        opening = lab.level().first(30)
        splits = {
            "test": standard,
            "generated": [
                replace(s, level=unseen[i * len(unseen) // count]) for i, s in enumerate(standard)
            ],
            "first-30s": [replace(session, level=opening) for session in standard],
        }
        _score_splits(lab, run, played, None, splits, traits)
        _score_level_alone(lab, run, played, splits["generated"], traits)
        for family in lab.game.policies if across else ():
            others = {
                f"{family}-to-{other}": [replace(session, policy=other) for session in standard]
                for other in lab.game.policies
                if other != family
            }
            _score_splits(lab, run, played, family, others, traits)
    return run.id
