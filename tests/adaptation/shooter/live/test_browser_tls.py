"""Live play as it is hosted for a study: behind a TLS proxy, and in more than one browser."""

import pytest
from marionette_driver.keys import Keys

from tests.firefox import firefox
from tests.live import live_game
from tests.pages import (
    delete_data,
    finish,
    play_until,
    press,
    ship_of,
    start,
    watched_page,
)
from tests.support import traces_of, wait_until
from tests.tls_proxy import HOST, tls_proxy

TOKEN = "open-sesame"


@pytest.fixture
def url(workspace, tmp_path):
    with (
        live_game(workspace.path, seconds=10, hosts=[HOST], token=TOKEN) as upstream,
        tls_proxy(upstream, tmp_path / "proxy") as proxy,
    ):
        yield proxy


def assert_played_whole(workspace, code):
    (played,) = workspace.rows(
        "FROM sessions JOIN live_lag USING (session_id) WHERE player_id = ?", [code]
    )
    assert (played["source"], played["duration_s"]) == ("scripted", 10)


def seconds_in(text):
    return float(text.split()[0])


@pytest.mark.drill
def test_in_chromium_a_person_plays_and_deletes_through_a_tls_proxy(workspace, url, browser):
    with watched_page(browser, HOST, ignore_https_errors=True) as page:
        assert page.goto(url).status == 401
        page.goto(f"{url}/?token={TOKEN}")
        start(page)
        assert page.url == f"{url}/"
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True, True]
        page.keyboard.down("ArrowLeft")
        play_until(page, lambda: ship_of(page)[0] < 150)
        page.keyboard.up("ArrowLeft")
        finish(page)
        code = page.inner_text("#code")
        assert_played_whole(workspace, code)
        delete_data(page)
        page.get_by_text("Your data is deleted").wait_for(timeout=90_000)
        assert traces_of(workspace, [code]) == []
        press(page, "New player")
        page.wait_for_selector("#recorded")


@pytest.mark.real_time
@pytest.mark.drill
def test_in_firefox_a_person_plays_watches_and_deletes_through_a_tls_proxy(
    workspace, url, tmp_path
):
    with firefox(tmp_path / "firefox") as tab:
        tab.browser.navigate(f"{url}/?token={TOKEN}")
        tab.press("Play")
        tab.play_until(lambda: tab.phase() == "playing")
        assert [cookie["secure"] for cookie in tab.browser.get_cookies()] == [True, True]

        for resume in (
            lambda: tab.press("Go on"),
            lambda: tab.type(" "),
            lambda: tab.type(Keys.RETURN),
        ):
            tab.type("p")
            wait_until(tab.find("#resume").is_displayed)
            place, frame = tab.ship(), tab.frame()
            resume()
            assert tab.phase() == "counting"
            tab.play_until(
                lambda frame=frame: tab.phase() == "playing" and tab.frame() > frame + 20
            )
            assert tab.ship() == place
        tab.keyboard().key_down(Keys.ARROW_LEFT).perform()
        tab.play_until(lambda: tab.ship()[0] < 150)
        tab.keyboard().key_up(Keys.ARROW_LEFT).perform()
        tab.play_until(lambda: not tab.phase())
        code = tab.find("#code").text
        assert_played_whole(workspace, code)

        tab.press("level 1")
        decision = tab.find("#decisions li:last-child button")
        decision.click()
        assert seconds_in(tab.find("output").text) == pytest.approx(
            seconds_in(decision.text), abs=0.11
        )
        tab.press("Back to the game")
        tab.press("Delete my data")
        tab.press("Delete")
        tab.press("New player")
        tab.find("#recorded")
        assert traces_of(workspace, [code]) == []
