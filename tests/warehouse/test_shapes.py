"""Logs in the shapes that people have them. Each gives its answer from one command."""

import re
import shlex
from pathlib import Path

import pytest

from infra.errors import PlaytellError
from tests.support import in_process

LOGS = Path(__file__).parents[1] / "fixtures/logs"
MANUAL = (Path(__file__).parents[2] / "docs/logs.md").read_text("utf-8")


def recipe(start):
    """The manual's own words after `--game`."""
    (found,) = re.findall(
        rf"playtell import {re.escape(start)} --game \w+(.*?)\n```", MANUAL, re.DOTALL
    )
    return found.replace("\\\n", "")


# The files, the options, and for each player what they took out of what was offered.
CASES = {
    "fixed_options.txt": (
        "--player subj --options 1,2,3,4 --chosen choice",
        "a: 1 1/4, 2 2/4, 3 0/4, 4 1/4; b: 1 0/4, 2 0/4, 3 3/4, 4 1/4",
    ),
    "two_labels.csv": (
        """--player subject --options safe,risky --chosen pick --where "part = 'main'" """,
        "1: risky 1/3, safe 2/3; 2: risky 2/2, safe 0/2",
    ),
    "conditional_option.csv": (
        """--player who --options share,keep --when "exit=arm = 'open'" --chosen move""",
        "a: exit 1/2, keep 1/4, share 2/4; b: exit 2/2, keep 2/4, share 0/4",
    ),
    "coded_choice.csv": (
        "--player id --offered {option}_av --code 1=bus --code 2=bike --code 3=car --chosen choice --missing 0",
        "1: bike 1/2, bus 1/3, car 1/2; 2: bike 1/2, bus 1/2, car 0/1",
    ),
    "wide_attributes.csv": (
        "--player id --options route2,route1 --chosen choice --attr fare{option} --attr minutes{option}",
        "1: route1 2/3, route2 1/3; 2: route1 1/3, route2 2/3",
    ),
    "pack_counts.csv": (
        "--player draft_id --offered pack_card_{option} --chosen pick",
        "d1: Ember 1/2, Moss, the Old 1/2, Tide 1/2; d2: Ember 1/2, Moss, the Old 0/2, Tide 1/1",
    ),
    "runs/*/*.run": (
        recipe("'runs/*/*.run'"),
        "ann: Hex 0/2, Mend 0/2, SKIP 1/3, Spark 1/2, Wall 1/3; bo: Hex 1/2, Mend 0/1, SKIP 0/2, Spark 1/2, Wall 0/1",
    ),
    "agent_traces.json": (
        recipe("traces.json"),
        "m1: handoff 0/4, lookup 3/4, refund 1/4; m2: handoff 2/3, lookup 1/3, refund 0/3",
    ),
    "events.csv": (recipe("events.csv"), "p: axe 1/2, bow 0/1, cap 1/1; q: axe 0/1, bow 1/1"),
    "json_cell_events.tsv": (
        """--player session --options red,blue,green --chosen data.dial --where "event = 'turn'" """,
        "s1: blue 1/3, green 0/3, red 2/3; s2: blue 0/2, green 1/2, red 1/2",
    ),
    "s07_builder.csv": (
        "--from-path {player}_builder.csv --offer gamble --picked gambled --missing '' --missing nan",
        "s07: declined 1/3, gamble 2/3",
    ),
    "workbook.xlsx": (
        "--player sheet --offered offered --chosen pick",
        "ann: juice 0/2, milk 1/2, tea 2/2; bo: juice 2/2, milk 0/2, tea 1/2",
    ),
    "days/*.csv": ("--player subj --offer accept --picked accept", "a: accept 5/8, declined 3/8"),
    "nbsp_option.jsonl": (
        "--player user --decision screen --option item --picked bought",
        "Jonas: Oak Shield 1/1, Red Potion 0/1; Maria: Iron Sword 1/2, Oak Shield 0/1, Red Potion 1/1",
    ),
}
RATES = """
    SELECT string_agg(player_id || ': ' || rates, '; ' ORDER BY player_id) AS said FROM (
        SELECT player_id, string_agg(format('{} {}/{}', option, taken, offered), ', ' ORDER BY option) AS rates
        FROM tendencies GROUP BY 1)"""


@pytest.fixture
def load(writer):
    def run(files, options=None):
        options = CASES[files][0] if options is None else options
        return in_process(writer.workspace)(
            "import", LOGS / files, "--game", "g", *shlex.split(options), stderr=True
        )

    run.rows = lambda sql: [tuple(row.values()) for row in writer.workspace.rows(sql)]
    return run


@pytest.mark.parametrize("files", CASES)
def test_a_log_gives_its_answer_and_is_known_when_it_comes_again(load, files):
    repeats = " --repeats different" if files == "days/*.csv" else ""  # two days share rows
    said = load(files, CASES[files][0] + repeats)
    assert load.rows(RATES) == [(CASES[files][1],)]
    left_out = {"coded_choice.csv": ["1"], "s07_builder.csv": ["2"]}.get(files, [])
    assert re.findall(r"Left out (\d+)", said) == left_out
    assert "Imported 0 decisions" in load(files)


def test_wide_attributes_belong_to_their_options(load):
    load("wide_attributes.csv")
    assert (
        load.rows("""
        SELECT player_id, count_if(chosen = cheapest), min(longest) FROM decisions JOIN sessions USING (session_id)
        JOIN (SELECT session_id, seq, arg_min(option, fare) AS cheapest, max(minutes) AS longest
              FROM g_log_options GROUP BY ALL) USING (session_id, seq) GROUP BY 1 ORDER BY 1""")
        == [("1", 3, 30), ("2", 0, 30)]
    )


def test_names_that_differ_by_case_get_a_warning(load):
    said = load(
        "player_case.csv", "--player player --session run --offered offered --chosen choice"
    )
    assert "the players 'MARIA' and 'Maria' are spelled almost alike" in said


def test_a_repeated_header_and_a_dotted_condition_can_be_named(load):
    with pytest.raises(PlaytellError, match="side_1 or side_2"):
        load("s07_builder.csv", CASES["s07_builder.csv"][0] + " --state side")
    assert "Imported 3" in load("s07_builder.csv", CASES["s07_builder.csv"][0] + " --state side_2")
    options = "--player session --options red,blue --chosen data.dial --where 'data.level > 1'"
    assert "Imported 1 decision " in load("json_cell_events.tsv", options)


@pytest.mark.parametrize(
    ("query", "where"),
    [
        ("SELECT agent, unnest(traj).role AS role FROM log", "object 2: 'assistant'"),
        (
            "WITH t AS (SELECT agent, unnest(traj) AS m FROM log) SELECT agent, m.role FROM t",
            "object 2: 'assistant'",
        ),
        ("SELECT DISTINCT agent, traj[1].role AS role FROM log", "The result of --query, row 1"),
        ("SELECT agent, role FROM nothing", "Cannot use --query"),
        ("DROP TABLE log", "one SELECT"),
    ],
)
def test_an_error_in_a_querys_result_points_at_the_file(load, query, where):
    kept = shlex.quote(
        f"{query} WHERE task = 1"
        if query.endswith("FROM log")
        else query.replace("log)", "log WHERE task = 1)")
    )
    with pytest.raises(PlaytellError, match=where):
        load(
            "agent_traces.json", f"--query {kept} --player agent --options user,tool --chosen role"
        )


@pytest.mark.parametrize(
    ("order", "offers"), [("", "25535235"), ("ORDER BY _file DESC, _row DESC", "53253552")]
)
def test_a_query_keeps_the_files_order_or_its_own(load, order, offers):
    query = f"SELECT * FROM log JOIN (SELECT DISTINCT offer FROM log) USING (offer) {order}"
    options = "--player subj --options 2,3,5 --chosen offer --repeats different"
    load("days/*.csv", f"--query '{query}' {options}")
    ((stored,),) = load.rows("SELECT string_agg(chosen, '' ORDER BY seq) FROM decisions")
    assert stored == offers


@pytest.mark.parametrize(
    "files", ["pack_counts.csv", "nbsp_option.jsonl", "workbook.xlsx", "fixed_options.txt"]
)
def test_with_no_mapping_nothing_commits_and_the_suggested_command_is_right(load, files):
    said = load(files, "")
    assert load.rows("FROM sessions") == []
    (options,) = re.findall(r"--game g (.*) --dry-run", said)
    load(files, options)
    assert load.rows(RATES) == [(CASES[files][1],)]
