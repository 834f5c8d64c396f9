"""An order for a level, and the stages that fill it: drafting, building and refining."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from pydantic import ValidationError

from adaptation.shooter.difficulty import measure_difficulty
from adaptation.shooter.generation import procedural, rules
from adaptation.shooter.generation.draft import Draft
from adaptation.shooter.generation.refinement import TOLERANCE, refine
from adaptation.shooter.target import DifficultyTarget
from adaptation.tuning import LevelRequest
from infra.digests import derive_seed, digest
from infra.errors import PlaytellError, first_problem
from sim.shooter.description import GAME
from sim.shooter.level import Fire, Level, Pacing, StoredLevel, built_in
from sim.shooter.simulator import Shooter

VERSION = 2  # raise it whenever an order would give another level
STAIRCASE = "staircase"  # in place of a director: the standard level, with other fire


class LevelOrder(NamedTuple):
    """Everything that fixes a generated level."""

    profile: Mapping[str, float]
    target: DifficultyTarget
    seed: int
    refined: bool = True
    director: str = procedural.NAME
    player: str | None = None  # whose profile it is, so that the level can be forgotten with them
    paced: bool = False

    @classmethod
    def of(cls, request: LevelRequest) -> Self:
        profile = dict(zip(GAME.trait_names, request.profile.round(3).tolist(), strict=True))
        target = DifficultyTarget.at(request.difficulty)
        return cls(
            profile,
            target,
            request.seed,
            request.refined,
            player=request.player,
            paced=request.paced,
        )

    @property
    def id(self) -> str:
        parts = [self.profile, self.target, self.seed, self.refined, self.director, self.player]
        if self.paced:
            parts.append("paced")
        return digest(GAME.version, VERSION, *parts)


class GeneratedLevel(NamedTuple):
    level: StoredLevel
    facts: dict[str, Any]  # its row of `generated_levels`


def _generated(order: LevelOrder, level: Level, **facts: Any) -> GeneratedLevel:
    level = level.changed(pacing=Pacing()) if order.paced else level
    facts |= {
        "order_id": order.id,
        "level": level.key,
        "player_id": order.player,
        "director": order.director,
        "profile": list(order.profile.items()),
        "target": order.target.difficulty,
    }
    return GeneratedLevel(StoredLevel(level.key, level.spec), facts)


def fill(order: LevelOrder, draft: Draft | None = None) -> GeneratedLevel:
    """Make the level, from another director's draft if one is given."""
    target = order.target
    if order.director == STAIRCASE:
        fire = Fire(
            rate_multiplier=round(target.fire_rate, 3),
            speed_multiplier=round(target.bullet_speed, 3),
        )
        return _generated(
            order, built_in("standard").changed(name=STAIRCASE, made_by=STAIRCASE, fire=fire)
        )
    draft = draft or procedural.draft(
        order.profile, target.intensity, derive_seed(order.seed, "draft")
    )
    measured: dict[str, Any] = {}
    try:
        level = rules.build(draft, order.profile, target, order.director, order.seed)
        if order.refined:
            Shooter().prepare()
            refined = refine(level, draft.roster, target.difficulty, order.seed)
            level = refined.level
            measured = {
                "difficulty": refined.difficulty,
                "draft_difficulty": refined.draft_difficulty,
                "rounds": refined.rounds,
                "reached": abs(refined.difficulty - target.difficulty) <= TOLERANCE,
            }
    except ValidationError as error:
        raise PlaytellError(
            f"The draft {draft.title!r} does not fit the engine: {first_problem(error)}."
        ) from None
    return _generated(order, level, draft=draft.model_dump_json(), **measured)


def fill_all(orders: Sequence[tuple[LevelOrder, Draft | None]]) -> list[GeneratedLevel]:
    return [fill(order, draft) for order, draft in orders]


def remeasure(level: StoredLevel, seed: int, plays: int) -> tuple[str, float]:
    """Measure a level's difficulty on seeds that refinement never used. Its key is returned with it."""
    Shooter().prepare()
    return level.key, measure_difficulty(
        level.parsed(), [derive_seed(seed, "fresh", i) for i in range(plays)]
    )
