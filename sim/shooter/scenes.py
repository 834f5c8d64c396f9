"""The world as something to draw. `draw.js` is the other half of this format."""

from pathlib import Path
from typing import Any

import numpy as np

from sim.shooter import constants as c
from sim.shooter.level import Level
from sim.shooter.playing import Playthrough

_KILLS = ("gun_kills", "berserk_kills", "missile_kills")


def drawing_script() -> str:
    return (Path(__file__).parent / "draw.js").read_text("utf-8")


def _rows(*columns: np.ndarray) -> list[list[int]]:
    return np.rint(columns).astype(int).T.tolist()


def scene(playthrough: Playthrough) -> dict[str, Any]:
    """Whole numbers only. Velocities are tenths of a pixel a frame, so a viewer can fill gaps."""
    world, counts = playthrough.plain_world, playthrough.plain_record["windows"]
    ship, frame = world["ship"], int(world["frame"])
    enemies = world["enemies"][: world["n_enemies"]]
    pickups = world["pickups"][: world["n_pickups"]]
    shots, bullets = world["shots"][: world["n_shots"]], world["bullets"]
    x, y, vx, vy = (bullets[name][: bullets["count"]] for name in ("x", "y", "vx", "vy"))
    return {
        "frame": frame,
        "ship": [round(ship["x"]), round(ship["y"])],
        "hp": int(ship["hp"]),
        "gun": int(ship["gun"]),
        "missiles": int(ship["missiles"]),
        "kills": sum(sum(counts[name].tolist()) for name in _KILLS),
        "orbs": sum(counts["orbs_picked"].tolist()),
        # Frames left of each state.
        "shield": max(int(ship["shield_until"]) - frame, 0),
        "blast": max(int(ship["missile_ready_at"]) - frame, 0),
        "berserk": max(int(ship["berserk_until"]) - frame, 0),
        "recharge": max(int(ship["berserk_ready_at"]) - frame, 0),
        "enemies": _rows(
            enemies["x"],
            enemies["y"],
            10 * enemies["vx"],
            10 * enemies["vy"],
            enemies["kind"],
            100 * enemies["hp"] / enemies["full_hp"],
            enemies["serial"],
        ),
        "bullets": _rows(x, y, 10 * vx, 10 * vy),
        "shots": _rows(shots["x"], shots["y"]),
        "pickups": _rows(pickups["x"], pickups["y"], pickups["kind"], pickups["serial"]),
    }


def setting(level: Level) -> dict[str, Any]:
    """What a viewer needs besides the scenes. It says nothing of whom the level was made for."""
    return {
        "width": c.WIDTH,
        "height": c.HEIGHT,
        "fps": c.FPS,
        "capFrames": round(level.cap_s * c.FPS),
        "rules": {
            "maxHp": c.MAX_HP,
            "maxMissiles": c.MAX_MISSILES,
            "shieldFrames": c.SHIELD_FRAMES,
            "shotSpeed": c.SHOT_SPEED,
            "shipRadius": c.SHIP_RADIUS,
            "berserkCycle": c.BERSERK_CYCLE_FRAMES,
            "blastFrames": c.MISSILE_RELOAD_FRAMES,
            "enemies": c.ENEMIES,
            "enemyWidths": c.ENEMY_WIDTH.tolist(),
            "pickups": c.REWARDS,
        },
    }


def film(level: Level, seed: int, pressed: np.ndarray, frames_per_scene: int = 6) -> dict[str, Any]:
    """A session played again from its controls."""
    playthrough, scenes = Playthrough(level, seed), []
    for start in range(0, len(pressed), frames_per_scene):
        playthrough.advance(pressed[start : start + frames_per_scene])
        scenes.append(scene(playthrough))
    return setting(level) | {"framesPerScene": frames_per_scene, "scenes": scenes}
