"""The utility family: the same tendencies by other means.

It has no desires, vetoes or thresholds, and every bot sees as far and decides as often as any
other. Traits are weights in one sum, and the bot makes the move whose noisy sum is highest.
"""

import math

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter.bots.moves import aim_at, lerp, meets_wall, survey
from sim.shooter.layout import BotState, World
from sim.shooter.openings import berserk_opening, missile_opening
from sim.splitmix import uniform

_SIGHT = 135.0
_LOOKAHEAD_FRAMES = 0.5 * c.FPS
_ENEMY_WEIGHT = 0.1  # of lining up with an enemy
_NOISE = 0.12  # the most that is added to a move's worth, either way


@rule
def _nearest_pickup_x(world: World) -> float:
    """Return the x of the nearest pickup, or NaN if there is none."""
    best = math.nan
    for i in range(world.n_pickups):
        x = world.pickups[i].rest_x
        if not abs(best - world.ship.x) <= abs(x - world.ship.x):
            best = x
    return best


@rule
def _nearest_enemy_x(world: World) -> float:
    """Return the x of the nearest enemy that is well ahead of the ship, or NaN if there is none."""
    best = math.nan
    for i in range(world.n_enemies):
        enemy = world.enemies[i]
        ahead = enemy.seen and world.ship.y - enemy.y > 120.0
        if ahead and not abs(best - world.ship.x) <= abs(enemy.x - world.ship.x):
            best = enemy.x
    return best


@rule
def _pull(x: float, toward: float) -> float:
    """The worth of being at x, in long steps short of `toward`."""
    return 0.0 if math.isnan(toward) else abs(x - toward) * (-1.0 / 72.0)


@rule
def _decide(bot: BotState, world: World) -> None:
    bot.decide_at += uniform(bot, 8.0, 16.0)
    ship, moves = world.ship, bot.moves
    pickup_x, enemy_x = _nearest_pickup_x(world), _nearest_enemy_x(world)
    row = lerp(635.0, 435.0, bot.aggression) + bot.body.row_shift
    fear = lerp(0.04, lerp(0.11, 0.27, bot.dodge), bot.dodge)
    greed = lerp(0.0, 0.21, bot.collector)
    survey(moves, world, ship.x, row, _SIGHT + bot.body.further_sight, _LOOKAHEAD_FRAMES)
    best, most = 0, -math.inf
    for k in range(moves.count):
        x, y = ship.x + moves.dx[k], ship.y + moves.dy[k]
        threat = 2.0 / (1.0 + moves.contact[k] * 0.08) + 0.2 * moves.worst[k]
        worth = (
            greed * _pull(x, pickup_x) + _ENEMY_WEIGHT * _pull(x, enemy_x) + 0.25 * _pull(y, row)
        )
        worth += 0.03 * _pull(x, c.WIDTH / 2) - fear * threat + uniform(bot, -_NOISE, _NOISE)
        if worth > most and not meets_wall(world, moves, k, 6.0):
            best, most = k, worth
    aim_at(bot, ship.x + moves.dx[best], ship.y + moves.dy[best])


@rule
def _worth_using(bot: BotState, world: World) -> bool:
    """An ability is worth more on a crowded screen, and is weighed against keeping it."""
    crowd = min(world.n_visible + world.bullets.count, 30) / 30.0
    keeping = uniform(bot, 0.0, 0.6) + uniform(bot, 0.0, 0.4)
    return lerp(0.05, 0.85, bot.skill) + 0.1 * crowd > keeping


@rule
def think(bot: BotState, world: World) -> None:
    if world.frame >= bot.decide_at:
        _decide(bot, world)
    bot.controls.missile = missile_opening(world) and _worth_using(bot, world)
    bot.controls.berserk = berserk_opening(world) and _worth_using(bot, world)
