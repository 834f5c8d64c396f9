"""Whether a page can be read, as a browser lays it out."""

import re

from tests.support import needs
from warehouse import Workspace
from warehouse.report.wording.terms import DEFINITIONS

FAULTS = """() => {
  const faults = [], boxes = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = texts.nextNode()); ) {
    const parent = node.parentElement, words = node.data.trim().slice(0, 40);
    if (!words || !parent.checkVisibility({ visibilityProperty: true }) || parent.closest("option")) continue;
    if (parseFloat(getComputedStyle(parent).fontSize) < 11) faults.push(`small: ${words}`);
    const range = document.createRange();
    range.selectNodeContents(node);
    const frame = parent.closest("td, th, .chart, .answer, .player, body").getBoundingClientRect();
    for (const box of range.getClientRects()) {
      if (box.width < 1) continue;
      if (box.left < frame.left - 2 || box.right > Math.min(frame.right, innerWidth) + 2) faults.push(`clipped:
      ${words}`);
      boxes.push({ node, words, left: box.left, right: box.right, top: box.top + 2, bottom: box.bottom - 2 });
    }
  }
  boxes.sort((a, b) => a.top - b.top);
  boxes.forEach((a, i) => {
    for (let b, j = i + 1; (b = boxes[j]) && b.top < a.bottom - 1; j++) {
      if (a.node !== b.node && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1) faults.push(`${a.words}
      overlaps ${b.words}`);
    }
  });
  return document.documentElement.scrollWidth > innerWidth ? [...faults, "the page scrolls sideways"] : faults;
}"""
# For each chapter, the text of each block in order, and the terms that it defines.
BLOCKS = """() => [...document.querySelectorAll("article")].map((chapter) =>
  [...chapter.querySelectorAll(":scope > header, .findings, figure")].map((block) => {
    const copy = block.cloneNode(true);
    copy.querySelectorAll(".query, .minor, dl:not(.terms), dt, h1").forEach((one) => one.remove());
    copy.querySelectorAll("code").forEach((one) => (one.textContent = `\\`${one.textContent}\\``));
    copy.querySelectorAll("p, span, td, th, dd, h2, h3, h4, a").forEach((one) => one.append("\\n"));
    const defined = [...block.querySelectorAll(".terms dt")].map((one) => one.textContent);
    return { text: copy.textContent, defined };
  }))"""
FIGURES = """() => [...document.querySelectorAll("figure")].map((figure) => (
  { title: figure.querySelector("h3").textContent, sql: figure.querySelector("pre").textContent }))"""
# Width, colours and medium. The last is A4 less its margins.
SCREENS = [
    (1280, "light", "screen"),
    (1280, "dark", "screen"),
    (390, "light", "screen"),
    (390, "dark", "screen"),
    (688, "light", "print"),
]


def watched(browser, url, problems, **options):
    """A page that has no network, and that lists its errors and requests."""
    page = browser.new_page(offline=True, **options)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.url == url or request.url.startswith("data:") or problems.append(request.url)
        ),
    )
    page.goto(url)
    return page


def open_details(page):
    page.evaluate("document.querySelectorAll('details.more').forEach((one) => (one.open = true))")


def undefined_terms(page):
    """The glossary's terms that a block uses before they are defined, with the details open."""
    undefined = []
    for blocks in page.evaluate(BLOCKS):
        known = set()
        for block in blocks:
            known.update(block["defined"])
            used = (one.term for one in DEFINITIONS if one.is_used_in(block["text"]))
            undefined += [term for term in used if term.strip("`") not in known]
    return undefined


def figures_without_source_on_paper(page):
    """The figures whose query and run are not both in the appendix of the printed page."""
    figures = page.evaluate(FIGURES)
    page.emulate_media(media="print")
    sources = page.locator(".appendix .source:visible").all_inner_texts()
    return [
        figure["title"]
        for figure in figures
        if not any(
            figure["title"] in source
            and figure["sql"] in source
            and re.search(r"Runs?: [0-9a-f]{12}", source)
            for source in sources
        )
    ]


def read_report(workspace):
    """The report's words with its details open, and its queries, once it has been checked on every screen."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser, problems = playwright.chromium.launch(executable_path=needs("chromium")), []
        page = watched(browser, (workspace.path / "report.html").as_uri(), problems)
        open_details(page)
        words, queries = page.inner_text("body"), page.locator("figure pre").all_text_contents()
        # The only digests on show are the ids that commands take, and the versions in a paragraph of methods.
        names = page.locator(".player h3").all_inner_texts()
        runs = Workspace(workspace.path).rows(
            "SELECT run_id, game_version, code_version FROM run_starts"
        )
        names += re.findall(r"\w+", " ".join(text for run in runs for text in run.values()))
        assert len(queries) == page.locator("figure").count() > 0
        assert page.locator("section:not(:has(> .findings > .conclusion))").count() == 0
        assert page.locator("b, img, body script:not(.players script)").count() == 0
        assert undefined_terms(page) == []
        assert figures_without_source_on_paper(page) == []
        for width, colours, medium in SCREENS:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=colours, media=medium)
            problems += [f"{width} {colours}: {fault}" for fault in page.evaluate(FAULTS)[:5]]
    assert problems == []
    raw = r"\b[0-9a-f]{12,}\b(?<![0-9]{12})|[−-]0\.0+\b|\{\"|\bnan\b|\bNone\b(?! of)|\w+_(?:id|lo|hi)\b"
    assert [one for one in re.findall(raw, words) if one not in names] == []
    return words, queries


def report_of(lab):
    """Write a project's report, check it, and give its words."""
    lab.report()
    return read_report(lab)[0]
