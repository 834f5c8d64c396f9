import re
from pathlib import Path

import pytest

from docs.make_reference import commands, pages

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


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_each_query_of_the_manual_gives_rows(study, sql):
    assert len(QUERIES) >= 12
    assert study.workspace.rows(sql)
