import functools
import re
import signal
import sqlite3
import subprocess

import psutil
import pytest

from readers.features.baselines import BASELINES
from tests.support import BIN, fingerprints, is_running, needs, playtell, wait_until
from warehouse import Workspace

pytestmark = pytest.mark.drill


def test_the_study_ends_with_its_results(study):
    assert 3 < len(study.stdout.strip().splitlines()) < 24
    assert re.search(r"\?.*\d", study.stdout, re.DOTALL), "a question is answered with a figure"
    assert len(study.stderr.splitlines()) < 22
    assert re.search(r"\[3/\d+\] .* left", study.stderr)
    assert "token" not in study.stderr
    assert study.stdout.rstrip().endswith("report.html")
    assert study.stderr.count("Skipped for lack of a language model") == 1
    assert len(study.workspace.rows("FROM ablation WHERE change_lo <= change_hi")) == 4
    read = study.workspace.rows("SELECT DISTINCT reader_id FROM recovery WHERE split = 'probe'")
    assert {row["reader_id"] for row in read} == set(BASELINES)
    assert study.workspace.rows("SELECT DISTINCT status FROM runs") == [{"status": "finished"}]


def test_the_study_and_admission_run_as_prefect_flows(study):
    with sqlite3.connect(study.workspace.path / ".prefect/prefect.db") as prefect:
        runs = "SELECT flow.name, state_type FROM flow_run JOIN flow ON flow.id = flow_id"
        assert {("study", "COMPLETED"), ("admission", "COMPLETED")} <= set(prefect.execute(runs))
        assert ("admission",) in set(prefect.execute("SELECT key FROM artifact"))


def test_the_studys_server_has_a_secret_that_is_on_no_command_line(study):
    secret = study.workspace.path / ".prefect/secret"
    assert secret.stat().st_mode & 0o077 == secret.parent.stat().st_mode & 0o077 == 0
    password = secret.read_text().partition(":")[2]
    assert password not in study.stdout + study.stderr
    needs("strace")
    calls = study.trace.read_text().splitlines()
    assert not [call for call in calls if "execve(" in call and password in call]


def test_nothing_connects_beyond_loopback_and_rays_dashboard_never_starts(study):
    needs("strace")
    trace = study.trace.read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace))
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "raylet" in trace
    assert "dashboard/dashboard.py" not in trace


def _is_agent(process):
    try:
        return "agent" in " ".join(process.cmdline()).lower()
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_leaves_no_process_and_resumes_to_the_same_rows(tmp_path, make_lab, stop):
    path, players = tmp_path / "stopped", 4000
    arguments = ["simulate", "--players", str(players), "--workspace", path]
    command = [BIN / "playtell", *arguments, "--workers", "1"]
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    job = psutil.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed)
    wait_until(lambda: list(path.glob("generations/*/[0-9]*/sessions.parquet")))
    children = job.children(recursive=True)
    job.send_signal(stop)
    if stop == signal.SIGINT:
        assert "Traceback" not in job.communicate()[1]
    assert job.wait() != 0

    if stop == signal.SIGKILL:  # Ray's two agents take a minute to notice, and then exit too
        for agent in [child for child in children if is_running(child) and _is_agent(child)]:
            agent.kill()
    wait_until(lambda: not any(map(is_running, children)), 30)
    assert 0 < Workspace(path).rows("SELECT count(*) AS n FROM sessions")[0]["n"] < players
    assert playtell(*arguments).returncode == 0
    undisturbed = make_lab()
    undisturbed.play_random("simulate", players)
    assert fingerprints(Workspace(path)) == fingerprints(undisturbed.writer.workspace)
    assert Workspace(path).rows("SELECT status FROM runs") == [{"status": "finished"}]
