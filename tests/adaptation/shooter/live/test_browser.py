import json
import re

import pytest

from sim.shooter.playing import Playthrough
from sim.shooter.stored import recording
from sim.shooter.tables import tabulate
from tests.live import live_game
from tests.pages import (
    PHONE,
    check_that_resuming_leaves_the_ship_put,
    finish,
    frame_of,
    is_in_view,
    pause,
    play_until,
    press,
    ship_of,
    start,
    watched_page,
)
from tests.support import in_process
from warehouse.storage.batches import from_parquet, to_parquet


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page


@pytest.mark.real_time
@pytest.mark.drill
def test_a_person_plays_sees_their_profile_and_starts_a_level_made_for_them(workspace, page):
    with live_game(workspace.path, seconds=5) as url:
        page.goto(url)
        assert "Your play is recorded" in page.inner_text("#recorded")
        assert page.locator("#code").count() == 0
        start(page)
        assert is_in_view(page, "#stage")
        page.keyboard.down("ArrowLeft")
        page.keyboard.press("Space")
        page.keyboard.press("b")
        play_until(page, lambda: frame_of(page) > 40)
        page.keyboard.up("ArrowLeft")
        page.evaluate("""Object.defineProperty(document, 'hidden', {value: true, configurable: true});
                         document.dispatchEvent(new Event('visibilitychange')); delete document.hidden""")
        page.wait_for_selector("#help .legend")
        page.wait_for_timeout(200)
        paused_at = frame_of(page)
        page.wait_for_timeout(300)
        assert (frame_of(page), page.inner_text("#banner")) == (paused_at, "Paused")
        page.keyboard.press("p")
        page.mouse.move(500, 300)
        page.wait_for_timeout(1000)
        page.mouse.move(800, 300, steps=4)
        finish(page)
        assert re.fullmatch(r"[\d,]+ points", page.inner_text("h1"))
        assert is_in_view(page, "#next button")
        assert "the last one" in page.inner_text("#next")
        assert "computer players" in page.inner_text("#profile")
        code, shown = page.inner_text("#code"), page.inner_text("#profile")
        start(page)
        play_until(page, lambda: 30 < frame_of(page) < 250)
        page.reload()
        page.get_by_role("link", name="level 1").click()
        page.get_by_text("You played the level").wait_for()
        page.locator("#timeline").click()
        assert float(page.inner_text("output").split()[0]) == pytest.approx(2.5, abs=0.2)
        slider = page.get_by_role("slider").bounding_box()
        page.mouse.move(slider["x"] + 20, slider["y"] + 20)
        page.mouse.down()
        page.mouse.move(slider["x"] + slider["width"] + 30, slider["y"] + 20, steps=3)
        page.mouse.up()
        assert float(page.inner_text("output").split()[0]) == pytest.approx(5, abs=0.2)
        page.goto(f"{url}/watch/nobodys")
        page.get_by_role("link", name="Back to the game").click()
        assert page.inner_text("#profile") == shown

    run = in_process(workspace)
    run("run", "reading")
    printed = json.loads(run("profile", code, "--format", "json"))
    assert [row["sessions"] for row in printed] == [1] * 4
    for row in printed:
        assert row["lo"] is None or f"likely {row['lo']:.2f} to {row['hi']:.2f}" in shown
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
@pytest.mark.real_time
def test_a_click_space_or_enter_ends_a_pause_and_the_ship_stays_put(workspace, page):
    with live_game(workspace.path, seconds=30) as url:
        page.goto(url)
        start(page)
        check_that_resuming_leaves_the_ship_put(page)
        pause(page)
        page.locator("#quit").press("Enter")
        page.get_by_text("You stopped the level").wait_for()
    (played,) = workspace.rows("FROM live_sessions")
    _, _, pressed = recording(workspace, played["session_id"])
    assert not any(pressed[name].any() for name in ("dx", "dy", "missile"))


@pytest.mark.drill
@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_click_on_a_decision_takes_the_replay_there(workspace, browser, device):
    with live_game(workspace.path) as url, watched_page(browser, **device) as page:
        page.goto(url)
        page.get_by_text("Watch a computer player").click()
        page.get_by_role("link").first.click()
        page.wait_for_selector("#decisions button")
        decisions = workspace.rows(
            "SELECT t_s FROM decisions WHERE session_id = ? ORDER BY t_s",
            [page.url.rpartition("/")[2]],
        )
        rows = page.locator("#decisions button")
        assert rows.count() == len(decisions)
        for place in (20, 3, len(decisions) - 1):
            rows.nth(place).click()
            shown_s = float(page.inner_text("output").split()[0])
            assert shown_s == pytest.approx(decisions[place]["t_s"], abs=0.11)
            assert rows.nth(place).get_attribute("aria-current") == "true"
            assert is_in_view(page, "canvas")


@pytest.mark.drill
def test_a_parked_ship_gets_wide_intervals(workspace, page):
    with live_game(workspace.path, seconds=20) as url:
        page.goto(url)
        start(page)
        box = page.locator("#game").bounding_box()
        page.mouse.move(box["x"] + box["width"], box["y"] + box["height"] / 2)
        page.mouse.move(box["x"], box["y"] + box["height"] / 2, steps=4)
        finish(page)
        assert "can't tell yet" in page.inner_text("[data-trait=aggression]")
        assert "press forward" not in page.inner_text("#portrait")
    (row,) = workspace.rows("FROM shown_profiles WHERE trait = 'aggression'")
    assert row["hi"] - row["lo"] > 0.6


@pytest.mark.real_time
@pytest.mark.drill
def test_a_nudge_of_the_mouse_moves_nothing_and_a_second_tab_is_named(workspace, page):
    with live_game(workspace.path, seconds=20) as url:
        page.goto(url)
        start(page)
        page.mouse.move(700, 200)
        page.keyboard.press("ArrowLeft", delay=150)
        page.wait_for_timeout(1200)
        before = ship_of(page)
        page.mouse.move(712, 206, steps=3)
        page.wait_for_timeout(500)
        assert ship_of(page) == before
        (other := page.context.new_page()).goto(url)
        press(other, "Play")
        page.get_by_text("another tab").wait_for()
        page.wait_for_selector("#code")


@pytest.mark.real_time
@pytest.mark.drill
def test_on_a_phone_a_second_finger_moves_nothing_and_everything_fits(workspace, browser):
    with watched_page(browser, **PHONE) as page:
        touches = page.context.new_cdp_session(page)

        def touch(kind, *places):
            points = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(places)]
            touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        with live_game(workspace.path, seconds=6, consent="ok") as url:
            page.goto(url)
            press(page, "I agree to take part")
            assert "Drag one finger" in (told := page.inner_text(".keys"))
            assert "click" not in told
            start(page)
            assert is_in_view(page, "#stage")
            touch("touchStart", (200, 400))
            touch("touchMove", (170, 400))
            play_until(page, lambda: ship_of(page)[0] <= 201)
            touch("touchStart", (170, 400), (330, 100))
            touch("touchMove", (170, 400), (300, 130))
            page.wait_for_timeout(500)
            assert ship_of(page) == pytest.approx([200, 620], abs=3)
            touch("touchEnd")
            finish(page)
            boxes = [
                one.bounding_box()
                for one in page.locator("fieldset").first.get_by_role("radio").all()
            ]
            assert len(boxes) == 7
            assert len({box["y"] for box in boxes}) == 1
            assert min(min(box["width"], box["height"]) for box in boxes) >= 44
        (played,) = workspace.rows("FROM live_sessions")
        with live_game(workspace.path, watch=played["session_id"]) as url:
            page.goto(url)
            page.wait_for_selector("#watch")
            assert is_in_view(page, "#watch input")
            assert not page.is_visible("#back")
            page.goto(url.partition("/watch")[0])
            page.get_by_role("link", name="Watch it").wait_for()
