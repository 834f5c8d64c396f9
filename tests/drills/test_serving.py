import signal
import time

import httpx2
import pytest

from tests.support import in_process, is_running, wait_until

pytestmark = pytest.mark.drill


def test_scheduled_runs_fire_land_only_what_is_new_and_never_overlap(
    start, workspace, pool, tmp_path
):
    (folder := tmp_path / "home" / "flows").mkdir(parents=True)
    (folder / "__init__.py").write_text("raise ImportError('not playtell')")
    folder.with_name("playtell.toml").write_text(
        '[schedules.reading]\nevery = "5s"\n[schedules.audit]\ncron = "0 3 1 1 *"'
    )
    in_process(workspace)("simulate", "--players", 30)
    job = start(
        "serve", "--port", 0, "--preset", "quick", "--workspace", workspace.path, cwd=folder.parent
    )
    url = next(line for line in job.stdout if line.startswith("Prefect: ")).split()[1]
    api = httpx2.Client(base_url=f"{url}/api", trust_env=False, timeout=60)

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
    assert len(api.post("/deployments/filter").json()) == 5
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
    assert "<html" in httpx2.get(url, trust_env=False, follow_redirects=True).text.lower()
    children = job.children(recursive=True)
    job.send_signal(signal.SIGTERM)
    job.wait(90)
    wait_until(lambda: not any(map(is_running, children)), 60)
