"""Small facts and actions that several rules share."""

from infra.compiling import rule
from sim.shooter.layout import World


@rule
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@rule
def announce(world: World, what: int, subject: int) -> None:
    """Add to the list of what happened in this frame, for the recorder and the screen."""
    happening = world.happenings[world.n_happenings]
    happening.what = what
    happening.subject = subject
    world.n_happenings += 1


@rule
def new_serial(world: World) -> int:
    world.next_serial += 1
    return world.next_serial - 1


@rule
def is_berserk(world: World) -> bool:
    return world.frame < world.ship.berserk_until


@rule
def missile_ready(world: World) -> bool:
    return world.ship.missiles > 0 and world.frame >= world.ship.missile_ready_at


@rule
def berserk_ready(world: World) -> bool:
    return world.frame >= world.ship.berserk_ready_at
