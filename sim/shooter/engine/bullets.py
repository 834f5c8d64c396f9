"""Enemy bullets: flight, hits and grazes."""

import math

import numpy as np

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.engine.basics import announce
from sim.shooter.engine.ship import hit_ship
from sim.shooter.layout import World

_SWEEP_FRAMES = 8


@rule
def add_bullet(world: World, x: float, y: float, vx: float, vy: float) -> None:
    bullets = world.bullets
    i = bullets.count
    if i == c.MAX_BULLETS:
        world.overflows += 1
        return
    bullets.x[i], bullets.y[i], bullets.vx[i], bullets.vy[i] = x, y, vx, vy
    bullets.passed[i] = False
    bullets.count += 1


@rule
def _remove_bullet(world: World, i: int) -> None:
    bullets = world.bullets
    bullets.count -= 1
    last = bullets.count
    bullets.x[i], bullets.y[i] = bullets.x[last], bullets.y[last]
    bullets.vx[i], bullets.vy[i] = bullets.vx[last], bullets.vy[last]
    bullets.passed[i] = bullets.passed[last]


@rule
def _fly(world: World) -> float:
    """Advance every bullet, and return the distance from the ship to the nearest."""
    bullets = world.bullets
    ship_x, ship_y = np.float32(world.ship.x), np.float32(world.ship.y)
    nearest = np.int32(c.FAR**2)  # a minimum over integers vectorises, and over floats does not
    for i in range(bullets.count):
        bullets.x[i] += bullets.vx[i]
        bullets.y[i] += bullets.vy[i]
        dx, dy = bullets.x[i] - ship_x, bullets.y[i] - ship_y
        nearest = min(nearest, np.int32(dx * dx + dy * dy))
    return math.sqrt(nearest)


@rule
def _touch_ship(world: World) -> None:
    """A bullet that reaches the ship is spent. One that turns away close by is a graze, once."""
    bullets = world.bullets
    for i in range(bullets.count - 1, -1, -1):
        dx, dy = bullets.x[i] - world.ship.x, bullets.y[i] - world.ship.y
        squared = dx * dx + dy * dy
        if squared >= c.GRAZE_DISTANCE**2:
            continue
        if squared < c.HIT_DISTANCE**2:
            hit_ship(world)
            _remove_bullet(world, i)
        elif not bullets.passed[i] and dx * bullets.vx[i] + dy * bullets.vy[i] > 0.0:
            bullets.passed[i] = True
            announce(world, layout.GRAZED, 0)


@rule
def _sweep(world: World) -> None:
    bullets = world.bullets
    for i in range(bullets.count - 1, -1, -1):
        if not (0.0 <= bullets.x[i] <= c.WIDTH and 0.0 <= bullets.y[i] <= c.HEIGHT):
            _remove_bullet(world, i)


@rule
def move_bullets(world: World) -> None:
    world.nearest_bullet = _fly(world)
    if world.nearest_bullet < c.GRAZE_DISTANCE:
        _touch_ship(world)
    if world.frame % _SWEEP_FRAMES == 0:
        _sweep(world)
