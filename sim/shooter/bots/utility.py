"""The utility family: the same tendencies by other means.

It has no desires, vetoes or thresholds, and every bot sees as far and decides as often as any
other. Traits are weights in one sum, and the bot makes the move whose noisy sum is highest.
"""

import math

from sim.chance import uniform
from sim.compiling import rule
from sim.shooter import constants as c
from sim.shooter.bots.moves import aim_at, lerp, meets_wall, survey
from sim.shooter.layout import Mind, World
from sim.shooter.openings import berserk_opening, missile_opening

_SIGHT = 135.0
_LOOKAHEAD_FRAMES = 0.5 * c.FPS
_ZEAL = 0.1
_WHIM = 0.12


@rule
def _nearest_pickup_x(world: World) -> float:
    """NaN when there is none."""
    best = math.nan
    for i in range(world.n_pickups):
        x = world.pickups[i].rest_x
        if not abs(best - world.ship.x) <= abs(x - world.ship.x):
            best = x
    return best


@rule
def _nearest_enemy_x(world: World) -> float:
    """Among enemies well ahead of the ship. NaN when there is none."""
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
def _decide(mind: Mind, world: World) -> None:
    mind.decide_at += uniform(mind, 8.0, 16.0)
    ship, moves = world.ship, mind.moves
    pickup_x, enemy_x = _nearest_pickup_x(world), _nearest_enemy_x(world)
    row = lerp(635.0, 435.0, mind.aggression) + mind.body.row_shift
    fear = lerp(0.04, lerp(0.11, 0.27, mind.dodge), mind.dodge)
    greed = lerp(0.0, 0.21, mind.collector)
    survey(moves, world, ship.x, row, _SIGHT + mind.body.further_sight, _LOOKAHEAD_FRAMES)
    best, most = 0, -math.inf
    for k in range(moves.count):
        x, y = ship.x + moves.dx[k], ship.y + moves.dy[k]
        threat = 2.0 / (1.0 + moves.contact[k] * 0.08) + 0.2 * moves.worst[k]
        worth = greed * _pull(x, pickup_x) + _ZEAL * _pull(x, enemy_x) + 0.25 * _pull(y, row)
        worth += 0.03 * _pull(x, c.WIDTH / 2) - fear * threat + uniform(mind, -_WHIM, _WHIM)
        if worth > most and not meets_wall(world, moves, k, 6.0):
            best, most = k, worth
    aim_at(mind, ship.x + moves.dx[best], ship.y + moves.dy[best])


@rule
def _worth_using(mind: Mind, world: World) -> bool:
    """An ability is worth more on a crowded screen, and is weighed against keeping it."""
    crowd = min(world.n_visible + world.bullets.count, 30) / 30.0
    keeping = uniform(mind, 0.0, 0.6) + uniform(mind, 0.0, 0.4)
    return lerp(0.05, 0.85, mind.skill) + 0.1 * crowd > keeping


@rule
def think(mind: Mind, world: World) -> None:
    if world.frame >= mind.decide_at:
        _decide(mind, world)
    mind.controls.missile = missile_opening(world) and _worth_using(mind, world)
    mind.controls.berserk = berserk_opening(world) and _worth_using(mind, world)
