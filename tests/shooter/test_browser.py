import re

import pytest

from sim.shooter.playing import Playthrough
from sim.shooter.stored import recording
from sim.shooter.tables import tabulate
from tests.live import live_game
from tests.support import wait_until
from warehouse.storage.batches import from_parquet, to_parquet


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    assert faults == []


def frame_of(page):
    return int(page.get_attribute("#game", "data-frame") or 0)


def start(page):
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_selector("#stage")


def test_a_person_plays_sees_their_profile_and_starts_a_level_made_for_them(workspace, page):
    with live_game(workspace.path, seconds=5) as url:
        page.goto(url)
        start(page)
        page.keyboard.down("ArrowLeft")
        page.keyboard.press("Space")
        page.keyboard.press("b")
        wait_until(lambda: frame_of(page) > 40)
        page.keyboard.up("ArrowLeft")
        page.evaluate("""Object.defineProperty(document, 'hidden', {value: true, configurable: true});
                         document.dispatchEvent(new Event('visibilitychange')); delete document.hidden""")
        page.wait_for_timeout(500)
        paused_at = frame_of(page)
        page.wait_for_timeout(300)
        assert (frame_of(page), page.inner_text("#banner")[:6]) == (paused_at, "Paused")
        page.keyboard.press("p")
        page.locator("#game").hover(position={"x": 400, "y": 300})
        profile = page.inner_text("#profile")
        assert "trained on bots" in profile
        assert "used 1 of" in profile
        code = page.inner_text("#code")
        start(page)
        page.wait_for_timeout(300)
        page.reload()
        page.get_by_role("link", name="level 1").click()
        page.get_by_role("button", name="Play", exact=True).wait_for()
        page.locator("#timeline .taken").last.click()
        page.wait_for_selector("#recent li")
        assert re.fullmatch(r"\d\.\d s", page.inner_text("output"))
    played, dropped = workspace.rows(
        "FROM sessions WHERE player_id = ? ORDER BY started_at", [code]
    )
    assert (played["source"], played["outcome"], dropped["outcome"]) == (
        "scripted",
        "TIMEOUT",
        "ABANDONED",
    )
    assert workspace.rows("SELECT level FROM live_levels") == [{"level": dropped["level"]}]
    assert workspace.rows("FROM truth SEMI JOIN controls USING (session_id)") == []

    level, seed, pressed = recording(workspace, played["session_id"])
    assert (pressed["dx"].min(), pressed["dx"].max(), pressed["missile"].sum()) == (-127, 127, 1)
    (again := Playthrough(level, seed)).advance(pressed)
    for name, table in tabulate(again.records, [played["session_id"]]).items():
        if name != "sessions":
            stored = workspace.arrow(f"FROM {name} WHERE session_id = ?", [played["session_id"]])
            assert stored.to_pylist() == from_parquet(to_parquet(table)).to_pylist()


@pytest.mark.drill
def test_a_scripted_participant_walks_through_the_study_and_stays_out_of_its_results(
    workspace, page
):
    def fill_in():
        page.wait_for_selector("form")
        assert page.locator("#profile").count() == 0
        for question in page.locator("fieldset").all():
            question.get_by_role("radio").nth(2).check()
        page.get_by_role("button", name="Continue").click()

    with live_game(workspace.path, consent="<b>Our own</b> text") as url:
        page.goto(url)
        assert page.inner_text(".consent") == "<b>Our own</b> text"
        page.get_by_role("button", name="I agree").click()
        start(page)
        fill_in()
        for number in (2, 3):
            page.get_by_text(f"Level {number} of 3").wait_for()
            page.reload()
            start(page)
        fill_in()
        page.wait_for_selector("#profile")
    stages = workspace.rows(
        "SELECT stage FROM live_sessions JOIN sessions USING (session_id) ORDER BY started_at"
    )
    assert [row["stage"] for row in stages] == ["baseline", "behaviour", "self-report"]
    assert len(workspace.rows("FROM answers")) == 10
    assert workspace.rows("FROM study_sessions") == []
