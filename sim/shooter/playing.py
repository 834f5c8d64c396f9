"""Playing the compiled game from Python."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from infra.digests import derive_seed
from infra.errors import PlaytellError
from sim.contract import BODIES, Session
from sim.shooter import constants as c
from sim.shooter import kernel, layout
from sim.shooter.level import Level, StoredLevel

TRAITS = ("dodge", "collector", "aggression", "skill")
_PLANS_KEPT = 2000


def _plans(levels: Sequence[Level | StoredLevel]) -> np.ndarray:
    plans = layout.blank(layout.PLAN, len(levels))
    for place, level in enumerate(levels):
        if isinstance(level, StoredLevel):
            plans[place] = _plan_of(level)
        else:
            level.pack(plans[place])
    return plans


@functools.lru_cache(_PLANS_KEPT)
def _plan_of(level: StoredLevel) -> layout.Plan:
    """Parsing a level takes about as long as playing it, and a study plays each one in many batches."""
    return _plans([level.parsed()])[0]


def _refuse_overflow(record: layout.RecorderState, level: Level) -> None:
    if record.overflows:
        raise PlaytellError(
            f"Level {level.key!r} put more than {c.MAX_BULLETS} bullets or {c.MAX_PICKUPS} pickups "
            "in play at once. Lower fire.rate_multiplier, or thin its waves or rewards."
        )


def play_bots(sessions: Sequence[Session], pressed: np.ndarray | None = None) -> np.ndarray:
    """Play the sessions in a single call of the kernel, and return a `layout.RECORD` for each."""
    levels = {session.level.key: session.level for session in sessions}
    index = {key: i for i, key in enumerate(levels)}
    bots = layout.blank(layout.BOT_STATE, len(sessions))
    policies = [session.policy.partition("-hiding-") for session in sessions]
    bots["policy"] = [layout.FAMILIES.index(family) for family, _, _ in policies]
    bots["hides"] = [float(hidden or 0) for _, _, hidden in policies]
    # The bot has its own random stream, so the world depends on nothing of it but its controls.
    bots["random_state"] = [derive_seed("mind", session.seed) for session in sessions]
    bots["body"]["random_state"] = [session.seed % BODIES for session in sessions]
    for trait in TRAITS:
        bots[trait] = [session.traits[trait] for session in sessions]
    records = layout.blank(layout.RECORD, len(sessions))
    kernel.play_bots(
        layout.blank(layout.WORLD),
        _plans(list(levels.values())),
        np.array([index[session.level.key] for session in sessions], np.int64),
        np.array([session.seed for session in sessions], np.int64),
        bots,
        records,
        layout.blank(layout.CONTROLS, 0) if pressed is None else pressed,
    )
    for i in np.flatnonzero(records["overflows"]).tolist():
        _refuse_overflow(records[i], sessions[i].level)
    return records


def controls_of(session: Session) -> np.ndarray:
    """Return what the bot pressed, frame by frame."""
    pressed = layout.blank(layout.CONTROLS, c.MAX_SECONDS * c.FPS)
    return pressed[: play_bots([session], pressed)[0].frames]


class Playthrough:
    """One session driven from outside, by a recording or a person."""

    def __init__(self, level: Level, seed: int) -> None:
        self.level, self.seed = level, seed
        self._plans = _plans([level])
        self._worlds = layout.blank(layout.WORLD)
        self.records = layout.blank(layout.RECORD)
        self._make_views()
        self.advance(layout.blank(layout.CONTROLS, 0))

    def _make_views(self) -> None:
        """The same memory without attribute access, which is several times slower than indexing."""
        self.plain_world = self._worlds.view(layout.WORLD)[0]
        self.plain_record = self.records.view(layout.RECORD)[0]

    def __getstate__(self) -> dict[str, Any]:
        """A copied view would have memory of its own, which the kernel never writes."""
        views = ("plain_world", "plain_record")
        return {name: value for name, value in vars(self).items() if name not in views}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_views()

    @property
    def world(self) -> layout.World:
        return self._worlds[0]

    def advance(self, pressed: np.ndarray) -> None:
        """Play one frame for each `layout.CONTROLS` in `pressed`, or until the session ends."""
        kernel.play_controls(self._worlds, self._plans, self.seed, self.records, pressed)
        _refuse_overflow(self.records[0], self.level)


MINDLESS = ("idle", "random")


def mindless_controls(policy: str, seed: int) -> np.ndarray:
    """Make controls: none at all, or a random stick held for 1 to 60 frames, with random buttons."""
    pressed, rng = layout.blank(layout.CONTROLS, c.MAX_SECONDS * c.FPS), np.random.default_rng(seed)
    if policy == "random":
        held = round(60 ** rng.random())
        for axis in ("dx", "dy"):
            pushes = rng.integers(-c.FULL_STICK, c.FULL_STICK + 1, len(pressed) // held + 1)
            pressed[axis] = pushes.repeat(held)[: len(pressed)]
        for button in ("missile", "berserk"):
            pressed[button] = rng.random(len(pressed)) < 10 ** rng.uniform(-3, 0)
    return pressed


def play_mindless(sessions: Sequence[Session]) -> np.ndarray:
    """Record play that has no traits behind it, on which to test the out-of-distribution flag."""
    records = layout.blank(layout.RECORD, len(sessions))
    for i, session in enumerate(sessions):
        playthrough = Playthrough(session.level, session.seed)
        playthrough.advance(mindless_controls(session.policy, session.seed))
        records[i] = playthrough.records[0]
    return records
