"""Turning chapters into one page of HTML, with numbered figures and each term defined in place."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from warehouse.report.page.blocks import Chapter, Figure
from warehouse.report.wording.numbers import number
from warehouse.report.wording.terms import Glossary

REPORT_FILES = Path(__file__).with_name("static")


def _define_terms(chapter: Chapter) -> None:
    """Put each term's definition in the first block that uses it.

    A definition in a folded figure may never be seen, so it counts only until that fold ends.
    """
    glossary = Glossary()
    first_screen = [chapter.introduction, *(card.answer.text for card in chapter.cards)]
    contents = [section.title for section in chapter.sections]
    if chapter.traits:
        contents.append("The traits")
    chapter.definitions = glossary.introduce("\n".join([*first_screen, *contents]))
    for section in chapter.sections:
        folded_titles = [figure.title for figure in section.details]  # the fold lists them
        section.definitions = glossary.introduce(
            "\n".join([*section.findings, section.methods, *folded_titles])
        )
        for figure in section.main_figures:
            figure.definitions = glossary.introduce(figure.text)
        within_fold = glossary.copy()
        for figure in section.details:
            figure.definitions = within_fold.introduce(figure.text)


def _number_figures(chapters: Sequence[Chapter]) -> list[Figure]:
    """Number the figures in the order of the page, and return them in that order."""
    figures = [
        figure
        for chapter in chapters
        for section in chapter.sections
        for figure in (*section.main_figures, *section.details)
    ]
    for place, figure in enumerate(figures, start=1):
        figure.number = place
    return figures


def _with_code(text: str) -> Markup:
    """Escape some text, and set what it has between backticks as code."""
    return Markup(re.sub(r"(?<!\w)`([^`]+)`(?!\w)", r"<code>\1</code>", str(escape(text))))


def render_page(chapters: Sequence[Chapter]) -> str:
    """The whole page, with its styles and scripts inside it."""
    for chapter in chapters:
        _define_terms(chapter)
    by_query: dict[str, list[Figure]] = {}
    for figure in _number_figures(chapters):
        by_query.setdefault(figure.query.sql, []).append(figure)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(REPORT_FILES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "words": _with_code}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html").render(chapters=chapters, appendix=by_query.values())
