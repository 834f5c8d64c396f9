"""Take a picture of the top of a workspace's report: `make_picture.py WORKSPACE [NAME]`.

`make picture` runs the study and takes `report.png`. `people.png` is of the workspace that the
tutorial in `people.md` makes, whose players are simulated.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH = 1240
MARGIN = 16

workspace = Path(sys.argv[1]).absolute()
name = sys.argv[2] if len(sys.argv) > 2 else "report"

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 1000})
    page.goto((workspace / "report.html").as_uri())
    bottom = page.evaluate("document.querySelector('.answers').getBoundingClientRect().bottom")
    page.screenshot(
        path=Path(__file__).with_name(f"{name}.png"),
        clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + MARGIN},
    )
