"""The record adds up, and depends on nothing but level, seed and controls."""

import hashlib
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.contract import Session
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.level import built_in
from sim.shooter.playing import TRAITS, Playthrough, controls_of, play_bots
from sim.shooter.tables import tabulate
from tests.sim.shooter.strategies import levels, sessions


def assert_adds_up(records):
    tables = tabulate(records, ["s"])
    m = {row["measure"]: row["value"] for row in tables["measures"].to_pylist()}
    decisions = tables["decisions"].to_pylist()
    chose = Counter((row["kind"], row["chosen"]) for row in decisions)
    events = Counter(tables["events"]["kind"].to_pylist())
    kills = m["gun_kills"] + m["berserk_kills"] + m["missile_kills"]
    assert m["enemies_spawned"] == kills + m["enemies_escaped"] + m["enemies_left"]
    for kind in ("orb", "gift"):
        picked, expired = m[f"{kind}s_picked"], m[f"{kind}s_expired"]
        assert m[f"{kind}s_spawned"] == picked + expired + m[f"{kind}s_left"]
        assert (chose[kind, "take"], chose[kind, "leave"]) == (picked, expired)
    for kind, event in (("missile", "launch"), ("berserk", "berserk")):
        assert chose[kind, "use"] == m[f"{kind}s_used"] == events[event]
        assert chose[kind, "use"] + chose[kind, "hold"] == m[f"{kind}_offers"]
    assert chose["enemy", "engage"] == m["enemies_engaged"] >= m["gun_kills"] + m["berserk_kills"]
    assert m["final_hp"] == c.MAX_HP - c.HIT_DAMAGE * m["hits"]
    assert events["hit"] == m["hits"] >= m["flight_hits"]
    assert events["orb_pickup"] == m["orbs_picked"]
    assert 0 <= m["missiles_left"] <= c.START_MISSILES + events["missile_pickup"] - events["launch"]
    assert m["frames"] == m["exposed_frames"] + m["berserk_frames"] == records[0].frames
    assert sum(tables["windows"]["duration_s"].to_pylist()) == pytest.approx(m["frames"] / c.FPS)
    assert (records[0].outcome == c.LOSS) == (m["final_hp"] == 0)
    assert [row["t_s"] for row in decisions] == sorted(row["t_s"] for row in decisions)
    for decision, state in zip(decisions, tables["shooter_state"].to_pylist(), strict=True):
        assert decision["chosen"] in decision["offered"]
        assert decision["kind"] != "missile" or state["missiles"] > 0
        assert decision["kind"] != "berserk" or not state["berserk"]


def random_controls(seed, frames):
    rng, pressed = np.random.default_rng(seed), layout.blank(layout.CONTROLS, frames)
    for axis in ("dx", "dy"):
        pressed[axis] = rng.integers(-128, 128, frames // 20 + 1).repeat(20)[:frames]
    for button in ("missile", "berserk"):
        pressed[button] = rng.random(frames) < rng.choice([0.002, 0.05, 1.0])
    return pressed


@given(sessions)
def test_a_bots_record_adds_up(session):
    assert_adds_up(play_bots([session]))


@given(levels, st.integers(0, 2**32))
def test_a_button_mashers_record_adds_up(level, seed):
    playthrough = Playthrough(level, seed)
    playthrough.advance(random_controls(seed, c.MAX_SECONDS * c.FPS))
    assert playthrough.world.outcome != c.PLAYING
    assert_adds_up(playthrough.records)


@given(sessions, st.integers(1, 40))
def test_replaying_a_bots_controls_gives_the_identical_record(session, pieces):
    playthrough = Playthrough(session.level, session.seed)
    for piece in np.array_split(controls_of(session), pieces):
        playthrough.advance(piece)
    assert playthrough.records.tobytes() == play_bots([session]).tobytes()


@given(st.lists(sessions, min_size=2, max_size=4))
def test_a_record_does_not_depend_on_its_batch(batch):
    assert play_bots(batch).tobytes() == b"".join(play_bots([one]).tobytes() for one in batch)


def reference_digest():
    traits = (np.arange(400) * 37 % 101 / 100).reshape(100, 4)
    batch = [
        Session(built_in(level), policy, dict(zip(TRAITS, row, strict=True)), seed)
        for level in ("standard", "probe")
        for policy in layout.POLICIES
        for seed, row in enumerate(traits)
    ]
    return hashlib.sha256(play_bots(batch).tobytes()).hexdigest()[:16]


def test_behaviour_changes_only_with_the_games_version():
    assert (c.VERSION, reference_digest()) == ("1", "23b15543d0cd2b59")


@pytest.mark.drill
def test_a_generic_processor_with_bounds_checks_gives_the_same_record():
    printed = subprocess.check_output(
        [
            sys.executable,
            "-c",
            "from tests.sim.shooter.test_record import *; print(reference_digest())",
        ],
        env={**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1"},
        cwd=Path(__file__).parents[3],
        text=True,
    )
    assert printed.strip() == reference_digest()
