import numpy as np
import pytest

from sim.batches import played_batch
from sim.contract import Session
from sim.shooter import constants as c
from sim.shooter.level import Level, built_in
from sim.shooter.playing import TRAITS, Playthrough, controls_of
from sim.shooter.simulator import Shooter
from warehouse.storage.runs import describe

MID = dict.fromkeys(TRAITS, 0.5)


def features_of(writer, session):
    describe(writer, Shooter.game)
    writer.commit(played_batch(Shooter(), [session], ["s"]))
    return {row["feature"]: row["value"] for row in writer.workspace.rows("FROM features")}


def test_features_agree_with_watching_the_session_frame_by_frame(writer):
    session = Session(built_in("standard"), "heuristic", MID, 5)
    game, pressed, frames = Playthrough(session.level, session.seed), controls_of(session), []
    for i in range(len(pressed)):
        game.advance(pressed[i : i + 1])
        world = game.world
        frames.append((world.ship.y, world.ship.hp, i < world.ship.berserk_until, world.boss_phase))
    y, hp, berserk, boss = np.array(frames).T
    flight, hit = (berserk == 0) & (boss == 0), np.diff(hp, prepend=c.MAX_HP) < 0
    abilities = pressed["missile"].sum() + pressed["berserk"].sum()
    features = features_of(writer, session)
    assert len(features) == 17
    assert features["hit_rate"] == pytest.approx(hit[flight].mean() * 3600)
    assert features["ability_rate"] == pytest.approx(abilities / (berserk == 0).sum() * 3600)
    assert features["invulnerable_share"] == pytest.approx(berserk.mean())
    assert features["mean_y"] == pytest.approx(y[flight].mean(), abs=0.05)
    assert features["sd_y"] == pytest.approx(y[flight].std(), abs=0.05)
    assert features["front_share"] == pytest.approx(np.mean(y[flight] < c.FRONT_Y), abs=0.01)


def test_never_offered_is_null_and_not_zero(writer):
    level = Level(name="bare", cap_s=1, waves=[{"t_s": 0, "kind": "warden", "x": 30}])
    features = features_of(writer, Session(level, "heuristic", MID, 0))
    assert features["orb_pickup_share"] is features["missile_rate"] is None
    assert features["kill_conversion"] == 0
