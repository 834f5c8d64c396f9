"""A person at the live game's pages."""

import contextlib

from tests.support import wait_until

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


@contextlib.contextmanager
def watched_page(browser, **device):
    page, faults = browser.new_context(**device).new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").last.click()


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


def finish(page):
    play_until(page, lambda: not phase_of(page))


def play(page):
    start(page)
    finish(page)


def fill_in(page):
    page.wait_for_selector("form.card")
    for question in page.locator("fieldset").all():
        question.get_by_role("radio").nth(2).check()


def is_in_view(page, selector):
    box, size = page.locator(selector).bounding_box(), page.viewport_size
    return all(
        0 <= box[at] <= size[by] - box[by] + 1 for at, by in (("x", "width"), ("y", "height"))
    )
