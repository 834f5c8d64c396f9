import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from infra.errors import PlaytellError
from sim import splitmix
from sim.contract import Session
from sim.shooter import constants as c
from sim.shooter import hazards, layout
from sim.shooter.level import Level, built_in
from sim.shooter.playing import TRAITS, Playthrough, play_bots

MID = dict.fromkeys(TRAITS, 0.5)
LATE_WAVE = {"t_s": 50, "kind": "drone"}


def start(**level):
    return Playthrough(Level(**{"name": "test", "waves": [LATE_WAVE], **level}), seed=1)


def hold(playthrough, frames, **controls):
    pressed = layout.blank(layout.CONTROLS, frames)
    for name, value in controls.items():
        pressed[name] = value
    playthrough.advance(pressed)


def counted(playthrough, measure):
    return playthrough.records[0].windows[measure].sum()


def drop_bullet(playthrough, beside):
    hold(playthrough, 1)
    world = playthrough.world
    i = world.bullets.count
    world.bullets.x[i], world.bullets.y[i] = world.ship.x + beside, world.ship.y - 100
    world.bullets.vx[i], world.bullets.vy[i], world.bullets.passed[i] = 0, 5, False
    world.bullets.count += 1


def test_a_diagonal_is_no_faster_than_a_straight_line():
    game = start()
    hold(game, 10, dx=127, dy=-128)
    ship = game.world.ship
    assert np.hypot(ship.x - c.START_X, ship.y - c.START_Y) == pytest.approx(10 * c.SHIP_SPEED)


@pytest.mark.parametrize(("beside", "hits", "grazes"), [(16, 1, 0), (18, 0, 1), (40, 0, 0)])
def test_a_bullet_hits_grazes_or_misses(beside, hits, grazes):
    game = start()
    drop_bullet(game, beside)
    hold(game, 60)
    assert (counted(game, "hits"), counted(game, "grazes")) == (hits, grazes)


def test_berserk_protects_and_then_recharges():
    game = start()
    drop_bullet(game, 0)
    hold(game, c.BERSERK_CYCLE_FRAMES + 1, berserk=True)
    assert (counted(game, "hits"), counted(game, "berserks_used")) == (0, 2)


def test_missiles_clear_the_screen_until_the_stock_is_gone():
    game = start(waves=[{"t_s": 0, "kind": "drone", "count": 3, "x": 90}, LATE_WAVE])
    hold(game, 30)
    drop_bullet(game, 0)
    hold(game, 600, missile=True)
    assert (counted(game, "missile_kills"), counted(game, "hits")) == (3, 0)
    assert counted(game, "missiles_used") == counted(game, "missile_offers") == c.START_MISSILES


def test_an_elite_aims_at_a_ship_that_sits_still():
    game = start(waves=[{"t_s": 0, "kind": "sniper", "movement": "hover", "x": 60}, LATE_WAVE])
    hold(game, 400)
    assert counted(game, "hits") >= 2


def test_gifts_upgrade_the_gun_and_refill_missiles():
    game = start(rewards=[{"t_s": 0, "kind": "gun"}, {"t_s": 0, "kind": "missile"}])
    hold(game, 100)
    assert (game.world.ship.gun, game.world.ship.missiles) == (1, c.START_MISSILES + 1)


def test_random_players_meet_all_three_outcomes_and_winners_see_every_boss_phase():
    traits = np.random.default_rng(0).random((200, 4))
    records = play_bots(
        [
            Session(built_in("standard"), "heuristic", dict(zip(TRAITS, row, strict=True)), seed)
            for seed, row in enumerate(traits)
        ]
    )
    assert set(records["outcome"]) == {c.WIN, c.LOSS, c.TIMEOUT}
    phases = (records["events"]["what"] == layout.BOSS_PHASE).sum(axis=1)
    assert set(phases[records["outcome"] == c.WIN]) == {c.BOSS_PHASES}


def test_a_mid_bot_takes_four_to_six_hits_a_minute_and_usually_survives():
    records = play_bots([Session(built_in("standard"), "heuristic", MID, s) for s in range(200)])
    assert 4 <= np.mean(records["windows"]["hits"].sum(axis=1) / records["frames"] * 3600) <= 6
    assert np.mean(records["outcome"] != c.LOSS) > 0.9


def test_a_level_that_floods_the_screen_is_refused_and_not_thinned():
    wave = {"t_s": 0, "kind": "warden", "count": 12, "fire_interval_multiplier": 0.5}
    level = Level(name="flood", waves=[wave] * 7, fire={"rate_multiplier": 8})
    with pytest.raises(PlaytellError, match="1024 bullets"):
        play_bots([Session(level, "heuristic", MID, 0)])


offsets, speeds = st.floats(-150, 150, width=32), st.integers(-80, 80).map(lambda v: v / 10)


@given(offsets, offsets, speeds, speeds)
def test_hazard_geometry_agrees_with_stepping_through_time(dx, dy, vx, vy):
    t = np.arange(0, 3000, 0.01)
    gap = np.hypot(dx + t * vx, dy + t * vy) - 17
    hazard = np.float32([dx, dy, vx, vy, 17])
    closeness = hazards.closeness.py_func(*hazard, np.float32(30))
    assert closeness == pytest.approx(max((110 - gap[t <= 30].min()) / 110, 0), abs=1e-3)
    if abs(gap.min()) > 0.01:
        first = t[gap <= 0][0] if gap.min() < 0 else np.inf
        assert hazards.time_to_contact.py_func(*hazard) == pytest.approx(first, abs=0.05)


def test_the_random_stream_is_splitmix64_and_uniform():
    mind = layout.blank(layout.BOT_STATE)[0]
    with np.errstate(over="ignore"):
        draws = [splitmix.uniform.py_func(mind, 0, 1) for _ in range(2000)]
    assert draws[0] == (0xE220A8397B1DCDAF >> 11) / 2**53
    assert stats.kstest(draws, "uniform").pvalue > 0.01
