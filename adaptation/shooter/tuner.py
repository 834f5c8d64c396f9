"""The shooter's `Tuner`, which has levels generated to order."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from adaptation.shooter.experiments.surface import surface_of
from adaptation.shooter.generation.orders import STAIRCASE, VERSION, LevelOrder
from adaptation.shooter.levels import director_name, make_levels
from adaptation.shooter.target import DifficultyTarget
from adaptation.tuning import TIERS, LevelRequest, ReturningPlayer, Tuner
from infra.digests import digest
from infra.progress import note
from sim.lab import Lab
from sim.shooter.level import StoredLevel

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel

# Dodge changes in every kind of player, and so does one other trait.
_ALSO_CHANGING = {"learner": "skill", "tiring": "aggression", "sudden": "collector"}


class ShooterTuner(Tuner):
    can_pace = True
    easing = 0.3  # Its response surface begins just below this.
    variety = 10
    searched = tuple(np.arange(0.40, 0.61, 0.025).round(3).tolist())

    def __init__(self, lab: Lab, model: "LanguageModel | None", any_stored: bool) -> None:
        super().__init__(lab, lambda: surface_of(lab, self.family, any_stored), model)
        self.settings = {"generator": VERSION, "director": director_name(model)}

    def levels(self, label: str, requests: Sequence[LevelRequest]) -> list[StoredLevel]:
        return make_levels(self.lab, label, list(map(LevelOrder.of, requests)), self.model)

    def stairs(self, difficulties: Sequence[float]) -> list[StoredLevel]:
        orders = [
            LevelOrder({}, DifficultyTarget.at(one), seed=0, refined=False, director=STAIRCASE)
            for one in difficulties
        ]
        return make_levels(self.lab, "staircase levels", orders)

    def tailored(self, request: LevelRequest) -> dict[str, Any]:
        (level,), aim = self.levels("levels", [request]), request.difficulty
        sql = "SELECT difficulty, reached FROM generated_levels WHERE level = ? ORDER BY reached NULLS LAST"
        made = self.lab.workspace.rows(sql, [level.key])[0]
        if not request.refined:
            note(f"Aimed at difficulty {aim:.2f}, and not measured.")
        elif made["reached"]:
            note(f"Aimed at difficulty {aim:.2f}, and measured {made['difficulty']:.2f}.")
        else:
            note(
                f"Difficulty {aim:.2f} is out of reach. This is the nearest level, at {made['difficulty']:.2f}."
            )
        return json.loads(level.spec)

    def tiered_players(self, purpose: str, each: int) -> list[ReturningPlayer]:
        """A tier is a value of dodge, and the other traits are random."""
        lab = self.lab
        return [
            ReturningPlayer(
                digest(lab.seed, lab.policy(), purpose, tier, i),
                lab.random_traits(purpose, tier, i) | {"dodge": tier},
                tier,
            )
            for tier in TIERS
            for i in range(each)
        ]

    def changing(self, kind: str) -> dict[str, int]:
        return {"dodge": 1, _ALSO_CHANGING[kind]: 1}
