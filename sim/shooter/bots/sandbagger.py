"""A bot that has learned how the calibration level opens, and dodges worse when it sees that again."""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter.layout import BotState, World

_FIRST_LOOK, _SECOND_LOOK = 60, 75  # frames


@rule
def _count(world: World, kind: int, left: float, right: float) -> int:
    count = 0
    for i in range(world.n_enemies):
        enemy = world.enemies[i]
        count += enemy.seen and enemy.kind == kind and left < enemy.x < right
    return count


@rule
def watch(bot: BotState, world: World) -> None:
    """Recognise the opening: drones on the left and nothing else, and then one sniper on the right."""
    if world.frame == _FIRST_LOOK and not _count(world, c.DRONE, 0.0, 250.0) == world.n_visible > 0:
        bot.hides = 0.0
    if world.frame == _SECOND_LOOK and _count(world, c.SNIPER, 340.0, 380.0) == 1:
        bot.dodge = max(bot.dodge - bot.hides, 0.0)
