"""The `keyboard` and `pointer` families: a heuristic or utility policy, in a body like a person's.

A body is drawn for each player and stays theirs. A session effect on each trait is drawn for each
session. `layout.BODY` says what each quantity is. They are drawn from wide ranges, so that a reader
which learns from these bots cannot rely on any one way of moving.
"""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.bots.moves import lerp
from sim.shooter.engine.basics import berserk_ready, clamp, missile_ready
from sim.shooter.layout import BotState, World
from sim.splitmix import uniform

_SHARE_HEURISTIC = 0.6  # The others follow the utility policy.
_SHARE_WITH_OWN_TIMING = 0.75  # The others use abilities only when their policy would.
_MOST_SESSION_RANGE = (
    0.1  # A session effect is the sum of two uniform draws within a player's range.
)


@rule
def _expressed(bot: BotState, trait: float, session_range: float) -> float:
    """Distort a trait by the player's own slope and intercept, and add a session effect."""
    own = 0.5 + (trait - 0.5) * uniform(bot.body, 0.8, 1.2) + uniform(bot.body, -0.08, 0.08)
    return clamp(
        own
        + uniform(bot, -session_range, session_range)
        + uniform(bot, -session_range, session_range),
        0.0,
        1.0,
    )


@rule
def draw_body(bot: BotState) -> None:
    """Draw the player's body, and the traits that they show in this session."""
    body = bot.body
    body.keys = bot.policy == layout.KEYBOARD
    bot.policy = layout.HEURISTIC if uniform(body, 0.0, 1.0) < _SHARE_HEURISTIC else layout.UTILITY

    session_range = uniform(body, 0.0, _MOST_SESSION_RANGE)
    bot.dodge = _expressed(bot, bot.dodge, session_range)
    bot.collector = _expressed(bot, bot.collector, session_range)
    bot.collector *= uniform(body, 0.55, 1.1)  # Wanting an orb is not reaching it.
    bot.aggression = _expressed(bot, bot.aggression, session_range)
    bot.skill = _expressed(bot, bot.skill, session_range)

    # A poor dodger reacts later. Everyone looks further ahead, to make up for their lag.
    body.lag = int(lerp(12.0, 2.0, bot.dodge) * uniform(body, 0.2, 1.3))
    body.further_sight = uniform(body, 10.0, 50.0) + 5.0 * body.lag
    # The body supplies some of the clumsiness, so the policy needs less of it.
    bot.dodge = lerp(uniform(body, 0.0, 0.4), 1.0, bot.dodge)

    body.row_shift = uniform(body, -35.0, 35.0)
    body.row_shift += uniform(body, -50.0, 30.0) * (bot.aggression - 0.3)
    body.lapses = lerp(0.25, 0.01, bot.dodge) * uniform(body, 0.0, 1.0) / c.FPS
    body.tremor = uniform(body, 0.0, 10.0)
    body.briskness = uniform(body, 0.3, 0.9)
    body.slack = uniform(body, 3.0, 12.0)
    body.haste = uniform(body, 0.6, 1.5)
    if uniform(body, 0.0, 1.0) >= _SHARE_WITH_OWN_TIMING:
        body.haste = 0.0
    body.crowd = int(uniform(body, 1.0, 12.0))
    body.fumbles = max(uniform(body, -0.3, 0.3), 0.0)
    body.hand_x, body.hand_y = c.START_X, c.START_Y


@rule
def _follow(bot: BotState, world: World) -> None:
    """Move the hand toward where the policy aimed a moment ago, unless attention has lapsed."""
    body = bot.body
    now, then = world.frame % layout.MOST_LAG, (world.frame - body.lag) % layout.MOST_LAG
    body.aimed_x[now], body.aimed_y[now] = bot.target_x, bot.target_y
    if uniform(bot, 0.0, 1.0) < body.lapses:
        body.away_until = world.frame + uniform(bot, 15.0, 75.0)
    if world.frame >= max(body.away_until, body.lag):
        share = 1.0 if body.keys else body.briskness
        body.hand_x += share * (body.aimed_x[then] - body.hand_x)
        body.hand_y += share * (body.aimed_y[then] - body.hand_y)
    if world.frame % 8 == 0:
        body.shake_x = uniform(bot, -body.tremor, body.tremor)
        body.shake_y = uniform(bot, -body.tremor, body.tremor)


@rule
def _key(gap: float, slack: float) -> int:
    return c.FULL_STICK * (int(gap > slack) - int(gap < -slack))


@rule
def _presses(bot: BotState, ready: bool, tempted: bool) -> bool:
    """Press at a moment of their own, since people cannot see when the recorder counts an offer."""
    urge = bot.body.haste * bot.skill * (1.0 + 3.0 * bot.skill**2) / (5.0 * c.FPS)
    return tempted and uniform(bot, 0.0, 1.0) < urge * (1.0 if ready else bot.body.fumbles)


@rule
def act(bot: BotState, world: World) -> None:
    body, controls = bot.body, bot.controls
    _follow(bot, world)
    dx, dy = body.hand_x + body.shake_x - world.ship.x, body.hand_y + body.shake_y - world.ship.y
    if body.keys:
        controls.dx, controls.dy = _key(dx, body.slack), _key(dy, body.slack)
    else:
        scale = c.FULL_STICK / max(abs(dx), abs(dy), c.SHIP_SPEED)
        controls.dx, controls.dy = int(dx * scale), int(dy * scale)
    if body.haste > 0.0:
        crowded = world.n_visible + world.bullets.count >= body.crowd
        controls.missile = _presses(bot, missile_ready(world), crowded)
        controls.berserk = _presses(bot, berserk_ready(world), world.n_visible > 0)
