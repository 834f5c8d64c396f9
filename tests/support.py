import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from flows.cli import playtell as cli
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.storage import catalog_file

BIN = Path(sys.executable).parent
FACTS = [
    "sessions",
    "truth",
    "decisions",
    "shooter_state",
    "events",
    "windows",
    "measures",
    "choice_counts",
]


def playtell(*arguments, cwd=None, prefix=(), **environment):
    command = [*prefix, BIN / "playtell", *map(str, arguments)]
    environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def in_process(workspace):
    """Runs commands on a workspace in this process, so that they share its actors."""

    def run(*arguments, stderr=False):
        words = map(str, [*arguments, "--workspace", workspace.path])
        result = CliRunner().invoke(cli, list(words), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output if stderr else result.stdout

    return run


def copied(workspace, path):
    """A copy whose warehouse.duckdb is left pointing at the original, which saves a second."""
    copy = Workspace(shutil.copytree(workspace.path, path))
    stamp = json.loads((file := path / ".catalog.json").read_text())
    file.write_text(json.dumps(stamp | {"views": catalog_file._wanted(WorkspaceFolder(path))}))
    return copy


def some(rows, count=None):
    """The rows, for a loop that would pass if there were none."""
    assert len(rows) == count if count else rows
    return rows


def verdicts(lab, run):
    rows = lab.workspace.rows("FROM admission WHERE run_id = ?", [run])
    return {row["trait"]: row["verdict"] + "!" * row["flagged"] for row in rows}


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_refused(result, *words):
    assert result.returncode != 0
    message = result.stderr[result.stderr.index("playtell: ") :]
    assert "Traceback" not in result.stderr
    assert len(message.strip().splitlines()) <= 2
    for word in words:
        assert word in message


def needs(program):
    path = shutil.which(program)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def public_logs():
    """The folder of real people's logs, which are not ours to ship."""
    folder = Path(os.environ.get("PUBLIC_LOGS", Path(__file__).parents[2] / "shared/data"))
    return folder if folder.exists() else pytest.skip("PUBLIC_LOGS does not name the public logs")


def wait_until(condition, seconds=120, every_s=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(every_s)
    return result


def fingerprints(workspace, tables=FACTS):
    """Each table's row count and a digest that ignores order and batching."""
    counted = (
        f"SELECT '{name}' AS name, count(*), sum(hash(t)) FROM {name} AS t" for name in tables
    )
    return workspace.rows(" UNION ALL ".join(counted) + " ORDER BY name")


def _searchable(path):
    """A file's bytes. For Parquet, those of its decompressed values and its metadata too."""
    yield path.read_bytes()
    if path.suffix == ".parquet":
        for column in pq.ParquetFile(path).read().columns:
            buffers = (buffer for chunk in column.chunks for buffer in chunk.buffers())
            yield from (buffer.to_pybytes() for buffer in buffers if buffer)


def traces_of(workspace, words):
    """The files anywhere in a workspace that hold one of the words, compressed or not."""
    files = (path for path in workspace.path.rglob("*") if path.is_file())
    return [
        path
        for path in files
        if any(word.encode() in content for content in _searchable(path) for word in words)
    ]


def without_network():
    """The start of a command that is to see no network but its own loopback."""
    prefix = [needs("unshare"), "--map-root-user", "--net", "sh", "-ec"]
    prefix += [f'{needs("ip")} link set lo up; exec "$@"', "sh"]
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("this user may not make a network namespace")
    return prefix
