"""A family that nothing is trained or tuned on, and that shares no code with those that are.

It watches where bullets will cross its row, and sidesteps toward what it wants. It answers late,
with timed taps of eight keys, and now and then looks away.
"""

import math

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter.engine.basics import berserk_ready, clamp, missile_ready
from sim.shooter.layout import BotState, World
from sim.splitmix import uniform

_WORRY_FRAMES, _WORRY_PIXELS = 40.0, 36.0
_SESSION_EFFECT = 0.05  # at most, either way


@rule
def draw_body(bot: BotState) -> None:
    """Draw how slow the player is, and this session's effect on each trait."""
    bot.taps.slowness = uniform(bot.body, 0.85, 1.15)
    bot.dodge = clamp(bot.dodge + uniform(bot, -_SESSION_EFFECT, _SESSION_EFFECT), 0.0, 1.0)
    bot.collector = clamp(bot.collector + uniform(bot, -_SESSION_EFFECT, _SESSION_EFFECT), 0.0, 1.0)
    bot.aggression = clamp(
        bot.aggression + uniform(bot, -_SESSION_EFFECT, _SESSION_EFFECT), 0.0, 1.0
    )
    bot.skill = clamp(bot.skill + uniform(bot, -_SESSION_EFFECT, _SESSION_EFFECT), 0.0, 1.0)


@rule
def _worry(dx: float, dy: float, vx: float, vy: float, room: float, travel: float) -> float:
    """Score a hazard that will cross the ship's row, if the ship sets off sideways by `travel`."""
    wait = -dy / max(vy, 0.01)
    if not -3.0 < wait < _WORRY_FRAMES:
        return 0.0
    reach = c.SHIP_SPEED * max(wait, 0.0)
    passing = dx + vx * wait - clamp(travel, -reach, reach)
    return max(room - abs(passing), 0.0) / (10.0 + wait)


@rule
def _fear(bot: BotState, world: World, x: float, travel: float, lag: float) -> float:
    """Score all that will be on the screen when the keys go down. Poor dodgers overlook some bullets."""
    bullets, y, total = world.bullets, world.ship.y, 0.0
    for i in range(bullets.count):
        vx, vy = 1.0 * bullets.vx[i], 1.0 * bullets.vy[i]
        if vy * 37.0 % 1.0 < 0.45 + 0.6 * bot.dodge:
            dx, dy = bullets.x[i] + vx * lag - x, bullets.y[i] + vy * lag - y
            total += _worry(dx, dy, vx, vy, _WORRY_PIXELS, travel)
    for i in range(world.n_enemies):
        enemy = world.enemies[i]
        dx, dy = enemy.x + enemy.vx * lag - x, enemy.y + enemy.vy * lag - y
        total += _worry(dx, dy, enemy.vx, enemy.vy, _WORRY_PIXELS + enemy.radius, travel)
    return total


@rule
def _wanted_x(bot: BotState, world: World) -> float:
    taps = bot.taps
    if world.frame >= taps.whim_until:
        taps.whim_until = world.frame + uniform(bot, 60.0, 200.0)
        taps.greedy = uniform(bot, 0.0, 1.0) < bot.collector
    for i in range(world.n_pickups * taps.greedy):
        if abs(world.pickups[i].rest_x - world.ship.x) < 220.0:
            return world.pickups[i].rest_x
    for i in range(world.n_enemies):
        if world.enemies[i].seen and world.enemies[i].y < world.ship.y - 200.0:
            return world.enemies[i].x
    return c.WIDTH / 2


@rule
def _plan_taps(bot: BotState, world: World, lag: float) -> None:
    taps = bot.taps
    x = world.ship.x + c.SHIP_SPEED * clamp(taps.across, -lag, lag)
    y = world.ship.y + c.SHIP_SPEED * clamp(taps.along, -lag, lag)
    wanted, across, least = _wanted_x(bot, world), 0.0, math.inf
    for step in range(-3, 4):
        travel = 28.0 * step
        unease = _fear(bot, world, x, travel, lag) + 0.001 * abs(wanted - x - travel)
        if unease < least and c.SHIP_LEFT <= x + travel <= c.SHIP_RIGHT:
            across, least = travel, unease
    along = 650.0 - 220.0 * bot.aggression + uniform(bot, -25.0, 25.0) - y
    taps.next_across = across * uniform(bot, 0.8, 1.2) / c.SHIP_SPEED
    taps.next_along = 0.0 if abs(along) < 24.0 else along / c.SHIP_SPEED


@rule
def _key(frames_left: float) -> int:
    return int(frames_left >= 1.0) - int(frames_left <= -1.0)


@rule
def think(bot: BotState, world: World) -> None:
    taps, controls = bot.taps, bot.controls
    if world.frame >= bot.decide_at:
        lag = (20.0 - 10.0 * bot.dodge) * taps.slowness
        taps.across, taps.along = taps.next_across, taps.next_along
        _plan_taps(bot, world, lag)
        bot.decide_at = world.frame + lag
        if uniform(bot, 0.0, 1.0) < 0.1 - 0.095 * bot.dodge:
            bot.decide_at += uniform(bot, 20.0, 70.0)
    across, along = _key(taps.across), _key(taps.along)
    taps.across, taps.along = taps.across - across, taps.along - along
    controls.dx, controls.dy = across * c.FULL_STICK, along * c.FULL_STICK
    urge = bot.skill / (1.2 - bot.skill) / 300.0
    crowded = world.n_visible + world.bullets.count >= 8
    controls.missile = crowded and missile_ready(world) and uniform(bot, 0.0, 1.0) < urge
    controls.berserk = (
        world.n_visible > 0 and berserk_ready(world) and uniform(bot, 0.0, 1.0) < urge
    )
