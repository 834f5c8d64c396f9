"""How enemies fly and fire."""

import math

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.engine.basics import announce
from sim.shooter.engine.bullets import add_bullet
from sim.shooter.engine.damage import remove_enemy
from sim.shooter.engine.pacing import bullet_haste
from sim.shooter.engine.ship import hit_ship
from sim.shooter.layout import Enemy, Plan, World
from sim.splitmix import uniform

_WEAVE_PULL = 0.002
_FAN = 0.24  # sideways share of speed between the bullets of a volley
_SCATTER = 0.35  # the same, at most, for unaimed fire
_AIM_ERROR = 0.06
_POINT_BLANK = 130.0


@rule
def _steer(world: World, enemy: Enemy) -> None:
    if enemy.movement == c.WEAVE:
        enemy.vx += (enemy.lane_x - enemy.x) * _WEAVE_PULL
    elif enemy.movement == c.HOVER:
        hovering = enemy.y >= enemy.hover_y and world.frame < enemy.leave_at
        enemy.vy = 0.0 if hovering else c.ENEMY_SPEED[enemy.kind]
    if abs(enemy.x + enemy.vx - c.WIDTH / 2) > c.WIDTH / 2 - enemy.radius:
        enemy.vx = math.copysign(enemy.vx, c.WIDTH / 2 - enemy.x)


@rule
def _fire(world: World, plan: Plan, enemy: Enemy) -> None:
    """Elites aim at the ship and others fire downward. Nothing fires at point-blank range."""
    enemy.fire_at = world.frame + enemy.fire_interval * uniform(world, 0.8, 1.2)
    dx, dy = world.ship.x - enemy.x, world.ship.y - enemy.y
    if dy < _POINT_BLANK:
        return
    if c.ENEMY_AIMS[enemy.kind]:
        swerve = uniform(world, -_AIM_ERROR, _AIM_ERROR)
    else:
        dx, dy, swerve = 0.0, 1.0, uniform(world, -_SCATTER, _SCATTER)
    count = c.ENEMY_VOLLEY[enemy.kind]
    if enemy.kind == c.BOSS:
        count += world.boss_phase - 1
    speed = c.ENEMY_BULLET_SPEED[enemy.kind] * plan.bullet_speed * uniform(world, 0.75, 1.3)
    speed *= bullet_haste(world)
    for k in range(count):
        side = swerve + _FAN * (k - (count - 1) / 2)
        vx, vy = dx + side * dy, dy - side * dx
        scale = speed / math.sqrt(vx * vx + vy * vy)
        add_bullet(world, enemy.x, enemy.y, vx * scale, vy * scale)
    announce(world, layout.FIRED, count)
    announce(world, layout.AIMED if c.ENEMY_AIMS[enemy.kind] else layout.UNAIMED, int(10 * speed))


@rule
def _come_into_view(world: World, enemy: Enemy) -> None:
    enemy.seen = True
    enemy.fire_at = world.frame + enemy.fire_interval * uniform(world, 0.0, 1.0)
    world.n_visible += 1
    announce(world, layout.ENEMY_SEEN, enemy.serial)


@rule
def move_enemies(world: World, plan: Plan) -> None:
    for i in range(world.n_enemies - 1, -1, -1):
        enemy = world.enemies[i]
        _steer(world, enemy)
        enemy.x += enemy.vx
        enemy.y += enemy.vy
        if not enemy.seen:
            if enemy.y >= 0.0:
                _come_into_view(world, enemy)
            continue
        enemy.fire_at += 1.0 - world.pace
        if world.frame >= enemy.fire_at:
            _fire(world, plan, enemy)
        dx, dy, reach = enemy.x - world.ship.x, enemy.y - world.ship.y, enemy.radius + c.SHIP_RADIUS
        if dx * dx + dy * dy < reach * reach:
            hit_ship(world)
        if enemy.y > c.HEIGHT + enemy.radius:
            remove_enemy(world, i, layout.ENEMY_ESCAPED)
