import os
import shutil
import tempfile

import pytest
from hypothesis import settings

from flows.games import BUILT_IN
from flows.registry import experiment_named
from infra.actors.pool import actor_pool
from infra.garbage_collection import collect_seldom
from infra.network.offline import stay_offline
from sim.lab import Job, Lab
from tests import toys
from tests.fake_server import KEY, FakeServer
from tests.support import copied, in_process, needs, playtell
from warehouse import Workspace
from warehouse.storage.landing import Writer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# A developer's own servers, keys and workspace must never be used by a test.
for _name in list(os.environ):
    if _name.startswith(("PLAYTELL_", "OPENAI_", "PREFECT_", "RAY_", "AWS_")):
        del os.environ[_name]
# Prefect also reads profiles in its home, and files in the working folder, over which a variable wins.
_prefect_home = tempfile.TemporaryDirectory(prefix="prefect-")
os.environ.update(
    PREFECT_HOME=_prefect_home.name,
    PREFECT_PROFILES_PATH=f"{_prefect_home.name}/profiles.toml",
    PREFECT_API_URL="",
)
# A test that uses a bucket by mistake then meets a closed port of this machine.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_REGION="us-east-1",
    AWS_ACCESS_KEY_ID="test-key",
    AWS_SECRET_ACCESS_KEY="test-secret",
)
stay_offline()
collect_seldom()  # as the `playtell` command does

pytest_plugins = ["tests.scheduling"]


@pytest.fixture(scope="session", autouse=True)
def pool():
    """Every command in this process shares it, so Ray starts once at most. It starts at its first use."""
    from ray import cloudpickle

    cloudpickle.register_pickle_by_value(toys)
    with actor_pool(2) as shared:
        yield shared


@pytest.fixture(scope="session")
def blank_workspace(tmp_path_factory):
    return Writer(tmp_path_factory.mktemp("blank")).workspace


@pytest.fixture
def writer(tmp_path, blank_workspace):
    return Writer(copied(blank_workspace, tmp_path / "workspace").path)


@pytest.fixture
def make_lab(tmp_path, pool):
    def make(simulator=None, folder="workspace", preset="quick", seed=0):
        job = Job(workspace=tmp_path / folder, preset=preset, seed=seed)
        return Lab(job, simulator or BUILT_IN["shooter"], pool)

    return make


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A whole quick study, for drills, run as a user would, in a folder with its own `sim/` and `flows/`."""
    folder = tmp_path_factory.mktemp("study")
    for package in ("sim", "flows"):
        (folder / package).mkdir()
        (folder / package / "__init__.py").write_text("raise ImportError('not playtell')")
    trace = folder / "trace.txt"
    watch = "strace -f --seccomp-bpf -s 200 -e trace=connect,bind,sendto,sendmsg,execve -o"
    prefix = [*watch.split(), trace] if shutil.which("strace") else []
    result = playtell("study", "--preset", "quick", cwd=folder, prefix=prefix)
    assert result.returncode == 0, result.stderr
    result.workspace, result.trace = Workspace(folder / "playtell-data"), trace
    return result


def _quick_lab(workspace, pool):
    return Lab(Job(workspace=workspace.path, preset="quick"), BUILT_IN["shooter"], pool)


@pytest.fixture(scope="session")
def trained(run_folder, once, blank_workspace, pool):
    """The shooter's traits admitted, its readers trained and scored, and its surface fitted. Read only."""

    def train():
        lab = _quick_lab(copied(blank_workspace, run_folder / "trained"), pool)
        experiment_named("recovery").run(lab)
        experiment_named("generator").steps[0](lab)

    once("trained", train)
    return Workspace(run_folder / "trained")


@pytest.fixture(scope="session")
def after(run_folder, once, trained, pool):
    """Gives a workspace in which the named experiment has run once, for tests that only read its rows."""
    once("after", lambda: copied(trained, run_folder / "after"))
    workspace = Workspace(run_folder / "after")

    def with_rows_of(name):
        once(f"after-{name}", lambda: experiment_named(name).run(_quick_lab(workspace, pool)))
        return workspace

    return with_rows_of


@pytest.fixture
def workspace(trained, tmp_path):
    """A copy of `trained`, where `make_lab` works by default."""
    return copied(trained, tmp_path / "workspace")


@pytest.fixture
def command(workspace, pool):
    """Runs a command on that copy, in this process so that it shares the actors."""

    return in_process(workspace)


@pytest.fixture
def server(monkeypatch):
    with FakeServer() as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield fake


@pytest.fixture
def browser():
    """For one test only: while Playwright is open, this thread cannot run another event loop."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs("chromium"))
