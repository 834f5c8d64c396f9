"""A private Ray that fails to start. Each test has a process of its own, where no Ray is running yet."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

# The raylet fails after Ray's control server has started, which leaves that one running.
FAILING = """
import json, sys
import psutil
from infra.actors.cluster import connected
from infra.errors import PlaytellError
from infra.network.offline import stay_offline

stay_offline()
from ray._private.node import Node

start_raylet, starts, said = Node.start_raylet, [], {}

def start_or_fail(*arguments, **options):
    starts.append(True)
    if len(starts) <= int(sys.argv[1]):
        raise Exception("The current node timed out\\nduring startup.")
    start_raylet(*arguments, **options)

def servers():
    return [child.name() for child in psutil.Process().children()].count("gcs_server")

Node.start_raylet = start_or_fail
try:
    with connected(1) as ray:
        said = {"answer": ray.get(ray.remote(lambda: 42).remote()), "servers": servers()}
except PlaytellError as error:
    said = {"message": str(error), "servers": servers()}
print(json.dumps(said | {"starts": len(starts)}))
"""


def after_failures(count, folder):
    ran = subprocess.run(
        [sys.executable, "-c", FAILING, str(count)],
        env=os.environ | {"TMPDIR": str(folder)},
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in ran.stderr
    return json.loads(ran.stdout)


@pytest.mark.drill
def test_a_failed_start_is_cleared_away_and_tried_again(tmp_path):
    assert after_failures(1, tmp_path) == {"answer": 42, "servers": 1, "starts": 2}
    assert not list(tmp_path.glob("playtell-ray-logs-*"))


@pytest.mark.drill
def test_a_second_failure_gives_a_plain_message_and_keeps_the_logs(tmp_path):
    said = after_failures(2, tmp_path)
    assert (said["starts"], said["servers"]) == (2, 0)
    cause, advice = said["message"].splitlines()
    assert "timed out during startup" in cause
    kept = Path(advice.partition("Its logs are in ")[2])
    assert len(list(kept.glob("*/gcs_server.out"))) == 2
    assert "start_or_fail" in (kept / "errors.txt").read_text()
