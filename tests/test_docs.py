import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from docs.make_reference import commands, pages
from flows.cli import playtell as cli
from tests.adaptation.service.client import TOKEN, RunningService
from tests.support import in_process, needs, some
from warehouse import Workspace

ROOT = Path(__file__).parent.parent
QUERIES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/queries.md").read_text("utf-8"), re.DOTALL)
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def follow_readme(tmp_path, monkeypatch, pool):
    """Runs the commands under a heading of the README or another page, as written, beside only `examples/`."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    def follow(heading, page="README.md"):
        section = (ROOT / page).read_text("utf-8").split(f"# {heading}\n")[1]
        script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
        printed = {}
        for line in some(script.replace("\\\n", "").splitlines()):
            program, *arguments = shlex.split(line, comments=True)
            assert program == "playtell"
            result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
            assert result.exit_code == 0, result.output
            printed[arguments[0]] = result.stdout
        assert Path(printed["report"].strip()).stat().st_size > 0
        return Workspace(tmp_path / "playtell-data"), printed

    return follow


def test_the_reference_pages_are_current():
    for path, text in pages().items():
        assert path.read_text("utf-8") == text, "run `make docs`"


def test_every_command_has_an_example():
    for name, command in commands().items():
        assert f"Example: playtell {name}" in command.help


def test_every_page_is_linked_and_every_link_resolves():
    linked = set()
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            file = (page.parent / target).resolve() if target else page
            assert file.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(file), f"{page.name} links to {target}#{anchor}"
            if target:
                linked.add(file)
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


@pytest.mark.drill
def test_the_readmes_path_for_a_researcher_finds_the_model_behind_the_log(follow_readme):
    workspace, printed = follow_readme("For a researcher")
    best = workspace.rows("SELECT policy FROM model_comparison WHERE place = 1")
    assert best == [{"policy": "two-rates"}]
    profiles = workspace.rows("FROM current_profiles WHERE lo < estimate AND estimate < hi")
    assert len(profiles) == 40 * 3
    assert "eta_p" in printed["profile"]


@pytest.mark.drill
def test_the_readmes_path_for_a_game_team_finds_differences_and_a_difficulty(follow_readme):
    workspace, printed = follow_readme("For a game team")
    for row in some(workspace.rows("FROM reliability WHERE basis = 'adjusted'"), 6):
        assert row["verdict"] in ("differs", "reliable")
    assert 0 < json.loads(printed["generate"])["difficulty"] < 1


@pytest.mark.drill
def test_the_page_on_skill_prints_what_it_shows(follow_readme):
    _, printed = follow_readme("Skill and level difficulty", "docs/skill.md")
    page = (ROOT / "docs/skill.md").read_text("utf-8")
    assert re.search(r"```text\n(.*?)```", page, re.DOTALL)[1] in printed["read"]


@pytest.mark.drill
def test_the_readmes_path_for_a_model_evaluator_sends_no_request(follow_readme, server):
    workspace, printed = follow_readme("For a model evaluator")
    groups = workspace.rows("FROM indistinguishability WHERE regime = 'evaluation'")
    assert [len(row["members"]) for row in groups] == [3, 3, 3]
    assert "1400" in printed["audit"]
    assert server.received == 0


@pytest.mark.drill
def test_the_page_on_meaning_finds_the_planted_relation(follow_readme):
    workspace, _ = follow_readme("Does a trait go with a variable?", "docs/meaning.md")
    assert workspace.rows("SELECT trait FROM relations WHERE clear") == [{"trait": "eta_n"}]


@pytest.mark.drill
def test_the_round_with_curl_prints_what_the_page_shows(writer):
    page = (ROOT / "docs/service.md").read_text("utf-8")
    setting_up, requests, *_ = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    _, *importing = shlex.split(setting_up.splitlines()[0].replace("examples", f"{ROOT}/examples"))
    in_process(writer.workspace)(*importing)
    needs("curl")
    with RunningService(writer.workspace.path) as service:
        script = requests.replace("http://127.0.0.1:8700", service.address)
        environment = os.environ | {"PLAYTELL_TOKEN": TOKEN, "no_proxy": "*"}
        printed = subprocess.check_output(["sh", "-ec", script], env=environment, text=True)

    def rounded(text):
        return re.sub(r"-?\d\.\d+", lambda number: f"{float(number[0]):.2f}", "".join(text.split()))

    assert rounded(printed) == rounded(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
