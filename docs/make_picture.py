"""Take the README's picture from a workspace's report. `make picture` runs the study first."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1240, "height": 800})
    page.goto((Path(sys.argv[1]).absolute() / "report.html").as_uri())
    bottom = page.evaluate("document.querySelector('.answers').getBoundingClientRect().bottom")
    page.screenshot(
        path=Path(__file__).with_name("report.png"),
        clip={"x": 0, "y": 0, "width": 1240, "height": bottom + 16},
    )
