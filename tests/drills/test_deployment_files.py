"""The files in infra/deploy, and what an autoscaler or a driver outside a cluster sees."""

import os
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import numpy as np
import pytest
import yaml

import playtell
from tests import planted_attempts
from tests.drills.nodes import cluster
from tests.support import assert_refused, needs, without_network
from tests.support import playtell as run

pytestmark = pytest.mark.drill
ROOT = Path(__file__).parents[2]


def test_the_ray_job_has_a_token_and_its_parts_fit_the_schemas_of_kubernetes():
    claim, job = yaml.safe_load_all((ROOT / "infra/deploy/rayjob.yaml").read_text())
    nodes = job["spec"]["rayClusterSpec"]
    pods = [
        {"apiVersion": "v1", "kind": "Pod", **group["template"]}
        for group in (nodes["headGroupSpec"], *nodes["workerGroupSpecs"])
    ]
    for resource in (claim, *pods):
        kubernetes_validate.validate(resource, "1.33", strict=True)
    assert nodes["authOptions"] == {"mode": "token"}
    assert f"ray=={nodes['rayVersion']}" in (ROOT / "constraints.txt").read_text().split()


@pytest.mark.xdist_group("prefect")
def test_a_process_worker_runs_each_deployment_and_reads_every_game(writer, tmp_path):
    lab = playtell.open(writer.workspace.path)
    for game in ("saga", "quest"):
        log = planted_attempts.shuffled(np.random.default_rng(0), players=30, levels=10, each=10)
        lab.import_logs(log.table(), game=game, **planted_attempts.COLUMNS)
    settings = {
        "PLAYTELL_WORKSPACE": str(lab.path),
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PYTHONPATH": str(ROOT),
    }
    script = [sys.executable, "-m", "tests.drills.on_a_work_pool"]
    done = subprocess.run([*without_network(), *script], cwd=tmp_path, env=os.environ | settings)
    assert done.returncode == 0
    assert {row["game"] for row in lab.sql("FROM current_profiles")} == {"saga", "quest"}
    assert len(lab.sql("FROM admission")) == 4


def test_a_driver_with_no_node_of_the_cluster_is_told_at_once(writer):
    alone = [needs("unshare"), "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*alone, "true"]).returncode:
        pytest.skip("this user may not hide the other processes")
    simulate = "simulate", "--players", 500, "--workspace", writer.workspace.path
    assert_refused(run(*simulate, prefix=alone, RAY_ADDRESS="127.0.0.1:9"), "ray job submit")


WATCHING_THE_DEMAND = """
import sys, time
from infra.actors import pool
from infra.actors.pool import actor_pool

def pending():
    import ray
    return sum(actor["State"] == "PENDING_CREATION" for actor in ray._private.state.actors().values())

pool._WORTH_GROWING_S, seen = 1, []
with actor_pool(None) as actors:
    actors.map_in_order(time.sleep, [(0.5,)] * 30, lambda _: seen.append(pending()))
    time.sleep(1)
    print(seen[-8], pending())
"""


def test_a_long_job_leaves_actors_pending_for_an_autoscaler_up_to_the_setting(tmp_path):
    with cluster(tmp_path) as nodes:
        environment = nodes.environment | {"PLAYTELL_MAX_WORKERS": "3"}
        command = [sys.executable, "-c", WATCHING_THE_DEMAND]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)
    assert done.stdout.split() == ["1", "0"], done.stderr
