"""Live play through a relay that lags or stalls."""

import time

import pytest

from adaptation.shooter.live import connection
from adaptation.shooter.live.link import PageLink
from adaptation.shooter.live.match import Match
from sim.shooter.level import built_in
from tests.live import live_game
from tests.pages import finish, frame_of, phase_of, play_until, press, ship_of, start, watched_page
from tests.relay import relay_to
from tests.support import wait_until

LAG = "FROM live_lag JOIN sessions USING (session_id) ORDER BY started_at"


def test_a_death_that_the_player_never_saw_is_undone():
    match = Match("p", "free", built_in("standard"), True, 1)
    match.link = PageLink(confirms=True)
    while not match.over:
        match.step()
        tick = match.link.stamp(match.frames)
    match.link.confirm(tick - 30)
    match.rewind()
    assert (match.over, match.frames, match.playthrough.world.frame) == (
        False,
        tick - 30,
        tick - 30,
    )


@pytest.mark.real_time
@pytest.mark.drill
def test_a_stall_pauses_with_a_warning_and_then_resumes_or_is_abandoned(
    workspace, browser, monkeypatch
):
    with (
        live_game(workspace.path, seconds=6) as url,
        relay_to(url) as relay,
        watched_page(browser) as page,
    ):
        page.goto(relay.url)
        start(page)
        play_until(page, lambda: frame_of(page) > 60)
        for longer_s in (0, 6):  # just long enough for the warning, and past the level's end
            relay.is_stalled = True
            page.get_by_text("The connection has stalled").wait_for()
            relay.is_stalled, frozen_at = bool(longer_s), frame_of(page)
            time.sleep(longer_s)
            relay.is_stalled = False
            page.get_by_text("The connection is back").wait_for()
            page.wait_for_timeout(500)
            assert frozen_at - 30 <= frame_of(page) <= frozen_at
            press(page, "Go on")
            play_until(page, lambda: frame_of(page) > frozen_at + 20)  # noqa: B023
        finish(page)
        profile = page.inner_text("#profile")

        monkeypatch.setattr(connection, "LONGEST_STALL_S", 2)
        start(page)
        play_until(page, lambda: frame_of(page) > 60)
        relay.is_stalled = True
        wait_until(lambda: len(workspace.rows(LAG)) == 2)
        relay.is_stalled = False
        page.get_by_text("It does not count").wait_for()
        assert (phase_of(page), page.inner_text("#profile")) == (None, profile)
    resumed, abandoned = workspace.rows(LAG)
    assert (resumed["outcome"], resumed["duration_s"], abandoned["outcome"]) == (
        "TIMEOUT",
        6,
        "ABANDONED",
    )
    assert min(resumed["stalls"], abandoned["stalls"]) >= 1
    assert len(workspace.rows("FROM live_profiles")) == 4


@pytest.mark.real_time
@pytest.mark.drill
def test_the_game_is_playable_with_150_ms_of_jittery_lag_and_records_it(workspace, browser):
    with (
        live_game(workspace.path, seconds=8) as url,
        relay_to(url, 0.075, 0.03) as relay,
        watched_page(browser) as page,
    ):
        page.goto(relay.url)
        start(page)
        box = page.locator("#game").bounding_box()
        page.mouse.move(box["x"], box["y"])
        page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + box["height"] * 0.75, steps=5)
        play_until(page, lambda: ship_of(page) == pytest.approx([360, 540], abs=3))
        finish(page)
    (row,) = workspace.rows(LAG)
    assert (row["outcome"], row["stalls"]) == ("TIMEOUT", 0)
    assert 130 < row["lag_ms"] < row["worst_lag_ms"]
