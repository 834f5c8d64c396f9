"""The recorder's counts for each ten seconds. `description.MEASURES` says what they are."""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.hazards import MARGIN, danger_at, on_collision_course
from sim.shooter.layout import RecorderState, World

_ORB_CHECK_FRAMES = 20
_THREAT_DISTANCE = 90.0


@rule
def _count_enemy(record: RecorderState, world: World, serial: int) -> None:
    window = record.windows[record.frames // c.WINDOW_FRAMES]
    record.peak_enemies = max(record.peak_enemies, world.n_visible)
    for i in range(world.n_enemies):
        enemy = world.enemies[i]
        if enemy.serial == serial:
            window.aimed_spawned += c.ENEMY_AIMS[enemy.kind]
            window.strong_spawned += enemy.kind == c.GUNNER
            window.slanted_spawned += enemy.movement == c.SWEEP
            window.enemy_hp_spawned += int(enemy.full_hp + 0.5)


@rule
def _count_orb_risk(record: RecorderState, world: World) -> None:
    """How dangerous it is, just now, where each orb that the level placed is waiting."""
    window = record.windows[record.frames // c.WINDOW_FRAMES]
    for i in range(world.n_pickups):
        pickup = world.pickups[i]
        if pickup.placed and pickup.kind == c.ORB:
            window.placed_orb_checks += 1
            window.placed_orb_danger_sum += int(100.0 * danger_at(world, pickup.x, world.ship.y))


@rule
def count_happening(record: RecorderState, world: World, what: int, amount: int) -> None:
    window = record.windows[record.frames // c.WINDOW_FRAMES]
    window.bullets_fired += amount if what == layout.FIRED else 0
    if what in (layout.AIMED, layout.UNAIMED):
        window.volleys += 1
        window.aimed_volleys += what == layout.AIMED
        window.volley_speed_sum += amount
    elif what == layout.ENEMY_SEEN:
        _count_enemy(record, world, amount)
    elif what == layout.ORB_OFFERED:
        for i in range(world.n_pickups):
            window.placed_orbs += world.pickups[i].serial == amount and world.pickups[i].placed
    window.grazes += what == layout.GRAZED
    window.hits += what == layout.HIT
    window.flight_hits += what == layout.HIT and world.boss_phase == 0
    window.enemies_spawned += what == layout.ENEMY_SEEN
    window.enemies_engaged += what == layout.ENEMY_ENGAGED
    window.gun_kills += what == layout.ENEMY_SHOT_DOWN
    window.berserk_kills += what == layout.ENEMY_BURNED
    window.missile_kills += what == layout.ENEMY_BLASTED
    window.enemies_escaped += what == layout.ENEMY_ESCAPED
    window.orbs_spawned += what == layout.ORB_OFFERED
    window.orbs_picked += what == layout.ORB_PICKED
    window.orbs_expired += what == layout.ORB_EXPIRED
    window.gifts_spawned += what == layout.GIFT_OFFERED
    window.gifts_picked += what in (layout.GUN_PICKED, layout.MISSILE_PICKED)
    window.gifts_expired += what == layout.GIFT_EXPIRED
    window.missiles_used += what == layout.LAUNCHED
    window.berserks_used += what == layout.WENT_BERSERK


@rule
def count_frame(record: RecorderState, world: World) -> None:
    """Position counts only in normal flight: before the boss, and not berserk."""
    window = record.windows[record.frames // c.WINDOW_FRAMES]
    window.frames += 1
    window.bullet_distance_sum += int(world.nearest_bullet)
    window.danger_frames += world.nearest_bullet < MARGIN
    vx, vy = world.ship.x - record.last_x, world.ship.y - record.last_y
    window.flown_across += int(abs(vx) + 0.5)
    window.flown_along += int(abs(vy) + 0.5)
    threatened = world.nearest_bullet < _THREAT_DISTANCE and on_collision_course(world, vx, vy)
    window.threats += threatened and not record.threatened
    window.threat_frames += threatened
    record.threatened = threatened
    window.stray_frames += not c.USUAL_TOP <= world.ship.y <= c.USUAL_BOTTOM
    record.last_x, record.last_y = world.ship.x, world.ship.y
    if record.frames % _ORB_CHECK_FRAMES == 0:
        _count_orb_risk(record, world)
    if record.frames < world.ship.berserk_until:
        window.berserk_frames += 1
        return
    window.exposed_frames += 1
    if world.boss_phase == 0:
        y = int(world.ship.y + 0.5)
        window.flight_frames += 1
        window.y_sum += y
        window.y_squares += y * y
        window.front_frames += y < c.FRONT_Y
        window.back_frames += y > c.BACK_Y
