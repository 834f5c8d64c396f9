"""Orbs and gifts.

A pickup drifts to the ship's row and waits there, off to one side. Taking it is then a sideways
detour wherever the ship flies, which keeps collecting apart from pressing forward.
"""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.engine.basics import announce, clamp, new_serial
from sim.shooter.layout import Pickup, World
from sim.splitmix import uniform


@rule
def offer_pickup(world: World, kind: int, x: float, y: float, rest_x: float) -> None:
    if world.n_pickups == c.MAX_PICKUPS:
        world.overflows += 1
        return
    pickup = world.pickups[world.n_pickups]
    world.n_pickups += 1
    pickup.kind, pickup.x, pickup.y = kind, x, y
    pickup.placed = rest_x == x  # by the level; a kill throws its orb aside
    pickup.rest_x = clamp(rest_x, c.SHIP_LEFT, c.SHIP_RIGHT)
    arrives_at = world.frame + int(abs(world.ship.y - y) / c.PICKUP_DRIFT)
    pickup.expires_at = arrives_at + (c.ORB_FRAMES if kind == c.ORB else c.GIFT_FRAMES)
    pickup.serial = new_serial(world)
    announce(world, layout.ORB_OFFERED if kind == c.ORB else layout.GIFT_OFFERED, pickup.serial)


@rule
def drop_orb(world: World, x: float, y: float) -> None:
    """A kill throws its orb sideways, or the ship below would take it without choosing to."""
    throw = uniform(world, 100.0, 190.0)
    if uniform(world, 0.0, 1.0) < 0.5:
        throw = -throw
    if not c.SHIP_LEFT <= x + throw <= c.SHIP_RIGHT:
        throw = -throw
    offer_pickup(world, c.ORB, x, y, x + throw)


@rule
def _collect(world: World, pickup: Pickup) -> None:
    ship = world.ship
    if pickup.kind == c.ORB:
        announce(world, layout.ORB_PICKED, pickup.serial)
    elif pickup.kind == c.GUN_GIFT:
        ship.gun = min(ship.gun + 1, c.MAX_GUN)
        announce(world, layout.GUN_PICKED, pickup.serial)
    else:
        ship.missiles = min(ship.missiles + 1, c.MAX_MISSILES)
        announce(world, layout.MISSILE_PICKED, pickup.serial)


@rule
def move_pickups(world: World) -> None:
    ship = world.ship
    for i in range(world.n_pickups - 1, -1, -1):
        pickup = world.pickups[i]
        pickup.x += clamp(pickup.rest_x - pickup.x, -c.PICKUP_DRIFT, c.PICKUP_DRIFT)
        pickup.y += clamp(ship.y - pickup.y, -c.PICKUP_DRIFT, c.PICKUP_DRIFT)
        dx, dy = pickup.x - ship.x, pickup.y - ship.y
        if dx * dx + dy * dy < c.PICKUP_DISTANCE**2:
            _collect(world, pickup)
        elif world.frame >= pickup.expires_at:
            fate = layout.ORB_EXPIRED if pickup.kind == c.ORB else layout.GIFT_EXPIRED
            announce(world, fate, pickup.serial)
        else:
            continue
        world.n_pickups -= 1
        world.pickups[i] = world.pickups[world.n_pickups]
