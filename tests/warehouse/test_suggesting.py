"""The command that is suggested for a log is an expert's, and runs as printed."""

import csv
import itertools
import json
import random
import re
import shlex
from pathlib import Path

import pytest

from tests.support import in_process, public_logs

REVERSAL = Path(__file__).parents[2] / "examples/reversal.py"


def grid(*sizes):
    return itertools.product(*map(range, sizes))


def bandit(rng):
    for player, trial in grid(3, 20):
        yield {
            "Subject ID": player,
            "Trial": 20 - trial,
            "Correct": rng.randrange(2),
            "Choice": float(rng.randrange(2)),
            "Choice RT": rng.random(),
            "Reward": rng.randrange(2),
            "Reward_0": rng.random(),
            "Reward_1": rng.random(),
        }


def blocks(rng):
    for player, block, trial in grid(2, 3, 10):
        yield {"subj": player, "block": block, "trial": trial, "action": rng.choice("ab")}


def blocks_in_sessions(rng):
    for session in range(2):
        yield from ({"session": session, **row} for row in blocks(rng))


def jspsych(rng):
    for player, index in grid(3, 30):
        task = ["fixation", "choice", "feedback"][index % 3] if index > 2 else "practice_choice"
        yield {
            "rt": rng.randrange(900),
            "response": rng.choice("fj") if "choice" in task and index != 4 else "null",
            "trial_type": "html-keyboard-response",
            "trial_index": index,
            "time_elapsed": 1000 * index,
            "PROLIFIC_PID": f"5f{player}",
            "task": task,
            "correct_response": rng.choice("fj"),
            "coherence": rng.choice([0.1, 0.5]),
        }


def psychopy(rng):
    for player, n in grid(2, 13):
        trial = {
            "cue": rng.choice(["red", "blue"]),
            "trials.thisRepN": (n - 1) // 4,
            "trials.thisTrialN": (n - 1) % 4,
            "trials.thisN": n - 1,
            "key_resp.keys": "None" if n == 5 else rng.choice(["left", "right"]),
            "key_resp.corr": rng.randrange(2),
        }
        consent = {"consent.keys": "" if n else "yn"[player]}
        yield consent | (trial if n else dict.fromkeys(trial, "")) | {"participant": f"0{player}"}


def telemetry(rng):
    for player, match, n in grid(2, 2, 12):
        offer = rng.sample(["axe", "bow", "cap", "dart"], 3)
        data = {"options": offer, "picked": offer[n % 3], "level": n // 4, "gold_after": n}
        yield {
            "user_agent": "Firefox",
            "player_level": n,
            "userId": player,
            "matchId": match,
            "client_ts": 1772000000000 + 1000 * (100 * match + n),
            "event": "item_picked" if n % 2 else "heartbeat",
            "data": json.dumps(data if n % 2 else {}),
        }


def conjoint(rng):
    for player, task in grid(8, 6):
        ranks, seconds = rng.sample(range(3), 3), rng.random()
        for concept, rank in enumerate(ranks):
            price = rng.choice([100, 200, 300])
            yield {
                "RespID": player,
                "Age": 20 + player,
                "Task": task,
                "Concept": concept,
                "Brand": rng.choice(["Acme", "Bolt"]),
                "Price": price,
                "Price_100s": price / 100,
                "Time": rng.choice([10, 20, 30]),
                "Selected": int(rank == 0),
                "Place": rank,
                "Basket": price if rank == 0 else 0,
                "Dwell_ms": rng.randrange(500) + (200 if rank == 0 else 0),
                "Seconds": seconds,
            }


def availability(rng, no="0", yes="1"):
    for player, choice in grid(6, 6):
        has_car = choice < 2
        taken = "car" if has_car and (player, choice) != (0, 0) else rng.choice(["bus", "rail"])
        for mode in ("bus", "rail", "car"):
            yield {
                "person_id": player,
                "choice_id": choice,
                "alt": mode,
                "avail": yes if has_car or mode != "car" else no,
                "cost": rng.randrange(9),
                "choice": int(mode == taken),
            }


def flags(rng):
    for player, _ in grid(3, 20):
        is_open = rng.randrange(2)
        action = rng.choice(["wait", "raise", "call" if is_open else "check"])
        yield {
            "PLAYER": player,
            "CAN_CALL": is_open,
            "CAN_CHECK": 1 - is_open,
            "CAN_RAISE": 1,
            "DID_CALL": int(action == "call"),
            "DID_CHECK": int(action == "check"),
            "COST_CALL": rng.randrange(9),
            "COST_RAISE": rng.randrange(9),
            "ACTION": action,
        }


def gambles(rng):
    for player, _ in grid(3, 20):
        accept = rng.randrange(2)
        yield {
            "id": player,
            "date": "1/2/2026",
            "time": rng.random(),
            "gain": rng.randrange(40),
            "loss": rng.randrange(20),
            "amount": accept * rng.randrange(9),
            "accept": accept,
        }


def appended_saves(rng):
    rows = [{"subject": "p", "trial": n, "choice": rng.randrange(3)} for n in range(8)]
    for n in range(8):
        yield from rows[: n + 1]
        yield {name: name for name in rows[0]}


def travel(rng):
    for player, _ in grid(3, 20):
        prices = {f"price_{mode}": rng.randrange(9) for mode in ("bus", "car")}
        choice = {"mode": rng.choice(["bus", "car"]), "pointsEarned": rng.randrange(9)}
        yield {"id": player, "income": player, **prices, **choice}


# Each log's options, the columns that are left unmapped, and its decisions.
CASES = {
    bandit: (
        "--player subject_id --options 0,1 --chosen choice --order trial --result reward",
        "correct, choice_rt, reward_0, reward_1",
        60,
    ),
    blocks: ("--player subj --session block --options a,b --chosen action --order trial", "", 60),
    blocks_in_sessions: (
        "--player subj --session session --options a,b --chosen action --state block",
        "trial",
        120,
    ),
    jspsych: (
        """--player prolific_pid --where "task = 'choice'" --options f,j --chosen response """
        "--missing null --order trial_index --state coherence",
        "rt, trial_type, time_elapsed, correct_response",
        24,
    ),
    psychopy: (
        "--player participant --options left,right --chosen key_resp.keys --missing '' "
        "--missing None --order trials.thisn --state cue",
        "consent.keys, trials.thisrepn, trials.thistrialn, key_resp.corr",
        22,
    ),
    telemetry: (
        """--player userid --where "event = 'item_picked'" --session matchid --time client_ts """
        "--offered data.options --chosen data.picked --state data.level",
        "user_agent, player_level, data.gold_after",
        24,
    ),
    conjoint: (
        "--player respid --decision task --option concept --picked selected "
        "--attr brand --attr price --attr time",
        "age, price_100s, place, basket, dwell_ms, seconds",
        48,
    ),
    flags: (
        "--player player --offered 'can_{option}' --options wait --chosen action --attr 'cost_{option}'",
        "did_call, did_check",
        60,
    ),
    gambles: (
        "--player id --offer accept --picked accept --state gain --state loss",
        "date, time, amount",
        60,
    ),
    travel: (
        "--player id --options bus,car --chosen mode --attr 'price_{option}' --result pointsearned",
        "income",
        60,
    ),
    appended_saves: (
        "--player subject --options 0,1,2 --chosen choice --order trial --key trial",
        "",
        8,
    ),
}


@pytest.fixture
def follow(writer, tmp_path):
    """Imports a file or some rows as suggested. Returns the options, and the unmapped columns."""
    run = in_process(writer.workspace)

    def imported(log, game="g"):
        if not isinstance(log, Path):
            rows, log = list(log), tmp_path / "my log.csv"
            with log.open("w", newline="") as file:
                csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        said = run("import", log, "--game", game)
        ((command, options),) = re.findall(rf"playtell (.* --game {game} (.*)) --dry-run", said)
        run(*shlex.split(command))
        return options, "".join(re.findall(r"Left unmapped: (.*)\.", said))

    return imported


def counts(writer):
    (row,) = writer.workspace.rows("""
        SELECT count(DISTINCT player_id) AS players, count(*) AS decisions
        FROM decisions JOIN sessions USING (session_id)""")
    return row["players"], row["decisions"]


def rate(writer, option, player="%"):
    (row,) = writer.workspace.rows(
        "SELECT sum(taken) AS t, sum(offered) AS n FROM tendencies WHERE option = ? AND player_id LIKE ?",
        [option, player],
    )
    return row["t"], row["n"]


@pytest.mark.parametrize("log", CASES, ids=lambda log: log.__name__)
def test_the_suggestion_is_an_experts_and_runs_as_printed(follow, writer, log):
    options, unmapped, decisions = CASES[log]
    assert follow(log(random.Random(1))) == (options, unmapped)
    assert counts(writer)[1] == decisions


@pytest.mark.parametrize("marks", [("0", "1"), ("False", "True"), ("N", "Y")])
def test_an_option_that_was_not_available_was_not_on_offer(follow, writer, marks):
    options, _ = follow(availability(random.Random(1), *marks))
    assert options.endswith("--attr cost")
    assert rate(writer, "car") == (11, 12)


def test_a_task_that_was_not_answered_is_left_out(follow, writer):
    rows = list(conjoint(random.Random(1)))
    follow(row | {"Selected": "NA"} if row["Task"] == 2 else row for row in rows)
    assert counts(writer) == (8, 40)


def test_options_that_come_in_pairs_are_not_taken_to_be_always_on_offer(writer, tmp_path):
    log = tmp_path / "pairs.csv"
    log.write_text("user,one,other,choice\nu,a,b,a\nu,b,c,c\nu,a,b,b\n")
    run = in_process(writer.workspace)
    assert "--player user --offered COL" in run("import", log, "--game", "g")
    said = run("import", log, "--game", "g", "--query", "SELECT *, [one, other] AS offer FROM log")
    assert "--player user --offered offer --chosen choice" in said


@pytest.mark.drill
@pytest.mark.parametrize(
    ("file", "expected", "rates"),
    [
        ("card_rewards/card_rewards.csv", (3, 3617), {("Shrug It Off", "p2"): (57, 86)}),
        ("poker/decisions.csv", (13, 76187), {("call", "p08"): (2020, 10929)}),
        ("swissmetro_long/long_swiss_metro_data.csv", (752, 6768), {("3", "%"): (1770, 5607)}),
    ],
)
def test_a_public_log_commits_with_its_known_counts(follow, writer, file, expected, rates):
    follow(public_logs() / file)
    assert counts(writer) == expected
    assert {key: rate(writer, *key) for key in rates} == rates


@pytest.mark.drill
def test_a_public_log_of_attempts_commits_with_its_known_counts(follow, writer):
    follow(public_logs() / "statics/attempts.csv")
    counted = "SELECT count(DISTINCT session_id), sum(attempts), sum(wins) FROM attempts"
    assert list(writer.workspace.rows(counted)[0].values()) == [333, 189297, 144883]


@pytest.mark.drill
def test_the_suggestion_for_a_learning_task_is_enough_to_read_its_players(follow, writer):
    options, unmapped = follow(public_logs() / "reversal/choices.csv", "reversal")
    assert options.endswith("--order trial --result outcome")
    assert unmapped == "correct, rt"
    assert [rate(writer, arm) for arm in "012"] == [(n, 16740) for n in (5543, 5627, 5570)]
    in_process(writer.workspace)("read", "--game", REVERSAL, "--logs")
    read = "SELECT count(DISTINCT player_id) AS n FROM profiles WHERE trait = 'eta_p'"
    assert writer.workspace.rows(read) == [{"n": 186}]
