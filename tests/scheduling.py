"""How tests share pytest's workers: what is made once, which drills stay together, and which run alone."""

import fcntl

import pytest
from filelock import FileLock

# With `--dist loadgroup`, the tests that use one of these go to one worker, so that it is made once.
GROUP_OF_FIXTURE = {"study": "study", "served": "prefect"}


def _is_real_time(item):
    return item.get_closest_marker("real_time") is not None


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in GROUP_OF_FIXTURE.keys() & item.fixturenames:
            item.add_marker(pytest.mark.xdist_group(GROUP_OF_FIXTURE[fixture]))
        if _is_real_time(item):
            item.add_marker(pytest.mark.xdist_group("real_time"))
    items.sort(key=_is_real_time)  # last, when the other workers have little left to wait with


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory, request):
    """A folder that all the workers of this run share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if hasattr(request.config, "workerinput") else own


@pytest.fixture(scope="session")
def once(run_folder):
    """Does a named piece of work in whichever worker asks first. Any other waits until it is done."""

    def do(name, work):
        done = run_folder / f"{name}.done"
        with FileLock(run_folder / f"{name}.lock"):
            if not done.exists():
                work()
                done.touch()

    return do


@pytest.fixture(autouse=True)
def _share_of_the_machine(request, run_folder):
    """No other test runs beside one that is marked `real_time`."""
    with (run_folder / "machine.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if _is_real_time(request.node) else fcntl.LOCK_SH)
        yield
        fcntl.flock(lock, fcntl.LOCK_UN)  # closing would leave it with any forked child
