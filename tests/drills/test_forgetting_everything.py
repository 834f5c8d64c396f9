"""A workspace is filled through every command, and then one person and one model are forgotten."""

import json
import re
from collections import Counter

import pytest

from flows.cli import playtell as cli
from tests import planted
from tests.fake_server import completion
from tests.planted_model import PlantedModel
from tests.support import in_process, playtell, traces_of
from warehouse.folder import WorkspaceFolder

pytestmark = pytest.mark.drill
PERSON = "zelda-of-hyrule"
# These run until they are stopped. test_serving.py, test_live_server.py and test_service.py forget beside them.
SERVERS = {"serve", "play", "api"}
PLAY_WITH_A_KNOB = """
CHALLENGE = {"measure": "wins", "band": (5, 8)}

def play(traits, rng, log, difficulty=0.5):
    wins = 0
    for trial in range(20):
        chosen = log.ask(trial, "choice", OPTIONS)
        won = rng.random() < (1 - difficulty) * (1 if chosen == "0" else 0.4)
        log.result(outcome=won)
        wins += won
    return {"wins": wins}
"""
COLUMNS = f"{planted.REVERSAL_COLUMNS} --regime regime --state note --difficulty knob --measure wins --skip-bad"


def write_log(path):
    lines = ["who,day,regime,note,knob,wins,chosen,outcome"]
    for n, who in enumerate([PERSON, *(f"other{i}" for i in range(19))]):
        for day in range(4):
            same = f"{who},{who}-day{day},{['overt', 'covert'][day % 2]},by {who},0.5,{5 + n % 3}"
            lines += [
                f"{same},{(t * t + n * t + day) % 7 % 3},{(t + n) % 3 % 2}" for t in range(30)
            ]
    path.write_text("\n".join([*lines, f"{PERSON},x,overt,,0.5,5,9,1"]))


def stored_rows(workspace):
    return {
        table: [json.dumps(row, default=str) for row in workspace.rows(f'FROM "{table}"')]
        for table in WorkspaceFolder(workspace.path).tables()
    }


def fill(run, workspace, server, folder):
    """Returns the commands that it ran."""
    file, log = planted.one_model(folder), folder / "log.csv"
    file.write_text(file.read_text() + PLAY_WITH_A_KNOB)
    write_log(log)
    game, player, used = f"--game {file} --preset quick", PlantedModel(), {"study"}
    server.intercept = lambda body: (
        player(body)
        if "Options: " in body["messages"][-1]["content"]
        else (200, completion('{"bold": 0.5}'), {})
    )

    def run_all(*commands):
        for command in commands:
            run(*command.split())
            used.add(command.split()[0])

    run_all(f"import {log} --game reversal {COLUMNS}")
    attempts = folder / "attempts.csv"
    attempts.write_text(log.read_text().replace("chosen,outcome", "level,won"))
    run_all(f"import {attempts} --game saga --player who --level level --won won")
    people = folder / "people.csv"
    names = [PERSON, *(f"other{i}" for i in range(19))]
    people.write_text(
        "who,arm,score\n" + "".join(f"{who},{n % 2},{n}\n" for n, who in enumerate(names))
    )
    run_all(f"import {people} --game reversal --people --player who")
    studied = playtell("study", *game.split(), "--workspace", workspace.path)
    assert studied.returncode == 0, studied.stderr
    run_all(
        f"check --game {file}",
        f"admit {game}",
        f"simulate --game {file} --players 5",
        f"simulate --game {file} --players 3 --model fake",
        f"read {game} --logs --pool",
        "read --reader llm --model fake --game reversal --describe bold=bold --repeats 1",
        f"discover --game reversal --output {folder}/found.py",
        "read --game saga",
        "compare --game saga",
        "compare --game saga --by model",
        "audit sandbagging --game saga --player other1",
        f"compare --game {file}",
        f"compare --game reversal --by session --sides {PERSON}-day0,{PERSON}-day1",
        f"relate {game} --to score --where player<>'{PERSON}'",
        "compare --game reversal --by arm --outcome score",
        f"plan {game} --trials 20",
        "audit players --game reversal",
        f"run reading {game}",
        f"adapt {game} --players 2",
        f"profile {PERSON} {game}",
        f"generate --player {PERSON} {game}",
        f"sweep {game} --workers 1 --players 20 --batch-size 10",
        f"transcript {PERSON}-day0",
        f"export sessions --output {folder}/sessions.csv",
        "sql SELECT(1)",
        f"report --player {PERSON}",
        "compact",
        "doctor workspace",
    )
    return used


def test_nothing_is_left_of_them_and_nobody_else_loses_a_row(writer, pool, server, tmp_path):
    workspace, run = writer.workspace, in_process(writer.workspace)
    used = fill(run, workspace, server, tmp_path)
    assert set(cli.commands) == used | SERVERS | {"forget"}, "have `fill` run every command"
    model = workspace.rows("SELECT min(player_id) AS name FROM model_players")[0]["name"]
    theirs = workspace.rows("FROM sessions WHERE player_id IN ?", [[PERSON, model]])
    words = [PERSON, model, *(row["session_id"] for row in theirs)]
    assert all(traces_of(workspace, [word]) for word in words)
    before = stored_rows(workspace)

    run("forget", PERSON, model, "--game", "reversal")
    run("forget", PERSON, "--game", "saga")

    assert traces_of(workspace, words) == []
    assert workspace.rows("FROM llm_attempts WHERE session_id IS NULL") == []
    after = stored_rows(workspace)
    erased_runs = {
        json.loads(row)["run_id"] for row in {*before["run_starts"]} - {*after["run_starts"]}
    }
    for table in before.keys() - {"tombstones"}:
        outlives_runs = table == "llm_attempts"
        going = re.compile("|".join([*words, *([] if outlives_runs else erased_runs)]))
        assert Counter(after[table]) == Counter(r for r in before[table] if not going.search(r)), (
            table
        )
    # Only runs whose results pooled these two with the others have gone whole.
    experiments = {
        row["experiment"]
        for row in map(json.loads, before["run_starts"])
        if row["run_id"] in erased_runs
    }
    assert experiments == {
        *("tendencies", "comparison", "audit-logs", "model-check", "population"),
        *("discovery", "skill-fit", "relation", "outcome-comparison", "study-plan"),
        *("paired-comparison", "sandbagging"),
    }
    readers = {
        row["reader_id"] for row in workspace.rows("FROM profiles WHERE player_id = 'other1'")
    }
    assert "likelihood" in readers
