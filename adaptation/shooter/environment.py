"""The shooter as a Gymnasium environment, whose episodes can be read and adapted to as live play is."""

import numbers
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces

from adaptation.shooter.live.journey import FREE
from adaptation.shooter.live.match import Match, PageInput
from adaptation.shooter.live.preparing import prepared_coach
from adaptation.shooter.live.records import LiveRecords
from adaptation.shooter.live.tables import outcome_of
from infra.errors import PlaytellError
from infra.settings import setting, workspace_path
from sim.lab import Job
from sim.shooter import constants as c
from sim.shooter.level import Level, load_level
from sim.shooter.pictures import picture
from sim.shooter.scenes import scene
from sim.shooter.simulator import Shooter
from warehouse.storage.landing import Writer

_NEXT = "next"
_FASTEST = 32.0  # pixels a frame
_PLACE, _SPEED = [(0, c.WIDTH), (0, c.HEIGHT)], [(-_FASTEST, _FASTEST)] * 2


class _ObservedList(NamedTuple):
    """A list of things on the screen, as an array that is padded with zeros."""

    count_name: str
    length: int
    bounds: Sequence[tuple[float, float]]  # of each column


_LISTS = {
    "bullets": _ObservedList("bullet_count", c.MAX_BULLETS, [*_PLACE, *_SPEED]),
    "enemies": _ObservedList("enemy_count", c.MAX_ENEMIES, [*_PLACE, *_SPEED, (0, c.BOSS), (0, 1)]),
    "pickups": _ObservedList("pickup_count", c.MAX_PICKUPS, [*_PLACE, (0, c.MISSILE_GIFT)]),
}
_COUNTS = {
    "hp": c.MAX_HP,
    "missiles": c.MAX_MISSILES,
    "missile_ready": 1,
    "berserk_ready": 1,
    "invulnerable": 1,
}
_REWARDS = {
    "gun_kills": 1,
    "berserk_kills": 1,
    "missile_kills": 1,
    "orbs_picked": 1,
    "hits": -c.HIT_DAMAGE,
}


def _box(bounds: Sequence[tuple[float, float]], *rows: int) -> spaces.Box:
    low, high = (
        np.tile(np.array(ends, np.float32), (*rows, 1)) for ends in zip(*bounds, strict=True)
    )
    return spaces.Box(low, high)


def _observation(world: Any) -> dict[str, Any]:
    ship, frame, bullets = world["ship"], world["frame"], world["bullets"]
    enemies = world["enemies"][: world["n_enemies"]]
    pickups = world["pickups"][: world["n_pickups"]]
    columns = {
        "bullets": [bullets[name][: bullets["count"]] for name in ("x", "y", "vx", "vy")],
        "enemies": [
            *(enemies[name] for name in ("x", "y", "vx", "vy", "kind")),
            enemies["hp"] / enemies["full_hp"],
        ],
        "pickups": [pickups[name] for name in ("x", "y", "kind")],
    }
    counts = {
        "hp": max(ship["hp"], 0),
        "missiles": ship["missiles"],
        "missile_ready": ship["missiles"] > 0 and frame >= ship["missile_ready_at"],
        "berserk_ready": frame >= ship["berserk_ready_at"],
        "invulnerable": frame < max(ship["berserk_until"], ship["shield_until"]),
    }
    seen = {"ship": np.array([ship["x"], ship["y"]], np.float32)}
    for name, (count, most, bounds) in _LISTS.items():
        x, y, *_ = columns[name]
        rows = np.column_stack(columns[name])[
            (x >= 0) & (x <= c.WIDTH) & (y >= 0) & (y <= c.HEIGHT)
        ]
        seen[name], counts[count] = np.zeros((most, len(bounds)), np.float32), len(rows)
        seen[name][: len(rows)] = rows
    return seen | {name: np.int64(count) for name, count in counts.items()}


class ShooterEnv(gymnasium.Env[dict[str, Any], np.ndarray]):
    """Made by `gymnasium.make("playtell:Shooter-v0", ...)`. See docs/agents.md."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": c.FPS / 4}  # noqa: RUF012

    def __init__(
        self,
        level: str | os.PathLike[str] = "standard",
        pacing: bool = True,
        workspace: str | os.PathLike[str] | None = None,
        player: str | None = None,
        frameskip: int = 4,
        render_mode: str | None = None,
    ) -> None:
        if not (isinstance(frameskip, numbers.Integral) and 1 <= frameskip <= c.FPS):
            raise PlaytellError(
                f"frameskip must be a whole number from 1 to {c.FPS}, not {frameskip!r}."
            )
        if render_mode not in (None, "rgb_array"):
            raise PlaytellError(f"render_mode can be 'rgb_array' or None, not {render_mode!r}.")
        if (workspace is None) != (player is None) or (level == _NEXT and workspace is None):
            raise PlaytellError("workspace and player go together, and level='next' needs them.")
        if not (
            player is None or (isinstance(player, str) and player.strip() and player.isprintable())
        ):
            raise PlaytellError(f"player must be a name, as text, not {player!r}.")
        self._level: Level | None = None if level == _NEXT else load_level(str(level))
        self._player: str = player or ""
        self._frameskip: int = int(frameskip)
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": c.FPS / frameskip}
        self.action_space = spaces.MultiDiscrete([3, 3, 2, 2])
        parts: dict[str, spaces.Space[Any]] = {"ship": _box(_PLACE)}
        for name, (count, most, bounds) in _LISTS.items():
            parts |= {name: _box(bounds, most), count: spaces.Discrete(most + 1)}
        self.observation_space = spaces.Dict(
            parts | {name: spaces.Discrete(most + 1) for name, most in _COUNTS.items()}
        )
        self._match: Match | None = None
        self._records: LiveRecords | None = None
        Shooter().prepare()
        if workspace is not None:
            job = Job(workspace=workspace_path(workspace), workers=setting("workers", None))
            self._records = LiveRecords(Writer(job.workspace), None, bool(pacing))
            self._records.coach = prepared_coach(job)

    def __getstate__(self) -> dict[str, Any]:
        """A copy stores nothing, since a planner's rollouts are not the player's episodes.

        With no workspace to ask for the next level, it stays on the one that was being played.
        """
        level = self._match.level if self._match else self._level
        return vars(self) | {"_records": None, "_level": level}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """An episode that was left unfinished is dropped."""
        super().reset(seed=seed)
        level_seed, info = int(self.np_random.integers(2**52)), dict[str, Any]()
        journey = self._records.journey(self._player) if self._records else None
        if self._level:
            self._match = Match(self._player, FREE, self._level, scripted=True, seed=level_seed)
        elif self._records and journey:
            self._match = self._records.start(self._player, scripted=True, seed=level_seed)
            info["difficulty"] = journey.levels[journey.slot].difficulty if journey.slot else 0.5
        else:
            raise PlaytellError(
                "This environment is closed or a copy, so it has no workspace to give the next level. "
                "Call reset() before copying it, or make another."
            )
        return _observation(self._match.playthrough.plain_world), info | {
            "level": self._match.level.key
        }

    def step(self, action: np.ndarray) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """Directions hold for the whole step, and a button is pressed once."""
        match = self._match
        if not match or match.over:
            raise gymnasium.error.ResetNeeded(
                "The episode is over, or has not begun: call reset()."
            )
        given = np.asarray(action)
        if not self.action_space.contains(given):
            raise PlaytellError(
                f"An action is four whole numbers, under 3, 3, 2 and 2, not {action!r:.60}."
            )
        across, along, missile, berserk = given.tolist()
        match.take(
            PageInput(dx=across - 1, dy=along - 1, missile=bool(missile), berserk=bool(berserk))
        )
        counts = match.playthrough.plain_record["windows"]

        def score() -> int:
            return sum(worth * sum(counts[name].tolist()) for name, worth in _REWARDS.items())

        before, info = score(), dict[str, Any]()
        for _ in range(self._frameskip):
            if not match.over:
                match.step()
        if match.over:
            if self._records:
                self._records.keep(match)
            info = {
                "outcome": outcome_of(match),
                "hits_per_minute": float(counts["hits"].sum() * 60 * c.FPS / match.frames),
                "session_id": match.id if self._records else None,
            }
        timed_out = info.get("outcome") == "TIMEOUT"
        return (
            _observation(match.playthrough.plain_world),
            float(score() - before),
            match.over and not timed_out,
            timed_out,
            info,
        )

    def render(self) -> Any:
        return picture(scene(self._match.playthrough)) if self.render_mode and self._match else None

    def close(self) -> None:
        if self._records:
            self._records.close()
        self._match = self._records = None
