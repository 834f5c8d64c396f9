"""The readers that fit a baseline model to simulated sessions, and read stored sessions with it."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from infra.progress import progress
from readers.features.baselines import BASELINES, PAPER_TRAINING, FeatureModel, leave_one_out
from readers.inputs.feature_tables import choices_only, load_feature_table, load_truth
from readers.interface import Cohort, Estimates, Findings, Materials, Reader, SetUp, halves
from readers.registry import Unsuited, register
from warehouse import Workspace
from warehouse.games.description import Game

_MOST_NAMED = 6  # features in a message


class FeatureReader:
    """A `FeatureModel`, fitted to some sessions as `game` shows them."""

    def __init__(
        self, workspace: Workspace, game: Game, set_up: SetUp, training: Sequence[str]
    ) -> None:
        self.workspace = workspace
        self.set_up = set_up
        self.training = training
        self._game = game
        self.reads_sessions_apart = not game.from_choices
        self._table = load_feature_table(workspace, game, training)
        self._truth = load_truth(workspace, game, training)
        self._model = self._fitted(np.arange(len(training)))

    def _fitted(self, rows: np.ndarray) -> FeatureModel:
        model = BASELINES[self.set_up.reader]()
        model.fit(self._table.take(rows), self._truth[rows])
        return model

    @functools.cached_property
    def _refitted(self) -> list[FeatureModel]:
        return list(map(self._fitted, halves(len(self.training))))

    def read_refitted(self, cohort: Cohort) -> list[Estimates]:
        table = load_feature_table(self.workspace, self._game, cohort.session_ids)
        return [model.read(table) for model in self._refitted]

    def read(self, cohort: Cohort) -> Findings:
        table = load_feature_table(self.workspace, self._game, cohort.session_ids)
        if self._game.from_choices and np.isnan(table.features).all():
            known = ", ".join(self._game.feature_names[:_MOST_NAMED])
            raise Unsuited(
                f"The logs of {self._game.name} share no kind and option with its simulator's: {known}."
            )
        return Findings(self._model.read(table))


def trained_set_up(materials: Materials, reader: str, **changes: Any) -> SetUp:
    """The set-up of a trained reader. The preset's own training size is no change, so it leaves the id as it is."""
    train = materials.options.train
    if train not in (None, materials.usual_train):
        changes["train"] = train
    size = train if "train" in changes else f"{PAPER_TRAINING} (fewer under the quick preset)"
    return materials.set_up(reader, f"{size} random players on the level read", **changes)


def read_leaving_one_out(
    materials: Materials, ids: Sequence[str]
) -> Iterator[tuple[SetUp, Findings]]:
    """What each baseline makes of each session, after learning from all the others."""
    table = load_feature_table(materials.workspace, materials.game, ids)
    truth = load_truth(materials.workspace, materials.game, ids)
    with progress("readers, leaving one out", len(BASELINES)) as advance:
        for name, model in BASELINES.items():
            yield trained_set_up(materials, name), Findings(leave_one_out(model(), table, truth))
            advance(1)


def _build(name: str, materials: Materials) -> Reader:
    game = choices_only(materials.game) if materials.logs else materials.game
    if not game.features:
        raise Unsuited(f"{name} reads measures and rates of choice, and finds none in {game.name}.")
    if name == "rule" and not any(trait.signature for trait in game.traits):
        source = f"the logs of {game.name}" if materials.logs else game.name
        raise Unsuited(f"rule reads signatures, and finds none in {source}.")
    training = materials.play("train", materials.options.train or materials.usual_train)
    return FeatureReader(materials.workspace, game, trained_set_up(materials, name), training)


for _name in BASELINES:
    register(_name, takes=["train", "test", "logs", "policy", "ablation"])(
        functools.partial(_build, _name)
    )
