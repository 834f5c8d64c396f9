import base64
import re

import pytest

from flows.experiments.recovery import recover
from flows.reporting import write_report
from tests.toys import Toy


@pytest.mark.drill
def test_the_report_works_offline_and_its_queries_run(study, browser):
    page, problems, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((study.workspace.path / "report.html").as_uri())
    assert "4 of 4 traits can be measured" in page.inner_text(".findings")
    assert "different game" in page.inner_text("body")
    assert (
        page.evaluate("[...document.images].map(image => image.naturalWidth > 0)").count(True) >= 3
    )
    page.wait_for_function("() => document.querySelector('.replay input').value > 2")
    assert len(set(page.evaluate(PIXELS))) > 50
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    queries = page.locator("figure pre").all_text_contents()
    assert len(queries) == page.locator("figure").count()
    for sql in queries:
        assert study.workspace.rows(sql)


PIXELS = "[...document.querySelector('canvas').getContext('2d').getImageData(0, 0, 480, 720).data.filter((_, i) => i % 41 == 0)]"  # noqa: E501


def test_names_stay_text_in_the_report(make_lab):
    trait = "$\\bad{$ '); <script>x</script>"
    lab = make_lab(Toy("<img src=x>'", **{trait: lambda t, rng: t[trait] + rng.normal(0, 0.05)}))
    recover(lab, ["linreg"])
    html = write_report(lab.workspace).read_text()
    assert "<script>x" not in html
    assert "<img src=x" not in html
    assert "&lt;script&gt;x" in html
    chart = base64.b64decode(re.search(r'base64,([^"]+)"', html)[1]).decode()
    assert "&lt;script&gt;x" in chart
