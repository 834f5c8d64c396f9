"""The heuristic family: each trait enters one channel.

`collector` and `aggression` decide what the bot wants, `dodge` how well it moves, and `skill`
whether it uses an ability that is on offer.
"""

import math

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter.bots.moves import TO_GOAL, aim_at, lerp, meets_wall, survey
from sim.shooter.hazards import danger
from sim.shooter.layout import BotState, World
from sim.shooter.openings import berserk_opening, missile_opening
from sim.splitmix import uniform

_DESIRE_FRAMES = 2 * c.FPS  # It draws what it wants afresh this often.
_CAUTION_FRAMES = 0.6 * c.FPS  # It leaves the way to its goal if that would meet a hazard so soon.
_VETO_FRAMES = 0.18 * c.FPS  # It makes no move that would meet a hazard or a wall so soon.
# A bot that wants nothing roams about as much as one that fights. If it sat still, fighters would
# run over more orbs by accident, and aggression would look like collecting.
_PATROL_FRAMES = 80
_REST_Y = 630.0
_STANDOFF = 150.0  # It chases only enemies that are at least this far ahead.
_HOMING = 0.001  # danger a bot accepts to end one pixel nearer its goal


@rule
def _draw_desires(bot: BotState) -> None:
    bot.wants_pickups = uniform(bot, 0.0, 1.0) < bot.collector
    bot.wants_fight = uniform(bot, 0.0, 1.0) < bot.aggression


@rule
def _urgent_pickup(world: World) -> tuple[float, float]:
    """The x and the frames left of the first pickup to expire, among those still in reach."""
    x, deadline = 0.0, math.inf
    for i in range(world.n_pickups):
        pickup = world.pickups[i]
        left = pickup.expires_at - world.frame
        if abs(pickup.rest_x - world.ship.x) < left * c.SHIP_SPEED and left < deadline:
            x, deadline = pickup.rest_x, left
    return x, deadline


@rule
def _urgent_enemy(world: World) -> tuple[float, float]:
    """The x to fire from and the frames left of the first enemy to leave, among those ahead."""
    x, deadline = 0.0, math.inf
    for i in range(world.n_enemies):
        enemy = world.enemies[i]
        ahead = world.ship.y - enemy.y
        if not enemy.seen or ahead < _STANDOFF:
            continue
        left = (c.HEIGHT - enemy.y) / c.ENEMY_SPEED[enemy.kind]
        if enemy.movement == c.HOVER:
            left += max(enemy.leave_at - world.frame, 0)
        if left < deadline:
            x, deadline = enemy.x + enemy.vx * ahead / c.SHOT_SPEED, left
    return x, deadline


@rule
def _choose_goal(bot: BotState, world: World) -> tuple[float, float, float]:
    """Where the wanted objective with the earliest deadline is, and how keen the bot is on it."""
    x, y, keenness, deadline = bot.patrol_x, _REST_Y, 0.0, math.inf
    if bot.wants_fight:
        y = lerp(540.0, 420.0, bot.aggression)
        enemy_x, enemy_deadline = _urgent_enemy(world)
        if enemy_deadline < deadline:
            x, keenness, deadline = enemy_x, bot.aggression, enemy_deadline
    if bot.wants_pickups:
        pickup_x, pickup_deadline = _urgent_pickup(world)
        if pickup_deadline < deadline:
            x, keenness = pickup_x, bot.collector
    return min(max(x, c.SHIP_LEFT), c.SHIP_RIGHT), y + bot.body.row_shift, keenness


@rule
def _safest_move(bot: BotState, world: World, goal_x: float, goal_y: float) -> int:
    """The least dangerous move that is not vetoed, or else the one that collides last."""
    moves = bot.moves
    best, least, latest = -1, math.inf, 0
    for k in range(moves.count):
        if moves.contact[k] > moves.contact[latest]:
            latest = k
        if moves.contact[k] < _VETO_FRAMES or meets_wall(world, moves, k, _VETO_FRAMES):
            continue
        astray = abs(world.ship.x + moves.dx[k] - goal_x) + abs(world.ship.y + moves.dy[k] - goal_y)
        cost = danger(moves.worst[k], moves.total[k]) + _HOMING * astray
        if cost < least:
            best, least = k, cost
    return best if best >= 0 else latest


@rule
def _decide(bot: BotState, world: World) -> None:
    # A better dodger decides more often, sees further, looks further ahead and aims more exactly.
    bot.decide_at += lerp(0.420, 0.080, bot.dodge) * c.FPS
    sight = lerp(96.0, 104.0, bot.dodge) + bot.body.further_sight
    lookahead = lerp(0.25, 0.7, bot.dodge) * c.FPS
    noise = lerp(22.0, 10.0, bot.dodge)
    x, y, keenness = _choose_goal(bot, world)
    survey(bot.moves, world, x, y, sight, lookahead)
    if bot.moves.contact[TO_GOAL] <= _CAUTION_FRAMES * (1.0 - 0.5 * keenness):
        k = _safest_move(bot, world, x, y)
        x, y = world.ship.x + bot.moves.dx[k], world.ship.y + bot.moves.dy[k]
    aim_at(bot, x + uniform(bot, -noise, noise), y + uniform(bot, -noise, noise))


@rule
def think(bot: BotState, world: World) -> None:
    if world.frame % _DESIRE_FRAMES == 0:
        _draw_desires(bot)
    if world.frame % _PATROL_FRAMES == 0:
        bot.patrol_x = uniform(bot, 50.0, c.WIDTH - 50.0)
    if world.frame >= bot.decide_at:
        _decide(bot, world)
    bot.controls.missile = missile_opening(world) and uniform(bot, 0.0, 1.0) < bot.skill
    bot.controls.berserk = berserk_opening(world) and uniform(bot, 0.0, 1.0) < bot.skill
