"""The world as something to draw. `draw.js` is the other half of this format."""

from pathlib import Path
from typing import Any

import numpy as np

from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.playing import Playthrough, controls_of
from sim.subjects import Session

_FRAMES_PER_SCENE = 6


def drawing_script() -> str:
    return (Path(__file__).parent / "draw.js").read_text("utf-8")


def _rows(*columns: np.ndarray) -> list[list[int]]:
    return np.rint(np.column_stack(columns)).astype(int).tolist()


def scene(world: layout.World) -> dict[str, Any]:
    """Whole numbers only. Velocities are tenths of a pixel a frame, so a viewer can fill gaps."""
    ship, frame = world.ship, int(world.frame)
    enemies, pickups = world.enemies[: world.n_enemies], world.pickups[: world.n_pickups]
    shots, bullets, live = world.shots[: world.n_shots], world.bullets, slice(world.bullets.count)
    return {
        "frame": frame,
        "ship": [round(ship.x), round(ship.y)],
        "hp": int(ship.hp),
        "missiles": int(ship.missiles),
        # Frames left of each state.
        "shield": max(int(ship.shield_until) - frame, 0),
        "blast": max(int(ship.missile_ready_at) - frame, 0),
        "berserk": max(int(ship.berserk_until) - frame, 0),
        "recharge": max(int(ship.berserk_ready_at) - frame, 0),
        "enemies": _rows(
            enemies["x"],
            enemies["y"],
            10 * enemies["vx"],
            10 * enemies["vy"],
            enemies["kind"],
            100 * enemies["hp"] / enemies["full_hp"],
        ),
        "bullets": _rows(
            bullets.x[live], bullets.y[live], 10 * bullets.vx[live], 10 * bullets.vy[live]
        ),
        "shots": _rows(shots["x"], shots["y"]),
        "pickups": _rows(pickups["x"], pickups["y"], pickups["kind"], pickups["serial"]),
    }


def film(session: Session) -> dict[str, Any]:
    """A bot's session as ten scenes a second."""
    pressed, playthrough, scenes = (
        controls_of(session),
        Playthrough(session.level, session.seed),
        [],
    )
    for start in range(0, len(pressed), _FRAMES_PER_SCENE):
        playthrough.advance(pressed[start : start + _FRAMES_PER_SCENE])
        scenes.append(scene(playthrough.world))
    return {
        "width": c.WIDTH,
        "height": c.HEIGHT,
        "fps": c.FPS,
        "framesPerScene": _FRAMES_PER_SCENE,
        "rules": {
            "maxHp": c.MAX_HP,
            "shotSpeed": c.SHOT_SPEED,
            "berserkCycle": c.BERSERK_CYCLE_FRAMES,
            "blastFrames": c.MISSILE_RELOAD_FRAMES,
            "enemies": c.ENEMIES,
            "enemyWidths": c.ENEMY_WIDTH.tolist(),
            "pickups": c.REWARDS,
        },
        "scenes": scenes,
    }
