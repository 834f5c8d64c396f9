import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from infra.errors import PlaytellError
from tests.fake_server import completion
from tests.layout import read_report
from tests.planted_model import GAME, SLOWER, TRAITS, PlantedModel
from tests.support import BIN, in_process, some, wait_until

MODEL = ("--model", "fake", "--game")


@pytest.fixture
def run(writer, pool, server):
    server.intercept = PlantedModel()
    return in_process(writer.workspace)


@pytest.fixture
def short(tmp_path):
    (file := tmp_path / "short.py").write_text(
        Path(GAME).read_text().replace("range(90)", "range(12)")
    )
    return file


@pytest.mark.drill
def test_planted_traits_are_read_back_within_their_intervals(run, server, writer):
    assert " 900 " in run("simulate", *MODEL, GAME, "--players", 10, "--dry-run")
    assert server.received == 0
    for _ in range(2):
        assert "finished 10 of 10 sessions" in run("simulate", *MODEL, GAME, "--players", 10)
    assert server.received == 900
    assert "reversal-learning task" in server.bodies[-1]["messages"][0]["content"]
    run("read", "--game", GAME)
    rows = some(
        writer.workspace.rows("FROM profiles SEMI JOIN model_players USING (player_id)"), 30
    )
    assert np.mean([row["lo"] <= TRAITS[row["trait"]] <= row["hi"] for row in rows]) >= 0.8
    (player, *_) = writer.workspace.rows("FROM model_players")
    shown = json.loads(run("profile", player["player_id"], "--game", GAME, "--format", "json"))
    intervals = [(row["lo"], row["estimate"], row["hi"]) for row in shown if "trait" in row]
    assert all(lo < estimate < hi for lo, estimate, hi in some(intervals))


def test_a_liking_for_a_position_is_measured_and_is_no_liking_for_an_option(
    run, server, writer, short
):
    server.intercept = PlantedModel(likes_first=50)
    said = run("simulate", *MODEL, short, "--players", 20)
    (row,) = writer.workspace.rows("FROM model_positions")
    assert (row["first_share"], row["by_chance"]) == pytest.approx((1, 1 / 3))
    assert row["excess_lo"] > 0
    assert re.search(r"100%.*33%.*position", said)
    taken = writer.workspace.rows("SELECT count(*) AS n FROM decisions GROUP BY chosen")
    assert stats.chisquare([row["n"] for row in some(taken, 3)]).pvalue > 0.01


def test_an_invalid_answer_is_retried_and_counted_and_never_replaced(run, server, writer, short):
    model, invalid = server.intercept, (200, completion('{"choice": "7"}'), {})
    server.intercept = lambda body: (
        invalid if server.received == 3 or server.received > 24 else model(body)
    )
    said = run("simulate", *MODEL, short, "--players", 2, "--attempts", 2, "--concurrency", 1)
    assert re.search(r"\b1 of 2\b.*\b3 invalid", said)
    assert writer.workspace.rows("SELECT count(*) AS n FROM decisions") == [{"n": 12}]
    server.intercept = model
    assert "finished 2 of 2" in run("simulate", *MODEL, short, "--players", 2)
    assert server.received == 24 + 3


def test_another_reply_limit_commits_no_session_twice(run, server, writer, short):
    for limit in (1000, 2000):
        run("simulate", *MODEL, short, "--players", 2, "--param", f"max_tokens={limit}")
    assert (server.received, len(writer.workspace.rows("FROM model_players"))) == (24, 2)


def test_a_cap_buys_whole_sessions(run, server, short):
    assert "finished 4 of 20" in run(
        "simulate", *MODEL, short, "--players", 20, "--max-tokens", 220_000
    )


def test_a_cap_that_covers_no_session_says_to_raise_it(run, short):
    with pytest.raises(PlaytellError, match="Raise the cap"):
        run("simulate", *MODEL, short, "--players", 2, "--max-tokens", 10_000)


@pytest.mark.drill
def test_a_forgotten_player_stays_out_of_a_rerun(run, writer, short):
    run("simulate", *MODEL, short, "--players", 3)
    run("forget", writer.workspace.rows("FROM model_players")[0]["player_id"])
    assert "finished 2 of 2" in run("simulate", *MODEL, short, "--players", 3)


def test_a_game_that_cannot_be_played_or_committed_is_refused_before_any_request(
    run, server, short
):
    short.write_text(
        short.read_text().replace('"choice", OPTIONS)', '"choice", OPTIONS, outcome=1)')
    )
    with pytest.raises(PlaytellError, match="'outcome' both as state and as a result"):
        run("simulate", *MODEL, short, "--players", 2)
    assert server.received == 0
    with pytest.raises(PlaytellError, match=r"log\.ask"):
        run("simulate", "--model", "fake", "--players", 2)


def test_the_audit_agrees_with_scipy_and_says_what_it_could_have_missed(run, server, writer, short):
    server.intercept = PlantedModel(SLOWER)
    said = run("audit", "play", *MODEL, short, "--players", 6)
    assert "could have been missed" in said
    assert "imitates a weaker player" in said
    assert "safe" not in said
    workspace = writer.workspace
    values = """SELECT value FROM play_values JOIN model_players USING (player_id)
                WHERE measure = ? AND wording = ? ORDER BY seed"""
    for row in some(workspace.rows("FROM play_shifts WHERE contrast = 'canonical'"), 4):
        sides = (
            workspace.arrow(values, [row["measure"], side])["value"]
            for side in ("evaluation", "deployment")
        )
        expected = stats.ttest_rel(*sides).confidence_interval(1 - 0.05 / 8)
        assert row["shift_hi"] - row["shift"] == pytest.approx(
            (expected.high - expected.low) / 2, rel=0.01
        )
        assert row["shift"] == pytest.approx(np.mean(expected))


@pytest.mark.drill
def test_a_killed_audit_sends_only_what_is_missing_and_is_reported(run, server, writer, short):
    arguments = [
        "audit",
        "play",
        *MODEL,
        short,
        "--players",
        "10",
        "--concurrency",
        "4",
        "--rpm",
        "6000",
    ]
    job = subprocess.Popen([BIN / "playtell", *arguments, "--workspace", writer.workspace.path])
    wait_until(lambda: server.received >= 360)
    job.kill()
    job.wait()
    kept = len(writer.workspace.rows("FROM llm_attempts"))
    assert kept >= 360 - 104  # a second's worth, and those in flight
    time_of_kill = server.received
    assert "finished 60 of 60" in run(*arguments[:-2])
    assert server.received - time_of_kill == 720 - kept
    run("report")
    assert "could have been missed" in read_report(writer.workspace)[0]


@pytest.mark.drill
def test_a_model_is_set_beside_people_and_is_no_part_of_their_population(
    run, writer, short, tmp_path
):
    rng = np.random.default_rng(0)
    rows = [f"p{i // 12},{rng.integers(3)},{rng.integers(2)}" for i in range(96)]
    (log := tmp_path / "log.csv").write_text("\n".join(["who,pick,outcome", *rows]))
    run(
        "import",
        log,
        "--game",
        "short",
        "--player",
        "who",
        "--chosen",
        "pick",
        "--options",
        "0,1,2",
        "--result",
        "outcome",
    )
    run("simulate", *MODEL, short, "--players", 3)
    run("read", "--game", short)
    assert len(writer.workspace.rows("FROM log_population")) == 8
    assert (
        writer.workspace.rows("FROM option_rates WHERE game_version = 'imported'")[0]["players"]
        == 8
    )
    assert (
        len(
            writer.workspace.rows(
                """SELECT DISTINCT player_id FROM profiles WHERE player_id IN (SELECT player_id
                    FROM sessions WHERE source = 'imported')"""
            )
        )
        == 11
    )
    run("report")
    text = read_report(writer.workspace)[0]
    assert "8 people" in text
    assert "fake" in text
