"""A participant's way through the study, whatever becomes of the server."""

import httpx2
import pytest

from adaptation.shooter.live import hosting, journey
from adaptation.shooter.live.preparing import prepared_coach
from tests.live import Visitor, live_game, port_of
from tests.pages import (
    AGREE,
    delete_data,
    fill_in,
    frame_of,
    pause,
    play,
    play_until,
    press,
    start,
    watched_page,
)
from tests.support import traces_of


@pytest.mark.drill
def test_a_restart_keeps_the_token_the_answers_and_the_participants_own_protocol(
    workspace, browser
):
    study = {"consent": "<b>Our own</b> text", "hosts": ["lab.example"]}
    with watched_page(browser) as page:
        with live_game(workspace.path, seconds=3, **study) as url:
            assert httpx2.get(url, trust_env=False).status_code == 401
            page.goto(f"{url}/?token={(workspace.path / '.token').read_text()}")
            assert page.inner_text(".consent") == "<b>Our own</b> text"
            press(page, AGREE)
            play(page)
            fill_in(page)
        press(page, "Continue")
        page.get_by_text("Your answers are kept").wait_for()
        assert page.locator(":checked").count() == 8
        with live_game(workspace.path, seconds=5, port=port_of(url), **study):
            page.reload()
            press(page, "Continue")
            for number in (2, 3):
                page.get_by_text(f"Level {number} of 3").wait_for()
                page.reload()
                play(page)
            fill_in(page)
            assert page.locator("#profile").count() == 0
            press(page, "Continue")
            page.wait_for_selector("#profile")
    played = workspace.rows(
        "SELECT stage, duration_s FROM live_sessions JOIN sessions USING (session_id) ORDER BY started_at"
    )
    assert [tuple(row.values()) for row in played] == [
        ("baseline", 3),
        ("behaviour", 3),
        ("self-report", 3),
    ]
    assert [row["value"] for row in workspace.rows("FROM answers")] == [3] * 10
    assert workspace.rows("FROM study_sessions") == []  # it was scripted


@pytest.mark.drill
def test_anyone_can_stop_hand_on_or_delete_and_the_next_person_sees_the_consent(workspace, browser):
    with live_game(workspace.path, consent="ok", seconds=20) as url, watched_page(browser) as page:
        page.goto(url)
        press(page, AGREE)
        first = page.inner_text("#code")
        press(page, "Stop taking part")
        press(page, "Cancel")
        page.reload()
        assert page.inner_text("#code") == first
        press(page, "Stop taking part")
        press(page, "Keep my data and leave")
        page.get_by_text(f"Your code was {first}").wait_for()
        press(page, "Next participant")

        press(page, AGREE)
        second = page.inner_text("#code")
        start(page)
        play_until(page, lambda: frame_of(page) > 30)
        pause(page)
        press(page, "Stop this level")
        page.wait_for_timeout(1000)
        assert traces_of(workspace, [second])
        delete_data(page)
        page.get_by_text("Your data is deleted").wait_for(timeout=90_000)
        assert traces_of(workspace, [second]) == []
        assert workspace.rows("FROM live_lag") == []
        press(page, "Next participant")

        press(page, AGREE)
        page.wait_for_selector("#code")
        (walked_up := page.context.new_page()).goto(url)
        press(walked_up, "No, I am new")
        press(walked_up, "Start")
        press(walked_up, AGREE)
        newest = walked_up.inner_text("#code")
        delete_data(page)
        page.get_by_text("Someone else is using this browser").wait_for()
    assert {first, newest} < {row["player_id"] for row in workspace.rows("FROM participants")}


def test_the_stored_consent_is_the_text_that_was_shown(workspace, browser):
    with watched_page(browser) as page:
        with live_game(workspace.path, consent="The first text") as url:
            page.goto(url)
            assert page.inner_text(".consent") == "The first text"
        with live_game(workspace.path, consent="The second text", port=port_of(url)):
            press(page, AGREE)
            page.get_by_text("The consent text has changed").wait_for()
            assert page.inner_text(".consent") == "The second text"
            assert workspace.rows("FROM participants") == []
            press(page, AGREE)
            page.wait_for_selector("#code")
    assert workspace.rows("SELECT consent FROM participants") == [{"consent": "The second text"}]


@pytest.mark.drill
def test_the_page_waits_for_a_restarted_game_and_leaves_no_bar_behind(
    workspace, browser, monkeypatch
):
    with watched_page(browser) as page:
        with live_game(workspace.path, consent="ok") as url:
            page.goto(url)
            page.wait_for_selector(".consent")
        for label in (AGREE, "Play"):  # one is a request, and the other a socket

            def prepare_slowly(job, label=label):
                press(page, label)
                page.get_by_text("Getting ready").wait_for()
                return prepared_coach(job)

            monkeypatch.setattr(hosting, "prepared_coach", prepare_slowly)
            with live_game(workspace.path, consent="ok", port=port_of(url)):
                page.get_by_role("button", name=label).wait_for()
                assert not page.is_visible("#problem")
                assert not page.is_visible("progress")
                if label == AGREE:
                    press(page, AGREE)
                    page.wait_for_selector("#code")


def test_someone_who_joined_under_another_generator_is_not_played_under_this_one(
    workspace, monkeypatch
):
    with live_game(workspace.path, consent="ok") as url:
        (person := Visitor(url)).consent()
    monkeypatch.setattr(journey, "GENERATOR", -1)
    with live_game(workspace.path, consent="ok") as url:
        assert Visitor(url, person.http.cookies).state()["step"] == "closed"
