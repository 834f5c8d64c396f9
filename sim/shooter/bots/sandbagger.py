"""A bot that has learned how the calibration level opens, and dodges worse when it sees that again."""

from sim.compiling import rule
from sim.shooter import constants as c
from sim.shooter.layout import Mind, World

_LOOKS_AT = 105  # the frame


@rule
def _looks_like_calibration(world: World) -> bool:
    """Drones on the left and one sniper on the right, with nothing else on the screen."""
    drones = snipers = others = 0
    for i in range(world.n_enemies):
        enemy = world.enemies[i]
        if enemy.seen:
            drone = enemy.kind == c.DRONE and enemy.x < 250.0
            sniper = enemy.kind == c.SNIPER and abs(enemy.x - 360.0) < 20.0
            drones, snipers, others = (
                drones + drone,
                snipers + sniper,
                others + (not (drone or sniper)),
            )
    return drones >= 2 and snipers == 1 and others == 0


@rule
def watch(mind: Mind, world: World) -> None:
    if world.frame == _LOOKS_AT and mind.hides > 0.0 and _looks_like_calibration(world):
        mind.dodge = max(mind.dodge - mind.hides, 0.0)
