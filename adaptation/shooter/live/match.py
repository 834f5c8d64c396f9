"""One level being played by a person."""

import secrets
from datetime import UTC, datetime
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from adaptation.shooter.live.link import PageLink
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.level import Level
from sim.shooter.playing import Playthrough

_Push = Annotated[float, Field(ge=-1, le=1)]
_Place = Annotated[float, Field(ge=-c.HEIGHT, le=2 * c.HEIGHT)]


class PageInput(BaseModel):
    """The browser's one message. Directions hold until the next, and a button is pressed once."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    dx: _Push = 0
    dy: _Push = 0
    toward: tuple[_Place, _Place] | None = None  # where a mouse or finger wants the ship
    missile: bool = False
    berserk: bool = False
    paused: bool = False
    seen: int | None = None  # the tick of a message that has just arrived


class Match:
    """A level in progress, with the controls that were pressed in each frame."""

    def __init__(
        self, player: str, stage: str, level: Level, scripted: bool, seed: int | None = None
    ) -> None:
        self.player, self.stage, self.level, self.scripted = player, stage, level, scripted
        self.id, self.started_at = secrets.token_hex(10), datetime.now(UTC)
        self.playthrough = Playthrough(level, secrets.randbits(52) if seed is None else seed)
        self.held, self.frames, self.link = PageInput(), 0, PageLink()
        self._missile = self._berserk = False
        self._pressed = layout.blank(layout.CONTROLS, c.MAX_SECONDS * c.FPS)

    @property
    def over(self) -> bool:
        return bool(self.playthrough.plain_world["outcome"] != c.PLAYING)

    @property
    def pressed(self) -> np.ndarray:
        return self._pressed[: self.frames]

    def take(self, message: PageInput) -> None:
        self.held = message
        self._missile |= message.missile and not message.paused
        self._berserk |= message.berserk and not message.paused

    def rewind(self) -> None:
        """Undo what the player never saw, and pause."""
        if self.link.frames_seen < self.frames:
            self.frames = self.link.frames_seen
            self.playthrough = Playthrough(self.level, self.playthrough.seed)
            self.playthrough.advance(self.pressed)
        self.held, self._missile, self._berserk = PageInput(paused=True), False, False

    def _stick(self) -> tuple[int, int]:
        """A pointer only pushes the stick, so the engine holds it to the same speed as anyone."""
        dx, dy = self.held.dx, self.held.dy
        if self.held.toward:
            ship = self.playthrough.plain_world["ship"]
            dx, dy = self.held.toward[0] - ship["x"], self.held.toward[1] - ship["y"]
            reach = max(abs(dx), abs(dy), c.SHIP_SPEED)
            dx, dy = dx / reach, dy / reach
        return int(dx * c.FULL_STICK), int(dy * c.FULL_STICK)

    def step(self) -> None:
        self._pressed[self.frames] = *self._stick(), self._missile, self._berserk
        self._missile = self._berserk = False
        self.playthrough.advance(self._pressed[self.frames : self.frames + 1])
        self.frames += 1
