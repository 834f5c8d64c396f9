"""A person at the live game's pages."""

import contextlib
from functools import partial

from tests.support import wait_until

AGREE = "I agree to take part"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


@contextlib.contextmanager
def watched_page(browser, host="127.0.0.1", **device):
    """Fails if a script throws, or if the page asks anything of another host."""
    page, faults = browser.new_context(**device).new_page(), []
    page.on("pageerror", faults.append)
    page.on(
        "request",
        lambda request: (
            request.url.startswith("data:")
            or f"//{host}:" in request.url
            or faults.append(request.url)
        ),
    )
    yield page
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").last.click()


def delete_data(page):
    press(page, "Delete my data")
    press(page, "Delete")


def phase_of(page):
    return page.get_attribute("#stage", "data-phase") if page.is_visible("#stage") else None


def frame_of(page):
    return int(page.get_attribute("#game", "data-frame") or 0)


def ship_of(page):
    return [int(part) for part in page.get_attribute("#game", "data-ship").split(",")]


def play_until(page, holds):
    """A busy machine can hold the browser up for long enough to pause the game."""

    def is_there():
        if phase_of(page) == "back":
            page.keyboard.press("p")
        return holds()

    wait_until(is_there, 90)


def start(page):
    press(page, "Play")
    play_until(page, lambda: phase_of(page) == "playing")


def pause(page):
    """The menu opens only once the server has confirmed the pause. Until then, Enter resumes the game."""

    def is_paused():
        if phase_of(page) in ("playing", "counting"):
            page.keyboard.press("p")
        return page.is_visible("#resume")

    wait_until(is_paused, 90)


def finish(page):
    play_until(page, lambda: not phase_of(page))


def play(page):
    start(page)
    finish(page)


def check_that_resuming_leaves_the_ship_put(page):
    """By each way to go on from a pause. The mouse crosses the game on its way to the button."""

    def click_go_on():
        page.mouse.move(10, 10)
        box = page.locator("#resume").bounding_box()
        page.mouse.move(box["x"] + 20, box["y"] + 20, steps=8)
        press(page, "Go on")

    for resume in (click_go_on, *(partial(page.keyboard.press, key) for key in ("Space", "Enter"))):
        pause(page)
        place, frame = ship_of(page), frame_of(page)
        resume()
        assert phase_of(page) == "counting"
        play_until(
            page, lambda frame=frame: phase_of(page) == "playing" and frame_of(page) > frame + 20
        )
        assert ship_of(page) == place


def fill_in(page):
    page.wait_for_selector("form.card")
    for question in page.locator("fieldset").all():
        question.get_by_role("radio").nth(2).check()


def is_in_view(page, selector):
    box, size = page.locator(selector).bounding_box(), page.viewport_size
    return all(
        0 <= box[at] <= size[by] - box[by] + 1 for at, by in (("x", "width"), ("y", "height"))
    )
