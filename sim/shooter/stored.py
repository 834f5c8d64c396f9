"""Playing a stored session again: a person's from its controls, and a bot's from its seed."""

from typing import Any, NamedTuple

import numpy as np

from infra.errors import PlaytellError
from sim.contract import Session
from sim.shooter import layout, playing
from sim.shooter.description import GAME
from sim.shooter.level import Level
from warehouse import Workspace


class Recording(NamedTuple):
    level: Level
    seed: int
    pressed: np.ndarray


def recording(workspace: Workspace, session_id: str) -> Recording:
    found: list[dict[str, Any]] = workspace.rows(
        """SELECT spec, seed, policy, pressed,
                  (SELECT map(list(trait), list(value)) FROM truth WHERE session_id = $1) AS traits
           FROM sessions JOIN levels USING (game, game_version, level) LEFT JOIN controls USING (session_id)
           WHERE session_id = $1 AND game = $2 AND game_version = $3""",
        [session_id, GAME.name, GAME.version],
    )
    if not found:
        raise PlaytellError(f"{session_id!r} is not a session of this version of the shooter.")
    (row,) = found
    level = Level.model_validate_json(row["spec"])
    if row["pressed"] is not None:
        pressed = np.frombuffer(row["pressed"], layout.blank(layout.CONTROLS).dtype).copy()
    elif row["policy"] in playing.MINDLESS:
        pressed = playing.mindless_controls(row["policy"], row["seed"])
        (record,) = playing.play_mindless([Session(level, row["policy"], {}, row["seed"])])
        pressed = pressed[: record.frames]
    else:
        pressed = playing.controls_of(Session(level, row["policy"], row["traits"], row["seed"]))
    return Recording(level, row["seed"], pressed)
