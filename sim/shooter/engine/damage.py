"""What damage does to an enemy."""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.engine.basics import announce
from sim.shooter.engine.pickups import drop_orb
from sim.shooter.layout import Enemy, World


@rule
def remove_enemy(world: World, index: int, fate: int) -> None:
    announce(world, fate, world.enemies[index].serial)
    world.n_visible -= 1
    world.n_enemies -= 1
    world.enemies[index] = world.enemies[world.n_enemies]


@rule
def _enrage_boss(world: World, boss: Enemy) -> None:
    """The boss enters a new phase with each third of its HP that it loses."""
    phase = 1 + int(c.BOSS_PHASES * (1.0 - boss.hp / boss.full_hp))
    if world.boss_phase < phase <= c.BOSS_PHASES:
        world.boss_phase = phase
        announce(world, layout.BOSS_PHASE, phase)


@rule
def damage_enemy(world: World, index: int, amount: float, fate: int) -> None:
    """A gun kill drops an orb, and a missile leaves nothing. Killing the boss wins the level."""
    enemy = world.enemies[index]
    enemy.hp -= amount
    if enemy.hp > 0.0:
        if enemy.kind == c.BOSS:
            _enrage_boss(world, enemy)
        return
    if enemy.kind == c.BOSS:
        world.outcome = c.WIN
    elif fate != layout.ENEMY_BLASTED:
        drop_orb(world, enemy.x, enemy.y)
    remove_enemy(world, index, fate)
