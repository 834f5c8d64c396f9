import random
import signal
import threading
import time
from datetime import UTC, datetime

import httpx2
import pytest

from tests.drills.prefect_client import signed_in
from tests.support import in_process, is_running, wait_until

# Two servers whose schedules fire every few seconds would starve each other.
pytestmark = [pytest.mark.drill, pytest.mark.xdist_group("prefect")]


def api_of(job):
    api = signed_in(job.stdout)
    threading.Thread(target=lambda: print(job.stdout.read()), daemon=True).start()
    return api


def test_scheduled_runs_fire_commit_only_what_is_new_and_never_overlap(
    start, workspace, pool, tmp_path, server
):
    (folder := tmp_path / "home" / "flows").mkdir(parents=True)
    (folder / "__init__.py").write_text("raise ImportError('not playtell')")
    folder.with_name("playtell.toml").write_text(
        '[schedules.reading]\nevery = "5s"\n[schedules.audit]\ncron = "0 3 1 1 *"\n'
        'parts = ["gridworld", "players", "llm"]\nmodel = "fake"\nmax_tokens = 50000\n[schedules.collision]'
    )
    in_process(workspace)("simulate", "--players", 30)
    job = start(
        "serve", "--port", 0, "--preset", "quick", "--workspace", workspace.path, cwd=folder.parent
    )
    api = api_of(job)

    def runs(state):
        return api.post(
            "/flow_runs/filter", json={"flow_runs": {"state": {"type": {"any_": [state]}}}}
        ).json()

    def read():
        time.sleep(1)
        return [
            row["n"]
            for row in workspace.rows(
                "SELECT count(*) AS n FROM run_sessions WHERE split = 'new' GROUP BY run_id ORDER BY n DESC"
            )
        ]

    assert wait_until(read, 240) == [30]
    in_process(workspace)("simulate", "--players", 40)
    wait_until(lambda: read() == [30, 10], 240)
    deployments = api.post("/deployments/filter").json()
    assert len(deployments) == 6
    assert "reading" in {
        artifact["key"]
        for artifact in api.post("/artifacts/filter", json={"sort": "CREATED_DESC"}).json()
    }
    spans = wait_until(
        lambda: len(done := [r for r in runs("COMPLETED") if r["deployment_id"]]) > 1 and done
    )
    moments = [
        moment
        for span in sorted((r["start_time"], r["end_time"]) for r in spans)
        for moment in span
    ]
    assert moments == sorted(moments)
    assert all(run["auto_scheduled"] for run in spans)
    assert (
        "<html"
        in httpx2.get(api.base_url.join("/"), trust_env=False, follow_redirects=True).text.lower()
    )
    for deployment in deployments:
        if deployment["schedules"] and "interval" in deployment["schedules"][0]["schedule"]:
            api.post(f"/deployments/{deployment['id']}/pause_deployment").raise_for_status()
    others = [d["id"] for d in deployments if "reading" not in d["entrypoint"]]
    answers = [api.post(f"/deployments/{id_}/create_flow_run", json={}) for id_ in others]
    assert [answer.text for answer in answers if answer.is_error] == []
    asked = [answer.json()["id"] for answer in answers]

    def ended():
        time.sleep(2)
        states = [api.get(f"/flow_runs/{id_}").json()["state"] for id_ in asked]
        return (
            all(
                state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") for state in states
            )
            and states
        )

    assert [(state["type"], state["message"]) for state in wait_until(ended, 500)] == [
        ("COMPLETED", None)
    ] * 5
    assert len(workspace.rows("FROM latest_runs WHERE seed > 1e9")) == 7
    assert 0 < server.received < 6 * 28  # the cap held
    children = job.children(recursive=True)
    job.send_signal(signal.SIGTERM)
    job.wait(90)
    wait_until(lambda: not any(map(is_running, children)), 60)


def test_serve_killed_at_ten_random_moments_runs_every_deployment_again(start, workspace, tmp_path):
    """A moment is in its start, or soon after a run has taken its deployment's one slot."""
    tmp_path.joinpath("playtell.toml").write_text(
        '[schedules.compaction]\nevery = "4s"\n[schedules.reading]\nevery = "4s"\n[schedules.audit]\nevery = "1d"'
    )
    rng, anchors = random.Random(0), set()
    serve = "serve", "--port", 0, "--preset", "quick", "--workspace", workspace.path
    for turn in range(11):
        began, job = datetime.now(UTC).isoformat(), start(*serve, cwd=tmp_path)
        if turn % 3 == 0:
            time.sleep(rng.uniform(0, 9))
            job.kill_with_leftovers()
            continue
        api = api_of(job)

        def deployments_with(*states):
            time.sleep(0.5)
            wanted = {"state": {"type": {"any_": states}}, "start_time": {"after_": began}}  # noqa: B023
            found = api.post("/flow_runs/filter", json={"flow_runs": wanted}).json()  # noqa: B023
            return {run["deployment_id"] for run in found} - {None}

        wait_until(lambda: len(deployments_with("RUNNING", "COMPLETED")) == 2, 120)
        anchors |= {
            schedule["schedule"]["anchor_date"]
            for deployment in api.post("/deployments/filter").json()
            for schedule in deployment["schedules"]
        }
        time.sleep(rng.uniform(0, 2))
        job.kill_with_leftovers()
    assert len(anchors) == 1
