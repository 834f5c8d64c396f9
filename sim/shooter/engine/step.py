"""The start of a session and one frame of it."""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter.engine.bullets import move_bullets
from sim.shooter.engine.enemies import move_enemies
from sim.shooter.engine.pacing import keep_pace
from sim.shooter.engine.pickups import move_pickups
from sim.shooter.engine.ship import fire_gun, go_berserk, launch_missile, move_ship, move_shots
from sim.shooter.engine.waves import follow_plan
from sim.shooter.layout import Controls, Plan, World


@rule
def reset(world: World, seed: int) -> None:
    world.random_state = seed
    world.frame = world.boss_phase = world.overflows = 0
    world.next_wave = world.next_reward = world.next_serial = 0
    world.n_enemies = world.n_visible = world.n_pickups = world.n_shots = world.bullets.count = 0
    world.outcome, world.nearest_bullet = c.PLAYING, c.FAR
    world.pace = world.sought_pace = 1.0
    ship = world.ship
    ship.x, ship.y, ship.hp, ship.missiles = c.START_X, c.START_Y, c.MAX_HP, c.START_MISSILES
    ship.gun = ship.shield_until = 0
    ship.missile_ready_at = ship.berserk_until = ship.berserk_ready_at = 0


@rule
def _cleared(world: World, plan: Plan) -> bool:
    """A level without a boss is won by outlasting everything in it."""
    return (
        plan.boss_frame < 0
        and world.next_wave == plan.n_waves
        and world.next_reward == plan.n_rewards
        and world.n_enemies + world.n_pickups == 0
    )


@rule
def step(world: World, plan: Plan, controls: Controls) -> None:
    world.n_happenings = 0
    if controls.berserk:
        go_berserk(world)
    if controls.missile:
        launch_missile(world)
    move_ship(world, controls)
    follow_plan(world, plan)
    fire_gun(world)
    move_shots(world)
    move_enemies(world, plan)
    move_bullets(world)
    move_pickups(world)
    if plan.aimed_hits > 0.0:
        keep_pace(world, plan)
    world.frame += 1
    if world.ship.hp <= 0:
        world.outcome = c.LOSS
    elif _cleared(world, plan):
        world.outcome = c.WIN
    elif world.outcome == c.PLAYING and world.frame >= plan.cap:
        world.outcome = c.TIMEOUT
