"""Run by test_deployment_files.py, with no network: deploys prefect.yaml, and has a process worker run it."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2

from tests.support import BIN, wait_until

API = "http://127.0.0.1:4200/api"


def prefect(*arguments):
    subprocess.run([BIN / "prefect", "--no-prompt", *arguments], check=True)


def is_up():
    try:
        return httpx2.get(f"{API}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False


async def create_pool():
    """As `prefect work-pool create` does, which would also have the server ask GitHub for the kinds of worker."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    async with get_client() as client:
        await client.create_work_pool(
            WorkPoolCreate(name="playtell", type="process", base_job_template=template)
        )


def main():
    os.environ["PREFECT_API_URL"] = API
    shutil.copy(Path(__file__).parents[2] / "infra/deploy/prefect.yaml", ".")
    with subprocess.Popen([BIN / "prefect", "server", "start", "--no-ui"]) as server:
        try:
            wait_until(is_up, 180)
            asyncio.run(create_pool())
            prefect("deploy", "--all")
            api = httpx2.Client(base_url=API, trust_env=False, timeout=60)
            runs = [
                api.post(f"/deployments/{one['id']}/create_flow_run", json={}).json()["id"]
                for one in api.post("/deployments/filter").json()
            ]
            prefect("worker", "start", "--pool", "playtell", "--run-once")
            states = [api.get(f"/flow_runs/{run}").json()["state"]["type"] for run in runs]
            sys.exit(0 if states == ["COMPLETED"] * 3 else str(states))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
