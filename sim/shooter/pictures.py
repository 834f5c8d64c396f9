"""A scene as an array of pixels. Each kind of thing has its own shape as well as its own colour."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from sim.shooter import constants as c

_ENEMIES = ("#9db2d9", "#c3d98a", "#f0a93c", "#ee6fa8", "#b083f0", "#f0625d")
_PICKUPS = ("#5ee6a8", "#ffd75e", "#7cd7ff")


def picture(scene: Mapping[str, Any]) -> np.ndarray:
    """Height × width × RGB."""
    image = Image.new("RGB", (int(c.WIDTH), int(c.HEIGHT)), "#0a0e1e")
    pen = ImageDraw.Draw(image)
    for x, y, kind, _ in scene["pickups"]:
        pen.regular_polygon((x, y, 11), (16, 4, 3)[kind], outline=_PICKUPS[kind], width=3)
    for x, y in scene["shots"]:
        pen.line((x, y - 8, x, y + 8), "#58b4ff", 3)
    for x, y, _, _, kind, *_ in scene["enemies"]:
        pen.regular_polygon((x, y, float(c.ENEMY_WIDTH[kind]) / 2), 3 + kind, 180, _ENEMIES[kind])
    colour = "#ffd75e" if scene["berserk"] else "#ffffff" if scene["shield"] else "#58b4ff"
    pen.regular_polygon((*scene["ship"], 2 * c.SHIP_RADIUS), 3, fill=colour)
    for x, y, *_ in scene["bullets"]:
        pen.circle((x, y), c.BULLET_RADIUS, "#ffe3e0", "#ff5a4d", 2)
    pen.rectangle((8, 8, 8 + max(scene["hp"], 0), 14), "#5ee6a8")
    for i in range(scene["missiles"]):
        pen.rectangle((8 + 10 * i, 20, 13 + 10 * i, 30), _PICKUPS[c.MISSILE_GIFT])
    return np.array(image)
