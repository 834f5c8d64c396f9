"""The player's ship: moving, being hit, the gun and the two abilities."""

import math

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.engine.basics import announce, berserk_ready, clamp, is_berserk, missile_ready
from sim.shooter.engine.damage import damage_enemy
from sim.shooter.layout import Controls, World


@rule
def move_ship(world: World, controls: Controls) -> None:
    """Full stick is full speed in every direction, for bots and people alike."""
    dx, dy = 1.0 * controls.dx, 1.0 * controls.dy
    scale = c.SHIP_SPEED / c.FULL_STICK
    if dx * dx + dy * dy > c.FULL_STICK**2:
        scale = c.SHIP_SPEED / math.sqrt(dx * dx + dy * dy)
    ship = world.ship
    ship.x = clamp(ship.x + dx * scale, c.SHIP_LEFT, c.SHIP_RIGHT)
    ship.y = clamp(ship.y + dy * scale, c.SHIP_TOP, c.SHIP_BOTTOM)


@rule
def hit_ship(world: World) -> None:
    ship = world.ship
    if is_berserk(world) or world.frame < ship.shield_until:
        return
    ship.hp -= c.HIT_DAMAGE
    ship.shield_until = world.frame + c.SHIELD_FRAMES
    announce(world, layout.HIT, ship.hp)


@rule
def go_berserk(world: World) -> None:
    if berserk_ready(world):
        world.ship.berserk_until = world.frame + c.BERSERK_FRAMES
        world.ship.berserk_ready_at = world.frame + c.BERSERK_CYCLE_FRAMES
        announce(world, layout.WENT_BERSERK, 0)


@rule
def launch_missile(world: World) -> None:
    """A missile wipes out every bullet and damages every enemy on the screen."""
    if not missile_ready(world):
        return
    world.ship.missiles -= 1
    world.ship.missile_ready_at = world.frame + c.MISSILE_RELOAD_FRAMES
    world.bullets.count = 0
    announce(world, layout.LAUNCHED, world.ship.missiles)
    for i in range(world.n_enemies - 1, -1, -1):
        if world.enemies[i].seen:
            damage_enemy(world, i, c.MISSILE_DAMAGE, layout.ENEMY_BLASTED)


@rule
def fire_gun(world: World) -> None:
    """The gun fires upward by itself."""
    if world.frame % c.SHOT_FRAMES == 0:
        shot = world.shots[world.n_shots]
        shot.x, shot.y = world.ship.x, world.ship.y
        world.n_shots += 1


@rule
def _enemy_at(world: World, x: float, y: float) -> int:
    for i in range(world.n_enemies):
        enemy = world.enemies[i]
        reach = enemy.radius + c.SHOT_HALF_WIDTH
        if (max(abs(enemy.x - x), abs(enemy.y - y)) < reach) & enemy.seen:
            return i
    return -1


@rule
def _strike(world: World, index: int) -> None:
    enemy = world.enemies[index]
    if not enemy.shot:
        enemy.shot = True
        announce(world, layout.ENEMY_ENGAGED, enemy.serial)
    damage = 1.0 + c.GUN_STEP * world.ship.gun
    if is_berserk(world):
        damage_enemy(world, index, damage * c.BERSERK_DAMAGE, layout.ENEMY_BURNED)
    else:
        damage_enemy(world, index, damage, layout.ENEMY_SHOT_DOWN)


@rule
def move_shots(world: World) -> None:
    for i in range(world.n_shots - 1, -1, -1):
        shot = world.shots[i]
        shot.y -= c.SHOT_SPEED
        struck = _enemy_at(world, shot.x, shot.y)
        if struck >= 0:
            _strike(world, struck)
        if struck >= 0 or shot.y < 0.0:
            world.n_shots -= 1
            world.shots[i] = world.shots[world.n_shots]
