"""One level for one player."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from adaptation.shooter.experiments.surface import surface_of
from adaptation.shooter.generation.orders import Order
from adaptation.shooter.levels import make_levels
from adaptation.shooter.target import Target
from infra.progress import note
from sim.lab import Lab
from sim.shooter.level import StoredLevel

if TYPE_CHECKING:
    from infra.llm.model import Model


def tailor(
    lab: Lab,
    traits: Mapping[str, float],
    difficulty: float | None,
    refined: bool,
    model: "Model | None",
    player: str | None = None,
) -> StoredLevel:
    target = (
        Target.at(difficulty) if difficulty else surface_of(lab, any_stored=True).target(traits)
    )
    (level,) = make_levels(
        lab, "levels", [Order(traits, target, lab.seed, refined, player=player)], model
    )
    sql = "SELECT difficulty, reached FROM generated_levels WHERE level = ? ORDER BY reached NULLS LAST"
    made = lab.workspace.rows(sql, [level.key])[0]
    if not refined:
        note(f"Aimed at difficulty {target.difficulty:.2f}, and not measured.")
    elif made["reached"]:
        note(f"Aimed at difficulty {target.difficulty:.2f}, and measured {made['difficulty']:.2f}.")
    else:
        note(
            f"Difficulty {target.difficulty:.2f} is out of reach. "
            f"This is the nearest level, at {made['difficulty']:.2f}."
        )
    return level
