"""Paced levels, and the bots that move as people do."""

import numpy as np
import pytest

from sim.contract import Session
from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.engine.pacing import FASTEST_CHANGE
from sim.shooter.level import Pacing, built_in
from sim.shooter.playing import TRAITS, Playthrough, controls_of, play_bots

STANDARD = built_in("standard")
PACED = STANDARD.changed(pacing=Pacing())


def player(level, policy, dodge, seed):
    return Session(level, policy, dict.fromkeys(TRAITS, 0.5) | {"dodge": dodge}, seed)


@pytest.mark.parametrize("dodge", [0.05, 0.95])
def test_pacing_brings_the_worst_and_the_best_into_the_band(dodge):
    def in_band(level):
        records = play_bots([player(level, "keyboard", dodge, seed) for seed in range(40)])
        rates = records["windows"]["hits"].sum(axis=1) * 60 * c.FPS / records["frames"]
        return np.mean((rates >= 2.8) & (rates <= 7.3))

    assert in_band(STANDARD) < 0.7 < 0.9 <= in_band(PACED)


def test_the_pace_moves_smoothly_within_its_bounds():
    level = STANDARD.changed(pacing=Pacing(lowest=0.5, highest=1.25))
    playthrough, paces = Playthrough(level, 3), []
    for controls in np.split(
        pressed := controls_of(player(level, "pointer", 0.0, 3)), len(pressed)
    ):
        playthrough.advance(controls)
        paces.append(float(playthrough.world.pace))
    assert (min(paces), max(paces) <= 1.25) == (0.5, True)
    assert np.abs(np.diff(np.log(paces))).max() <= np.log(FASTEST_CHANGE) + 1e-6


def test_the_pace_is_on_the_record_of_paced_levels_alone(make_lab):
    lab, tight = make_lab(), STANDARD.changed(pacing=Pacing(lowest=0.9))
    _, good, poor = lab.play(
        "play",
        [
            player(STANDARD, "heuristic", 1, 0),
            player(PACED, "heuristic", 1, 0),
            player(tight, "heuristic", 0, 0),
        ],
    )
    rows = {row["session_id"]: row for row in lab.workspace.rows("FROM pacing")}
    assert set(rows) == {good, poor}
    assert rows[good]["pace"] > 1.5 > 1 > rows[poor]["pace"]
    assert rows[good]["at_lowest"] == 0 < 0.5 < rows[poor]["at_lowest"]
    assert "pacing" not in STANDARD.spec


@pytest.mark.parametrize("policy", ["keyboard", "stranger"])
def test_keys_give_eight_directions(policy):
    pressed = controls_of(player(STANDARD, policy, 0.5, 0))
    assert {*pressed["dx"].tolist(), *pressed["dy"].tolist()} == {-c.FULL_STICK, 0, c.FULL_STICK}


def test_one_family_is_in_no_training(trained):
    played = {row["policy"] for row in trained.rows("SELECT DISTINCT policy FROM sessions")}
    assert set(layout.FAMILIES) - played == {"stranger"}
