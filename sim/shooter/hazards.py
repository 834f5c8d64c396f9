"""The geometry of danger. A hazard is at offset (dx, dy), moving at (vx, vy), with a radius.

Everything is float32 and free of branches, so that a loop over candidate moves vectorises.
"""

import numpy as np

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter.layout import World

f32 = np.float32

MARGIN = f32(110.0)
NEVER = f32(np.inf)
CROWDING = f32(0.15)
_ZERO, _TINY = f32(0.0), f32(1e-9)
_THREAT_FRAMES = f32(0.25 * c.FPS)
_RECORDED_LOOKAHEAD = f32(0.5 * c.FPS)


@rule
def closeness(dx: f32, dy: f32, vx: f32, vy: f32, radius: f32, lookahead: f32) -> f32:
    """0 if the hazard stays a margin away within the lookahead, 1 if it touches, more if worse."""
    per_speed = f32(-1.0) / (vx * vx + vy * vy + _TINY)
    t = min(max((dx * vx + dy * vy) * per_speed, _ZERO), lookahead)
    x, y = dx + t * vx, dy + t * vy
    miss = np.sqrt(x * x + y * y) - radius
    return max((MARGIN - miss) * (f32(1.0) / MARGIN), _ZERO)


@rule
def danger(worst: f32, total: f32) -> f32:
    """The closest hazard counts in full, and the others a little."""
    return worst + CROWDING * (total - worst)


@rule
def time_to_contact(dx: f32, dy: f32, vx: f32, vy: f32, radius: f32) -> f32:
    """Frames until first contact: 0 if touching already, and infinite if never."""
    gap = dx * dx + dy * dy - radius * radius
    closing = -(dx * vx + dy * vy)
    discriminant = closing * closing - (vx * vx + vy * vy) * gap
    t = gap / (closing + np.sqrt(max(discriminant, _ZERO)) + _TINY)
    t = t if (closing > _ZERO) & (discriminant >= _ZERO) else NEVER
    return t if gap > _ZERO else _ZERO


@rule
def danger_at(world: World, x: float, y: float) -> f32:
    """The danger from bullets over the next half second, for a ship that stayed at this point."""
    bullets = world.bullets
    worst = total = _ZERO
    for i in range(bullets.count):
        dx, dy = bullets.x[i] - f32(x), bullets.y[i] - f32(y)
        near = closeness(
            dx, dy, bullets.vx[i], bullets.vy[i], f32(c.HIT_DISTANCE), _RECORDED_LOOKAHEAD
        )
        worst, total = max(worst, near), total + near
    return danger(worst, total)


@rule
def on_collision_course(world: World, vx: float, vy: float) -> bool:
    """Whether a bullet would hit within a quarter second, if the ship kept this velocity."""
    bullets, coming = world.bullets, np.int64(0)
    x, y, ship_vx, ship_vy = f32(world.ship.x), f32(world.ship.y), f32(vx), f32(vy)
    for i in range(bullets.count):
        dx, dy = bullets.x[i] - x, bullets.y[i] - y
        closing_x, closing_y = bullets.vx[i] - ship_vx, bullets.vy[i] - ship_vy
        coming += (
            time_to_contact(dx, dy, closing_x, closing_y, f32(c.HIT_DISTANCE)) < _THREAT_FRAMES
        )
    return bool(coming > 0)
