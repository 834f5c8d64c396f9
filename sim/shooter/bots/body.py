"""The `keyboard` and `pointer` families: a heuristic or utility mind, in a body that is like a person's.

A body is drawn for each player and stays theirs. Its mood is drawn for each session.
"""

from sim.chance import uniform
from sim.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.bots.moves import lerp
from sim.shooter.engine.basics import berserk_ready, clamp, missile_ready
from sim.shooter.layout import Mind, World


@rule
def _expressed(mind: Mind, trait: float, mood: float) -> float:
    """People show one trait more strongly or weakly than each other, and than on other days."""
    own = 0.5 + (trait - 0.5) * uniform(mind.body, 0.8, 1.2) + uniform(mind.body, -0.08, 0.08)
    return clamp(own + uniform(mind, -mood, mood) + uniform(mind, -mood, mood), 0.0, 1.0)


@rule
def wake(mind: Mind) -> None:
    body = mind.body
    body.keys = mind.policy == layout.KEYBOARD
    mind.policy = layout.HEURISTIC if uniform(body, 0.0, 1.0) < 0.6 else layout.UTILITY
    mood = uniform(body, 0.0, 0.1)
    mind.dodge, mind.collector = (
        _expressed(mind, mind.dodge, mood),
        _expressed(mind, mind.collector, mood),
    )
    mind.collector *= uniform(body, 0.55, 1.1)  # wanting an orb is not reaching it
    mind.aggression, mind.skill = (
        _expressed(mind, mind.aggression, mood),
        _expressed(mind, mind.skill, mood),
    )
    body.lag = int(lerp(12.0, 2.0, mind.dodge) * uniform(body, 0.2, 1.3))
    body.further_sight = uniform(body, 10.0, 50.0) + 5.0 * body.lag
    mind.dodge = lerp(
        uniform(body, 0.0, 0.4), 1.0, mind.dodge
    )  # the body supplies some of the clumsiness
    body.row_shift = uniform(body, -35.0, 35.0) + uniform(body, -50.0, 30.0) * (
        mind.aggression - 0.3
    )
    body.lapses = lerp(0.25, 0.01, mind.dodge) * uniform(body, 0.0, 1.0) / c.FPS
    body.tremor, body.briskness = uniform(body, 0.0, 10.0), uniform(body, 0.3, 0.9)
    body.slack = uniform(body, 3.0, 12.0)
    body.haste = uniform(body, 0.6, 1.5) * (uniform(body, 0.0, 1.0) < 0.75)
    body.crowd, body.fumbles = int(uniform(body, 1.0, 12.0)), max(uniform(body, -0.3, 0.3), 0.0)
    body.hand_x, body.hand_y = c.START_X, c.START_Y


@rule
def _follow(mind: Mind, world: World) -> None:
    """The hand goes where the mind aimed a moment ago, unless attention has lapsed."""
    body = mind.body
    now, then = world.frame % layout.MOST_LAG, (world.frame - body.lag) % layout.MOST_LAG
    body.aimed_x[now], body.aimed_y[now] = mind.target_x, mind.target_y
    if uniform(mind, 0.0, 1.0) < body.lapses:
        body.away_until = world.frame + uniform(mind, 15.0, 75.0)
    if world.frame >= max(body.away_until, body.lag):
        share = 1.0 if body.keys else body.briskness
        body.hand_x += share * (body.aimed_x[then] - body.hand_x)
        body.hand_y += share * (body.aimed_y[then] - body.hand_y)
    if world.frame % 8 == 0:
        body.shake_x = uniform(mind, -body.tremor, body.tremor)
        body.shake_y = uniform(mind, -body.tremor, body.tremor)


@rule
def _key(gap: float, slack: float) -> int:
    return c.FULL_STICK * (int(gap > slack) - int(gap < -slack))


@rule
def _presses(mind: Mind, ready: bool, tempted: bool) -> bool:
    """At a moment of their own, since people cannot see when the recorder counts an offer."""
    urge = mind.body.haste * mind.skill * (1.0 + 3.0 * mind.skill**2) / (5.0 * c.FPS)
    return tempted and uniform(mind, 0.0, 1.0) < urge * (1.0 if ready else mind.body.fumbles)


@rule
def act(mind: Mind, world: World) -> None:
    body, controls = mind.body, mind.controls
    _follow(mind, world)
    dx, dy = body.hand_x + body.shake_x - world.ship.x, body.hand_y + body.shake_y - world.ship.y
    if body.keys:
        controls.dx, controls.dy = _key(dx, body.slack), _key(dy, body.slack)
    else:
        scale = c.FULL_STICK / max(abs(dx), abs(dy), c.SHIP_SPEED)
        controls.dx, controls.dy = int(dx * scale), int(dy * scale)
    if body.haste > 0.0:
        crowded = world.n_visible + world.bullets.count >= body.crowd
        controls.missile = _presses(mind, missile_ready(world), crowded)
        controls.berserk = _presses(mind, berserk_ready(world), world.n_visible > 0)
