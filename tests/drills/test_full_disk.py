"""Whenever the disk fills, the message says which state the workspace is in, and its advice mends it."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support import BIN, needs

pytestmark = pytest.mark.drill
BEFORE = ["link", "zelda"]


@pytest.mark.parametrize(
    ("operation", "after", "if_unchanged", "if_changed"),
    [
        ("forget", ["link"], "still in the workspace", "gone from the tables"),
        ("replace", ["ganon", "link"], "Nothing was imported", "new logs are in place"),
    ],
)
def test_a_full_disk_tells_the_truth(tmp_path, operation, after, if_unchanged, if_changed):
    isolated = [needs("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=300m tmpfs {disk}"
    if subprocess.run([*isolated, mount]).returncode:
        pytest.skip("this user may not mount a small disk")
    script = Path(__file__).with_name("filling_disk.py")
    subprocess.run(
        [*isolated, f"{mount}; {BIN}/python {script} {operation} {disk} {tmp_path}"], check=True
    )
    attempts = json.loads((tmp_path / "attempts.json").read_text())
    *failures, _ = attempts
    for failure in failures:
        assert failure["left"] in (BEFORE, after)
        assert "No space left" in failure["said"]
        assert "IO Error" not in failure["said"]
        assert (if_unchanged if failure["left"] == BEFORE else if_changed) in failure["said"]
    assert {failure["left"] == after for failure in failures} == {False, True}
    assert all((one["mended"], one["edited"]) == (after, []) for one in attempts)
