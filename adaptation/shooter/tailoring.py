"""One level for one player."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from adaptation.shooter.generation.orders import Order
from adaptation.shooter.target import Target
from adaptation.shooter.levels import make_levels
from readers.posterior.profile import read_player
from adaptation.shooter.experiments.surface import surface_of
from sim.lab import Lab
from infra.progress import note
from sim.shooter.level import StoredLevel

if TYPE_CHECKING:
    from readers.llm.model import Model


def player_traits(lab: Lab, player: str) -> dict[str, float]:
    """A trait that was never observed counts as middling."""
    read_player(lab, player)
    rows = lab.writer.workspace.rows(
        """SELECT trait, round(estimate, 3) AS estimate FROM profiles
           WHERE game = ? AND player_id = ? AND reader_id = 'posterior' AND estimate IS NOT NULL""",
        [lab.game.name, player],
    )
    return dict.fromkeys(lab.game.trait_names, 0.5) | {
        row["trait"]: row["estimate"] for row in rows
    }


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
    made = lab.writer.workspace.rows(sql, [level.key])[0]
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
