"""Levels: validated data, read from JSON and packed for the engine."""

import functools
import json
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from infra.digests import digest
from infra.errors import PlaytellError, first_problem
from infra.files import read_text
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.probes import SHORT_PROBES

BUILT_IN = ("standard", "probe", *SHORT_PROBES)
MAX_FILE_BYTES = 1_000_000

Seconds = Annotated[float, Field(ge=0, le=c.MAX_SECONDS, description="Seconds from the start.")]
Across = Annotated[float, Field(ge=0, le=c.WIDTH, description="Pixels from the left edge.")]
EnemyKind = Literal["drone", "dart", "gunner", "sniper", "warden"]
Formation = Literal["line", "column", "v", "pincer", "scatter"]
Movement = Literal["straight", "weave", "sweep", "hover"]


class LevelPart(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Wave(LevelPart):
    """Enemies of one kind that arrive together."""

    t_s: Seconds
    kind: EnemyKind
    count: int = Field(1, ge=1, le=c.MAX_WAVE_SIZE)
    formation: Formation = "line"
    movement: Movement = "straight"
    x: Across = c.WIDTH / 2
    hp_multiplier: float = Field(1.0, ge=0.25, le=2)
    fire_interval_multiplier: float = Field(1.0, ge=0.5, le=10)

    def longest_stay_s(self) -> float:
        """An upper bound on how long any of the wave can be in the world."""
        frames = (c.HEIGHT + 60 * (self.count + 1)) / c.ENEMY_SPEED[c.ENEMIES.index(self.kind)]
        return (frames + (c.HOVER_FRAMES if self.movement == "hover" else 0)) / c.FPS + 0.1


class Reward(LevelPart):
    """A pickup that needs no kill."""

    t_s: Seconds
    kind: Literal["orb", "gun", "missile"]
    x: Across = c.WIDTH / 2


class Boss(LevelPart):
    t_s: Seconds
    hp_multiplier: float = Field(1.0, ge=0.25, le=2)


class Fire(LevelPart):
    """Settings for every enemy's fire."""

    rate_multiplier: float = Field(1.0, ge=0.05, le=8)
    speed_multiplier: float = Field(1.0, ge=0.5, le=2)


class Pacing(LevelPart):
    """Fire eases after each hit and stiffens while none comes, by a factor within these bounds."""

    hits_a_minute: float = Field(5.0, ge=0.5, le=30, description="The rate that it steers toward.")
    lowest: float = Field(0.1, ge=0.05, le=1)
    highest: float = Field(6.0, ge=1, le=8)


class Level(LevelPart):
    """A level of the shooter."""

    name: str = Field(min_length=1, max_length=60)
    about: str = Field("", max_length=2000)
    made_by: str = Field("", max_length=200, description="The director of a generated level.")
    cap_s: float = Field(130.0, ge=1, le=c.MAX_SECONDS, description="When play times out.")
    fire: Fire = Fire()
    pacing: Pacing | None = Field(None, exclude_if=lambda pacing: pacing is None)
    boss: Boss | None = None
    waves: tuple[Wave, ...] = Field(min_length=1, max_length=c.MAX_WAVES)
    rewards: tuple[Reward, ...] = Field((), max_length=c.MAX_REWARDS)

    @model_validator(mode="after")
    def _fits_the_engine(self) -> Self:
        timed = {"waves": self.waves, "rewards": self.rewards, "boss": filter(None, [self.boss])}
        for field, parts in timed.items():
            late = [part.t_s for part in parts if part.t_s >= self.cap_s]  # type: ignore[attr-defined]
            if late:
                raise ValueError(f"{field}: t_s {late[0]:g} is not before cap_s {self.cap_s:g}")
        counts = np.array([wave.count for wave in self.waves])
        if counts.sum() > c.MAX_LEVEL_ENEMIES:
            raise ValueError(f"waves: {counts.sum()} enemies in all; at most {c.MAX_LEVEL_ENEMIES}")
        starts = np.array([wave.t_s for wave in self.waves])
        ends = starts + [wave.longest_stay_s() for wave in self.waves]
        present = ((starts <= starts[:, None]) & (starts[:, None] <= ends)) @ counts
        if present.max() >= c.MAX_ENEMIES:  # one place is kept for the boss
            raise ValueError(
                f"waves: up to {present.max()} enemies at once at {starts[present.argmax()]:g} s; "
                f"at most {c.MAX_ENEMIES - 1}"
            )
        return self

    @functools.cached_property
    def spec(self) -> str:
        """The level as JSON."""
        return self.model_dump_json()

    @functools.cached_property
    def key(self) -> str:
        """The level's name in the warehouse. Only a built-in level goes by its bare name."""
        if self.name in BUILT_IN and self.spec == built_in(self.name).spec:
            return self.name
        return f"{self.name}-{digest(self.spec)[:12]}"

    def changed(self, **fields: Any) -> "Level":
        """A validated copy."""
        return Level(**{name: getattr(self, name) for name in Level.model_fields} | fields)

    def first(self, seconds: float) -> "Level":
        """The level, ending after this long."""
        if seconds >= self.cap_s:
            return self
        return self.changed(
            cap_s=seconds,
            waves=[wave for wave in self.waves if wave.t_s < seconds],
            rewards=[reward for reward in self.rewards if reward.t_s < seconds],
            boss=self.boss if self.boss and self.boss.t_s < seconds else None,
        )

    def pack(self, plan: layout.Plan) -> None:
        """Write the level into a zeroed `layout.PLAN`."""
        plan.cap = _frame(self.cap_s)
        plan.boss_frame = _frame(self.boss.t_s) if self.boss else -1
        plan.boss_hp = self.boss.hp_multiplier if self.boss else 1.0
        plan.fire_rate, plan.bullet_speed = self.fire.rate_multiplier, self.fire.speed_multiplier
        if self.pacing:
            plan.aimed_hits = self.pacing.hits_a_minute / (60 * c.FPS)
            plan.lowest_pace, plan.highest_pace = self.pacing.lowest, self.pacing.highest
        plan.n_waves, plan.n_rewards = len(self.waves), len(self.rewards)
        plan.waves[: len(self.waves)] = [
            (
                _frame(wave.t_s),
                c.ENEMIES.index(wave.kind),
                wave.count,
                c.FORMATIONS.index(wave.formation),
                c.MOVEMENTS.index(wave.movement),
                wave.x,
                wave.hp_multiplier,
                wave.fire_interval_multiplier,
            )
            for wave in sorted(self.waves, key=lambda wave: wave.t_s)
        ]
        for i, reward in enumerate(sorted(self.rewards, key=lambda reward: reward.t_s)):
            plan.rewards[i] = (_frame(reward.t_s), c.REWARDS.index(reward.kind), reward.x)


class StoredLevel(NamedTuple):
    """A level as the warehouse has it: cheap to keep by the thousand and to send to an actor."""

    key: str
    spec: str

    def parsed(self) -> Level:
        return Level.model_validate_json(self.spec)


def _frame(seconds: float) -> int:
    return round(seconds * c.FPS)


@functools.cache
def built_in(name: str) -> Level:
    if name in SHORT_PROBES:
        return Level.model_validate(SHORT_PROBES[name])
    return Level.model_validate_json((Path(__file__).parent / f"levels/{name}.json").read_bytes())


def load_level(name_or_file: str) -> Level:
    """A built-in level by name, or the level in a JSON file."""
    if name_or_file in BUILT_IN:
        return built_in(name_or_file)
    path = Path(name_or_file)
    if not path.exists():
        raise PlaytellError(
            f"Unknown level {name_or_file!r}: use {', '.join(BUILT_IN)}, or a JSON file's path."
        )
    text = read_text(path, "level file", MAX_FILE_BYTES)
    try:
        json.loads(text, object_pairs_hook=_refuse_repeated_keys)
        return Level.model_validate_json(text, strict=True)
    except ValidationError as error:
        raise PlaytellError(f"Level file {path}: {first_problem(error)}.") from None
    except (ValueError, RecursionError) as error:
        raise PlaytellError(f"Level file {path} is not valid JSON: {error}.") from None


def _refuse_repeated_keys(pairs: list[tuple[str, object]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise ValueError(f"the key {key!r} appears twice in one object")
        seen.add(key)
