"""What both bot families share: the moves they weigh, what those would meet, and steering."""

import math

import numpy as np

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter.engine.basics import clamp
from sim.shooter.hazards import NEVER, closeness, f32, time_to_contact
from sim.shooter.layout import N_MOVES, BotState, Moves, World

# Move 0 heads for the bot's goal. The rest are fixed steps: stay, six short and eight long.
TO_GOAL = 0
_STEP_X = np.array([0, 0, 36, -36, 26, -26, 26, -26, 72, -72, 0, 0, 51, -51, 51, -51], float)
_STEP_Y = np.array([0, 0, 0, 0, 26, 26, -26, -26, 0, 0, 72, -72, 51, 51, -51, -51], float)
_SHORT_STEP, _LONG_STEP = 36.0, 72.0


@rule
def lerp(low: float, high: float, share: float) -> float:
    return low + (high - low) * share


@rule
def _set_move(moves: Moves, k: int, dx: float, dy: float) -> None:
    moves.dx[k], moves.dy[k] = dx, dy
    pace = c.SHIP_SPEED / max(math.sqrt(dx * dx + dy * dy), _SHORT_STEP)
    moves.vx[k], moves.vy[k] = dx * pace, dy * pace
    moves.worst[k] = moves.total[k] = 0.0
    moves.contact[k] = NEVER


@rule
def _meet(moves: Moves, dx: f32, dy: f32, vx: f32, vy: f32, radius: f32, lookahead: f32) -> None:
    """Add one hazard to every move's account."""
    for k in range(moves.count):
        near = closeness(dx - moves.dx[k], dy - moves.dy[k], vx, vy, radius, lookahead)
        moves.worst[k] = max(moves.worst[k], near)
        moves.total[k] += near
        contact = time_to_contact(dx, dy, vx - moves.vx[k], vy - moves.vy[k], radius)
        moves.contact[k] = min(moves.contact[k], contact)


@rule
def survey(
    moves: Moves, world: World, goal_x: float, goal_y: float, sight: float, lookahead: float
) -> None:
    """Work out the danger and the time to contact of every move, from the hazards in sight."""
    ship, bullets = world.ship, world.bullets
    moves.count = N_MOVES
    for k in range(moves.count):
        _set_move(moves, k, _STEP_X[k], _STEP_Y[k])
    to_x, to_y = goal_x - ship.x, goal_y - ship.y
    share = _LONG_STEP / max(math.sqrt(to_x * to_x + to_y * to_y), _LONG_STEP)
    _set_move(moves, TO_GOAL, to_x * share, to_y * share)
    for i in range(bullets.count):
        dx, dy = bullets.x[i] - f32(ship.x), bullets.y[i] - f32(ship.y)
        if dx * dx + dy * dy < sight * sight:
            _meet(moves, dx, dy, bullets.vx[i], bullets.vy[i], f32(c.HIT_DISTANCE), f32(lookahead))
    for i in range(world.n_enemies):
        enemy = world.enemies[i]
        dx, dy = f32(enemy.x - ship.x), f32(enemy.y - ship.y)
        if dx * dx + dy * dy < sight * sight:
            radius = f32(enemy.radius + c.SHIP_RADIUS)
            _meet(moves, dx, dy, f32(enemy.vx), f32(enemy.vy), radius, f32(lookahead))


@rule
def meets_wall(world: World, moves: Moves, k: int, frames: float) -> bool:
    x, y = world.ship.x + moves.vx[k] * frames, world.ship.y + moves.vy[k] * frames
    return (x < c.SHIP_LEFT) | (x > c.SHIP_RIGHT) | (y < c.SHIP_TOP) | (y > c.SHIP_BOTTOM)


@rule
def steer(bot: BotState, world: World) -> None:
    """Push the stick toward the target, however stale that has become."""
    dx, dy = bot.target_x - world.ship.x, bot.target_y - world.ship.y
    scale = c.FULL_STICK / max(abs(dx), abs(dy), c.SHIP_SPEED)
    bot.controls.dx, bot.controls.dy = int(dx * scale), int(dy * scale)


@rule
def aim_at(bot: BotState, x: float, y: float) -> None:
    bot.target_x = clamp(x, c.SHIP_LEFT, c.SHIP_RIGHT)
    bot.target_y = clamp(y, c.SHIP_TOP, c.SHIP_BOTTOM)
