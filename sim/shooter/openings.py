"""When an ability counts as being on offer.

Each ability is checked every five seconds against thresholds that are the same for every player.
The recorder and the bots ask the same question of the world, so one recorded offer is one roll.
"""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter.engine.basics import berserk_ready, missile_ready
from sim.shooter.layout import World

CHECK_FRAMES = 5 * c.FPS
MISSILE_CHECK, BERSERK_CHECK = 4 * c.FPS, 2 * c.FPS
MISSILE_TARGETS = 5  # enemies and bullets on the screen


@rule
def missile_opening(world: World) -> bool:
    return (
        world.frame % CHECK_FRAMES == MISSILE_CHECK
        and missile_ready(world)
        and world.n_visible + world.bullets.count >= MISSILE_TARGETS
    )


@rule
def berserk_opening(world: World) -> bool:
    return (
        world.frame % CHECK_FRAMES == BERSERK_CHECK and berserk_ready(world) and world.n_visible > 0
    )
