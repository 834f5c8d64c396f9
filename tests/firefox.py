"""The system's own Firefox, driven by Mozilla's Marionette client. Playwright needs a newer one than Debian has."""

import contextlib

from marionette_driver.marionette import Marionette

from tests.support import needs, wait_until

# Marionette turns off most of Firefox's calls home. With no name lookups, the rest cannot be made either.
_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "network.proxy.type": 0,  # none, whatever the environment names
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
}


class Tab:
    """What `tests.pages` does in Chromium."""

    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def press(self, name):
        self.browser.find_element("xpath", f"//button[.='{name}'] | //a[.='{name}']").click()

    def keyboard(self):
        return self.browser.actions.sequence("key", "keyboard")

    def type(self, keys):
        self.keyboard().send_keys(keys).perform()

    def phase(self):
        stage = self.find("#stage")
        return None if stage.get_property("hidden") else stage.get_attribute("data-phase")

    def frame(self):
        return int(self.find("#game").get_attribute("data-frame"))

    def ship(self):
        return [int(part) for part in self.find("#game").get_attribute("data-ship").split(",")]

    def play_until(self, holds):
        def is_there():
            if self.phase() == "back":
                self.type("p")
            return holds()

        wait_until(is_there, 90)


@contextlib.contextmanager
def firefox(folder):
    """Its profile and its log go in the folder. It waits for elements, and accepts any certificate."""
    folder.mkdir()
    browser = Marionette(
        bin=needs("firefox-esr"),
        headless=True,
        port=0,
        prefs=_OFFLINE,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
    )
    try:
        browser.start_session({"acceptInsecureCerts": True})
        browser.timeout.implicit = 90
        yield Tab(browser)
    finally:
        browser.cleanup()
