import functools
import json
import re
import subprocess

import numpy as np
import pytest
from pyarrow import csv
from scipy import stats

from infra.errors import PlaytellError
from tests.fake_server import KEY, PASSWORD, RATIONALE, TRAITS, FakeServer
from tests.layout import read_report
from tests.support import BIN, playtell, some, wait_until
from warehouse.report.rows import grouped

LLM = ("--reader", "llm", "--model", "fake")


@pytest.fixture
def read(command):
    return functools.partial(command, "read", "--preset", "quick", stderr=True)


def board(workspace, reader="llm"):
    return workspace.rows("FROM leaderboard WHERE reader = ? ORDER BY reader_id", [reader])


@pytest.mark.drill
def test_a_misbehaving_server_answers_each_read_once_with_none_lost_or_invented(
    read, server, workspace
):
    server.misbehaviour = 0.3
    read(*LLM, "--test", 1000, "--style", "compact", "--price-in", 1, "--price-out", 2)
    assert [len(answers) for answers in server.served.values()] == [3] * 1000
    served = [
        [[one[t] for t in sorted(TRAITS)] for one in reads] for reads in server.served.values()
    ]
    stored = workspace.rows(
        "SELECT list(estimate ORDER BY trait) AS means FROM readings WHERE reader = 'llm' GROUP BY session_id"
    )
    assert sorted(np.round([row["means"] for row in stored], 9).tolist()) == sorted(
        np.mean(served, axis=1).round(9).tolist()
    )
    (row,) = workspace.rows("FROM recovery WHERE reader = 'llm' AND trait = 'collector'")
    assert (row["n"], row["n_unread"]) == (1000, 0)
    assert row["rho"] > 0.8  # each answer went to its own session
    (cost,) = workspace.rows("FROM llm_cost")
    assert (cost["attempts"], cost["answered"], cost["cost_complete"]) == (
        server.received,
        3000,
        False,
    )
    failures = workspace.rows("FROM llm_failures")
    assert sum(row["attempts"] for row in failures) == server.received - 3000
    assert len(failures) == 10
    for trait, column in grouped(some(workspace.rows("FROM llm_agreement"), 4), "trait").items():
        f = stats.f_oneway(*np.array(served)[:, :, sorted(TRAITS).index(trait)]).statistic
        assert column[0]["icc"] == pytest.approx((f - 1) / (f + 2))


@pytest.mark.drill
def test_after_a_kill_only_unanswered_requests_are_sent_again(read, server, workspace):
    arguments = [*LLM, "--test", "100", "--style", "compact", "--concurrency", "4"]
    read(*arguments, "--dry-run")  # plays the sessions
    server.latency = 0.08  # at most 50 answers a second
    job = subprocess.Popen(
        [BIN / "playtell", "read", "--preset", "quick", "--workspace", workspace.path, *arguments]
    )
    wait_until(lambda: server.received >= 150)
    job.kill()
    job.wait()
    server.latency = 0
    read(*arguments)
    assert 300 <= (sent := server.received) <= 300 + 4 + 50
    assert len(workspace.rows("FROM llm_cost")) == 1  # the killed run was resumed
    read(*arguments)
    assert server.received == sent
    assert [(row["n"], row["n_unread"]) for row in board(workspace)] == [(100, 0)]


@pytest.mark.drill
def test_a_submitted_batch_is_picked_up_after_a_restart(read, server, workspace):
    read(*LLM, "--test", 5, "--dry-run")
    server.hold_batches = True
    arguments = [*LLM, "--test", "5", "--batch"]
    job = subprocess.Popen(
        [BIN / "playtell", "read", "--preset", "quick", "--workspace", workspace.path, *arguments]
    )
    wait_until(lambda: server.batches)
    job.kill()
    job.wait()
    server.hold_batches = False
    read(*arguments)
    assert (len(server.batches), server.received, board(workspace)[0]["n"]) == (1, 15, 5)


@pytest.mark.drill
def test_each_configuration_has_its_own_row_and_a_cap_leaves_sessions_unread(
    read, server, workspace, tmp_path
):
    (prompt := tmp_path / "prompt.txt").write_text("Guess. $traits", "utf-16")
    assert " 15  " in read(*LLM, "--test", 5, "--dry-run", "--price-in", 1, "--price-out", 2)
    assert server.received == 0
    read(*LLM, "--test", 5, "--param", "temperature=0.2")
    assert server.bodies[-1]["temperature"] == 0.2
    read(*LLM, "--test", 5, "--prompt", prompt, "--style", "compact", "--max-tokens", 35_000)
    assert server.bodies[-1]["messages"][0]["content"].startswith("Guess. - dodge")
    assert sorted(row["n_unread"] for row in board(workspace)) == [0, 3]


def test_the_compact_prompt_is_short_and_gives_each_trait_one_rule(read, server):
    read(*LLM, "--test", 2, "--style", "compact", "--repeats", 1)
    system, user = (message["content"] for message in server.bodies[-1]["messages"])
    assert len((system + user).encode()) < 4000 * 2  # SmolLM2 makes a token of 2.8 bytes
    assert (system.count("Rate:"), system.count("Go by position")) == (3, 1)


def test_the_ablation_strips_offers_and_no_prompt_reveals_the_truth(read, server, workspace):
    read(*LLM, "--test", 8, "--ablation", "--repeats", 1)
    prompts = [
        "".join(message["content"] for message in body["messages"]) for body in server.bodies
    ]
    stripped = [prompt for prompt in prompts if "offered take/leave" not in prompt]
    assert (len(prompts), len(stripped)) == (16, 8)
    for word in (
        r"orbs spawned \d",
        "orbs expired",
        "missile offers",
        "escape_share",
        "chose leave",
    ):
        assert [prompt in stripped for prompt in prompts if re.search(word, prompt)] == [False] * 8
    assert not any("orb: leave" in prompt for prompt in stripped)
    assert "orb: take" in stripped[0]
    for session in some(workspace.rows("FROM sessions SEMI JOIN llm_reads USING (session_id)"), 8):
        for column in ("session_id", "player_id", "seed", "policy"):
            assert str(session[column]) not in "".join(prompts)
    assert len(workspace.rows("FROM ablation WHERE reader_id LIKE 'llm-fake-%' AND n = 8")) == 4


@pytest.mark.drill
def test_results_made_offline_import_their_good_lines(read, server, workspace, tmp_path):
    requests, results = tmp_path / "requests.jsonl", tmp_path / "results.jsonl"
    read(*LLM, "--test", 5, "--export-requests", requests)
    lines = [json.dumps(server.result_line(line)) for line in requests.read_text().splitlines()]
    spoiled = [*lines[:-1], lines[0], lines[-1][:60], '{"custom_id": "stranger"}', "[]"]
    results.write_text("\r\n".join(spoiled), "utf-8-sig")
    printed = read(*LLM, "--test", 5, "--import-results", results)
    for problem in ("15: .* already", "16: not valid JSON", "17: 'stranger'", "18: no custom_id"):
        assert re.search(f"line {problem}", printed)
    read(*LLM, "--test", 5, "--import-results", results)
    assert len(workspace.rows("FROM llm_attempts")) == 14
    assert [(row["n"], row["n_unread"]) for row in board(workspace)] == [(4, 1)]
    assert ": 1 requests" in read(*LLM, "--test", 5, "--export-requests", requests)


@pytest.mark.drill
def test_embreg_reads_through_an_endpoint_and_pays_once(read, server, workspace):
    for _ in range(2):
        read("--reader", "embreg", "--model", "counts", "--style", "banded")
    assert server.received == 60 + 40
    (row,) = workspace.rows(
        "FROM recovery JOIN latest_runs USING (run_id) WHERE reader = 'embreg' AND trait = 'skill'"
    )
    assert row["rho"] > 0.7


def test_outside_estimates_join_the_same_board(read, workspace, tmp_path):
    sql = (
        "SELECT session_id, trait, estimate FROM readings WHERE reader = 'knn5' AND split = 'test'"
    )
    exported = playtell("sql", sql, "--format", "csv", "--workspace", workspace.path).stdout
    (file := tmp_path / "mine.csv").write_text(exported)
    read("--estimates", file)
    assert board(workspace, "mine")[0]["rho"] == pytest.approx(board(workspace, "knn5")[0]["rho"])
    file.write_text(exported + "nobody,dodge,0.5\n")
    with pytest.raises(PlaytellError, match="nobody"):
        read("--estimates", file)


@pytest.mark.drill
def test_a_study_with_a_model_keeps_the_key_secret_and_the_models_words_inert(server, workspace):
    arguments = ["--preset", "quick", "--workspace", workspace.path]
    named = server.url.replace("//", f"//me:{PASSWORD}@")
    with FakeServer() as default:
        settings = {"PLAYTELL_MODEL": "fake", "OPENAI_BASE_URL": default.url}
        result = playtell("study", *arguments, "--base-url", named, **settings)
    assert default.received == 0
    assert result.returncode == 0, result.stderr
    assert "llm-fake-" in result.stdout
    assert server.received == 3 * (40 + 20)  # the ablation's full half was answered already
    assert "## How to judge" in server.bodies[-1]["messages"][0]["content"]
    files = [path.read_bytes() for path in workspace.path.rglob("*") if path.is_file()]
    shown = result.stdout + result.stderr + str(workspace.rows("FROM llm_attempts"))
    for secret in (KEY, PASSWORD):
        assert not any(secret.encode() in content for content in files)
        assert secret not in shown
    assert RATIONALE[:40] in read_report(workspace)[0]
    assert "\x1b" not in playtell("sql", "FROM llm_scores", "--workspace", workspace.path).stdout


@pytest.mark.drill
def test_outside_estimates_never_change_the_test_set_and_never_count_training_sessions(
    read, workspace, tmp_path
):
    def estimates(split, name):
        sql = f"""SELECT DISTINCT session_id, trait, value AS estimate FROM truth JOIN run_sessions USING (session_id)
                  SEMI JOIN (FROM runs WHERE experiment <> 'recovery-apart') USING (run_id)
                  WHERE split = '{split}' ORDER BY ALL LIMIT 160"""
        csv.write_csv(workspace.arrow(sql), file := tmp_path / f"{name}.csv")
        return read("--estimates", file)

    ranked = "SELECT reader_id, n, test_set FROM leaderboard WHERE place IS NOT NULL ORDER BY place"
    read("--reader", "nn1", "--test", 5)
    before = workspace.rows(ranked)
    with pytest.raises(PlaytellError, match="only training sessions"):
        estimates("train", "cheat")
    assert "scored apart" in estimates("sweep", "other")
    assert workspace.rows(ranked) == before
    estimates("test", "mine")
    mine, *others = workspace.rows(ranked)
    assert (others, mine["n"], mine["test_set"]) == (before, 40, before[0]["test_set"])


@pytest.mark.drill
def test_the_posterior_takes_a_training_size_and_the_ablation(read, workspace):
    read("--reader", "posterior", "--ablation", "--train", 400)
    rows = workspace.rows("FROM ablation WHERE reader_id LIKE 'posterior-%'")
    assert [row["rho_full"] > 0.5 and row["rho_stripped"] != row["rho_full"] for row in rows] == [
        True
    ] * 4
    trained = """SELECT count(*) AS n FROM run_sessions JOIN runs USING (run_id)
                 WHERE experiment = 'training' AND arm <> 'calibration' GROUP BY run_id"""
    assert workspace.rows(trained).count({"n": 400}) == 2
