"""A paced level eases its fire after each hit, and stiffens it while none comes.

It changes only how often enemies fire and how fast new bullets fly. A hit is always a hit.
"""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.engine.basics import announce, clamp
from sim.shooter.layout import Plan, World

_LOG_EASING = 0.47  # ln(EASING), since kernels use no libm
EASING = 1.6  # the pace that is sought falls by this factor for each hit beyond the aim
FASTEST_CHANGE = 1.008  # in a frame
_OWED = 2.5  # how far beyond a bound the sought pace may go, so that the level can turn back soon
_CROWDED = c.MAX_BULLETS // 2


@rule
def keep_pace(world: World, plan: Plan) -> None:
    sought = world.sought_pace * (1.0 + _LOG_EASING * plan.aimed_hits)
    for i in range(world.n_happenings):
        if world.happenings[i].what == layout.HIT:
            sought /= EASING
    world.sought_pace = clamp(sought, plan.lowest_pace / _OWED, plan.highest_pace * _OWED)
    if world.bullets.count > _CROWDED:
        sought = 0.0
    pace = clamp(sought, world.pace / FASTEST_CHANGE, world.pace * FASTEST_CHANGE)
    world.pace = clamp(pace, plan.lowest_pace, plan.highest_pace)
    if world.frame % c.PACE_NOTE_FRAMES == c.PACE_NOTE_FRAMES // 2:
        announce(world, layout.PACED, int(100.0 * world.pace + 0.5))


@rule
def bullet_haste(world: World) -> float:
    """The best players dodge any number of ordinary bullets, so a high pace also speeds them up."""
    return 1.0 + 0.5 * max(world.pace - 1.0, 0.0) / (world.pace + 1.0)
