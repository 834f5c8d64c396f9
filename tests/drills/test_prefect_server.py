"""One `serve`, started from Python: who gets in, what it is told, and what it leaves in its caller."""

import base64
import contextlib
import json
import os
import sqlite3
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from infra.orchestration.history import clear_history
from tests.drills.prefect_client import PatientClient, signed_in
from tests.support import assert_refused, copied, playtell, wait_until

pytestmark = pytest.mark.drill

BASE_URL = "http://127.0.0.1:9/from-the-file"
FOREIGN = "http://elsewhere.invalid"
# It answers each line of input with the state that the process's other calls would see.
CALLER = """
import json, os, sys, threading, playtell

def answer():
    for _ in sys.stdin:
        with open(sys.argv[2] + ".partial", "w") as file:
            json.dump({"folder": os.getcwd(), "environment": dict(os.environ)}, file)
        os.rename(file.name, sys.argv[2])

threading.Thread(target=answer, daemon=True).start()
playtell.open(sys.argv[1]).serve(port=0)
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory, blank_workspace):
    folder = tmp_path_factory.mktemp("served")
    workspace = copied(blank_workspace, folder / "workspace")
    (folder / "playtell.toml").write_text(
        f'base_url = "{BASE_URL}"\n[schedules.compaction]\nevery = "15s"'
    )
    output, state = folder / "output.txt", folder / "state.json"
    with output.open("w") as file:
        command = [sys.executable, "-c", CALLER, workspace.path, state]
        job = psutil.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=file, stderr=file)
    try:
        wait_until(lambda: "on request" in output.read_text() or job.poll() is not None, 240)
        lines = output.read_text().splitlines()
        assert job.poll() is None, lines
        api, home = signed_in(iter(lines)), workspace.path / ".prefect"
        wait_until(lambda: len(api.post("/deployments/filter").json()) == 5)
        yield SimpleNamespace(
            job=job,
            folder=folder,
            workspace=workspace,
            home=home,
            output=output,
            state=state,
            api=api,
            url=str(api.base_url).removesuffix("/api/"),
            secret=(home / "secret").read_text(),
        )
    finally:
        job.terminate()
        job.wait(90)


def compaction_of(api):
    deployments = api.post("/deployments/filter").json()
    return next(one["id"] for one in deployments if one["entrypoint"].endswith("compaction"))


def completed(api):
    wanted = {"state": {"type": {"any_": ["COMPLETED"]}}}
    runs = api.post("/flow_runs/filter", json={"flow_runs": wanted}).json()
    return {run["id"] for run in runs if run["auto_scheduled"]}


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]


@pytest.mark.parametrize("login", [None, ("playtell", ""), ("playtell", "guess")])
def test_a_request_without_the_secret_gets_401(served, login):
    stranger = PatientClient(served.url, login)
    start = f"/deployments/{compaction_of(served.api)}/create_flow_run"
    for path in ("/deployments/filter", start):
        assert stranger.post(path, json={}).status_code == 401
    assert stranger.get("/admin/settings").status_code == 401


def test_a_foreign_origin_or_host_is_refused_even_with_the_secret(served):
    def status(**headers):
        return served.api.post("/deployments/filter", headers=headers).status_code

    assert status(origin=served.url) == 200
    assert [status(origin=origin) for origin in (FOREIGN, "null", "http://127.0.0.1:1")] == [
        403
    ] * 3
    assert status(origin=FOREIGN, host=urlsplit(FOREIGN).netloc) == 400


def test_a_websocket_needs_our_origin_and_the_secret(served):
    def greeting(origin, token):
        address = served.url.replace("http", "ws") + "/api/events/out"
        with connect(address, origin=origin, subprotocols=["prefect"], proxy=None) as socket:
            socket.send(json.dumps({"type": "auth", "token": token}))
            return json.loads(socket.recv(30))["type"]

    assert greeting(served.url, served.secret) == "auth_success"
    with pytest.raises(InvalidStatus, match="403"):
        greeting(FOREIGN, served.secret)
    with pytest.raises(ConnectionClosed):
        greeting(served.url, "playtell:guess")


def test_the_owner_signs_in_to_the_web_pages(served, browser):
    page, elsewhere = browser.new_page(), []

    def refuse(route):
        elsewhere.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(served.url), refuse)
    page.set_default_timeout(90_000)
    page.goto(served.url)
    page.locator("input[type=password]").fill(served.secret)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Deployments").first.click()
    page.get_by_text("playtell-compaction").first.wait_for()
    assert elsewhere == []


def test_only_the_owner_can_read_the_secret_and_the_history(served):
    wait_until(lambda: completed(served.api), 240)
    for path in (served.home, served.home / "secret", *served.home.glob("prefect.db*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    password = served.secret.partition(":")[2]
    assert files_holding(served.folder, password) == [served.home / "secret"]
    for process in served.job.children(recursive=True):
        try:
            assert password not in " ".join(process.cmdline())
        except psutil.NoSuchProcess:
            continue


def test_runs_get_the_models_address_and_the_caller_and_prefect_do_not(served):
    wait_until(lambda: completed(served.api), 240)
    served.job.stdin.write(b"\n")
    served.job.stdin.flush()
    wait_until(served.state.exists)
    caller = json.loads(served.state.read_text())
    assert Path(caller["folder"]) == served.folder
    for name in ("OPENAI_BASE_URL", "PREFECT_API_URL", "PREFECT_HOME", "PREFECT_LOGGING_LEVEL"):
        assert caller["environment"].get(name) == os.environ.get(name)
    assert served.secret not in caller["environment"].values()
    (runner,) = (child for child in served.job.children() if "runner" in child.cmdline()[-1])
    assert runner.environ()["OPENAI_BASE_URL"] == BASE_URL
    assert files_holding(served.workspace.path, BASE_URL) == []


def test_a_run_refuses_the_empty_workspace_that_an_unset_variable_gives(served):
    deployments = served.api.post("/deployments/filter").json()
    reading = next(one["id"] for one in deployments if one["entrypoint"].endswith("reading"))
    parameters = {"parameters": {"job": {"workspace": ""}}}
    run = served.api.post(f"/deployments/{reading}/create_flow_run", json=parameters).json()

    def ended():
        state = served.api.get(f"/flow_runs/{run['id']}").json()["state"]
        return state["type"] not in ("SCHEDULED", "PENDING", "RUNNING") and state

    state = wait_until(ended, 240)
    assert state["type"] == "FAILED"
    assert "must be an absolute path" in state["message"]
    assert list((served.home / "runs").iterdir()) == []
    assert list((served.home / "storage").iterdir()), "its error is stored outside the workspace"


def test_a_profile_is_used_and_a_refused_login_is_explained(served, tmp_path, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    profiles = tmp_path / "profiles.toml"
    profiles.write_text(f'active = "lab"\n[profiles.lab]\nPREFECT_API_URL = "{served.url}/api"\n')
    monkeypatch.setenv("PREFECT_PROFILES_PATH", str(profiles))
    doctor = playtell("doctor", "prefect", cwd=tmp_path)
    assert_refused(doctor, "prefect")
    assert "refused access (401)" in doctor.stdout
    assert_refused(playtell("serve", cwd=tmp_path), served.url, "PREFECT_API_AUTH_STRING")
    with profiles.open("a") as file:
        file.write(f'PREFECT_API_AUTH_STRING = "{served.secret}"\n')
    assert (
        f"ok     the server at {served.url}" in playtell("doctor", "prefect", cwd=tmp_path).stdout
    )


def test_no_name_reaches_a_users_own_server(served, tmp_path):
    """It comes up in a table, in prints and in errors, with every setting on that would record it."""
    script = """
import pytest, sys
from pathlib import Path
from flows.orchestration.artifacts import publish
from infra.orchestration.session import prefect_session
from infra.orchestration.private_errors import deployed_flow, run_flow, run_task

name = sys.argv[1]

def fail():
    print(name)
    raise KeyError(name)

def work():
    publish("players", [{"player_id": name, "before": 0.5}])
    publish("traits", [{"trait": "boldness", "rho": 0.5}])
    assert run_task("returns", lambda: name) == name
    run_task("fails", fail)

@deployed_flow("deployed")
def deployed():
    run_flow("inner", work)

with prefect_session(Path("unused")):
    with pytest.raises(KeyError, match=name):
        run_flow("outer", lambda: run_flow("inner", work))
    assert deployed(return_state=True).is_failed()
"""
    settings = {
        "PREFECT_API_URL": f"{served.url}/api",
        "PREFECT_API_AUTH_STRING": served.secret,
        "PREFECT_HOME": str(tmp_path),
        "PREFECT_LOGGING_LEVEL": "DEBUG",
        "PREFECT_LOGGING_LOG_PRINTS": "true",
        "PREFECT_RESULTS_PERSIST_BY_DEFAULT": "true",
    }
    command = [sys.executable, "-c", script, "ganondorf"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "KeyError: 'ganondorf'" in done.stderr

    def failed_tasks():
        wanted = {
            "task_runs": {"name": {"like_": "fails"}, "state": {"type": {"any_": ["FAILED"]}}}
        }
        return served.api.post("/task_runs/filter", json=wanted).json()

    wait_until(lambda: len(failed_tasks()) == 2)
    assert [
        (run["run_count"], "KeyError" in run["state"]["message"]) for run in failed_tasks()
    ] == [(3, True)] * 2
    assert files_holding(served.home, "boldness")
    assert files_holding(served.home, "ganondorf") == []
    for stored in (tmp_path / "storage").iterdir():
        assert b"ganondorf" not in base64.b64decode(stored.read_bytes())


def test_the_history_is_cleared_while_the_schedules_go_on(served):
    """The name is published as flows did that gave Prefect their tables and errors whole."""
    script = """
import sys
from prefect import flow, task
from prefect.artifacts import create_table_artifact

@task
def step():
    raise ValueError(sys.argv[1])

@flow
def careless():
    create_table_artifact([{"player_id": sys.argv[1]}] * 2000, key="players")
    step()

careless(return_state=True)
"""
    settings = {
        "PREFECT_API_URL": f"{served.url}/api",
        "PREFECT_API_AUTH_STRING": served.secret,
        "PREFECT_HOME": str(served.home),
    }
    subprocess.run([sys.executable, "-c", script, "zelda"], env=os.environ | settings, check=True)
    # The server stores each of these in its own time, after the script has ended. An event's
    # resources are stored after the event itself.
    delayed = [
        "event_resources WHERE resource_id LIKE 'prefect.flow-run.%' AND resource LIKE '%zelda%'",
        "event_resources WHERE resource_id LIKE 'prefect.task-run.%' AND resource LIKE '%zelda%'",
        "task_run_state WHERE message LIKE '%zelda%'",
    ]
    with contextlib.closing(sqlite3.connect(served.home / "prefect.db")) as database:
        wait_until(
            lambda: all(database.execute(f"SELECT 1 FROM {rows}").fetchall() for rows in delayed)
        )
    assert list((served.home / "storage").iterdir())

    clear_history(served.home)
    assert files_holding(served.home, "zelda") == []
    assert not (served.home / "storage").exists()
    before = completed(served.api)
    wait_until(lambda: completed(served.api) > before, 240)
    assert files_holding(served.home, "zelda") == []
