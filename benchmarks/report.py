"""The report on 20,000 people: its size, and the time that a browser takes to open it and to find one of them."""

import shutil
import tempfile
import time

import duckdb
from playwright.sync_api import sync_playwright

import playtell

LOG = """
    SELECT (76561198000000000 + i // 30)::TEXT AS player, i // 15 % 2 AS run, cards, cards[1 + (hash(i,
    1) % 3)::INT] AS pick
    FROM (SELECT i, ['a' || hash(i) % 5, 'b' || hash(i, 2) % 5, 'skip'] AS cards FROM range(600000) AS numbers (i))"""

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    lab = playtell.open(folder)
    lab.import_logs(
        duckdb.sql(LOG).to_arrow_table(),
        game="g",
        player="player",
        session="run",
        offered="cards",
        chosen="pick",
    )
    path, page = (
        lab.report(),
        playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
    )
    began = time.monotonic()
    page.goto(path.as_uri())
    page.locator(".player input").first.fill("76561198000019999")
    page.get_by_role("button", name="76561198000019999").click()
    print(
        f"{path.stat().st_size / 1e6:.1f} MB. Opened, and a player found, in {time.monotonic() - began:.1f} s."
    )
