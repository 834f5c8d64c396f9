"""Bringing the level's waves, rewards and boss into the world on time."""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.engine.basics import announce, clamp, new_serial
from sim.shooter.engine.pickups import offer_pickup
from sim.shooter.layout import Enemy, Plan, Wave, World
from sim.splitmix import uniform

_GAP = 56.0
_MARGIN = 30.0
_REWARD_Y = 200.0


@rule
def _place(world: World, wave: Wave, k: int) -> tuple[float, float]:
    """Where the wave's k-th enemy starts: its x, and how far above the screen."""
    from_middle = k - (wave.count - 1) / 2
    gap = min(_GAP, (c.WIDTH - 2 * _MARGIN) / wave.count)
    if wave.formation == c.LINE:
        return wave.x + gap * from_middle, 0.0
    if wave.formation == c.COLUMN:
        return wave.x, _GAP * k
    if wave.formation == c.V:
        return wave.x + gap * from_middle, _GAP * abs(from_middle)
    if wave.formation == c.PINCER:
        return (2 * _MARGIN if k % 2 == 0 else c.WIDTH - 2 * _MARGIN), _GAP * (k // 2)
    return wave.x + uniform(world, -180.0, 180.0), _GAP / 2 * k


@rule
def _add_enemy(world: World, plan: Plan, kind: int, hp: float, interval: float) -> Enemy:
    enemy = world.enemies[world.n_enemies]
    world.n_enemies += 1
    enemy.kind, enemy.serial = kind, new_serial(world)
    enemy.seen = enemy.shot = False
    enemy.hp = enemy.full_hp = c.ENEMY_HP[kind] * hp
    enemy.radius = c.BODY_SHARE * c.ENEMY_WIDTH[kind]
    enemy.fire_interval = c.ENEMY_FIRE_FRAMES[kind] * interval / plan.fire_rate
    enemy.vx, enemy.vy = 0.0, c.ENEMY_SPEED[kind]
    return enemy


@rule
def _send_wave(world: World, plan: Plan, wave: Wave) -> None:
    for k in range(wave.count):
        enemy = _add_enemy(world, plan, wave.kind, wave.hp, wave.interval)
        x, above = _place(world, wave, k)
        enemy.x = enemy.lane_x = clamp(x, _MARGIN, c.WIDTH - _MARGIN)
        enemy.y = -enemy.radius - above
        enemy.movement = wave.movement
        enemy.hover_y = uniform(world, 70.0, 170.0)
        enemy.leave_at = world.frame + int((enemy.hover_y - enemy.y) / enemy.vy) + c.HOVER_FRAMES
        inward = 1.0 if enemy.x < c.WIDTH / 2 else -1.0
        if wave.movement == c.WEAVE:
            enemy.vx = 2.0 * inward
        elif wave.movement == c.SWEEP:
            enemy.vx = 0.45 * enemy.vy * inward


@rule
def _send_boss(world: World, plan: Plan) -> None:
    boss = _add_enemy(world, plan, c.BOSS, plan.boss_hp, 1.0)
    boss.x, boss.y, boss.vx = c.WIDTH / 2, -boss.radius, 0.6
    boss.movement, boss.hover_y, boss.leave_at = c.HOVER, 110.0, plan.cap
    world.boss_phase = 1
    announce(world, layout.BOSS_PHASE, world.boss_phase)


@rule
def follow_plan(world: World, plan: Plan) -> None:
    """Level validation guarantees room for every enemy."""
    while world.next_wave < plan.n_waves and plan.waves[world.next_wave].frame <= world.frame:
        _send_wave(world, plan, plan.waves[world.next_wave])
        world.next_wave += 1
    while (
        world.next_reward < plan.n_rewards and plan.rewards[world.next_reward].frame <= world.frame
    ):
        reward = plan.rewards[world.next_reward]
        offer_pickup(world, reward.kind, reward.x, _REWARD_Y, reward.x)
        world.next_reward += 1
    if world.frame == plan.boss_frame:
        _send_boss(world, plan)
