import re
from pathlib import Path

import click
import pytest

from docs.make_reference import commands, pages
from tests.support import some

ROOT = Path(__file__).parent.parent
QUERIES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/queries.md").read_text("utf-8"), re.DOTALL)


def test_the_reference_pages_are_current():
    for path, text in pages().items():
        assert path.read_text("utf-8") == text, "run `make docs`"


def test_every_command_has_an_example():
    for name, command in commands().items():
        assert f"Example: playtell {name}" in command.help


def test_every_page_is_linked_and_every_link_resolves():
    linked = set()
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
            linked.add((page.parent / target).resolve())
    assert set(ROOT.glob("docs/*.md")) <= linked


def test_help_is_in_whole_sentences():
    helps = [
        option.help
        for command in commands().values()
        for option in command.params
        if isinstance(option, click.Option)
    ]
    for text in some(helps):
        assert re.fullmatch(r"[A-Z]\S* .*\.( \[default: .*\])?", text)


@pytest.mark.drill
def test_each_query_of_the_manual_gives_rows(study):
    for sql in some(QUERIES, 12):
        assert any(value is not None for value in some(study.workspace.rows(sql))[0].values()), sql
