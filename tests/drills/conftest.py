import contextlib
import subprocess

import psutil
import pytest

from tests.s3_server import s3_server
from tests.support import BIN


@pytest.fixture
def start():
    """Starts a command. Whatever it has started by the time that it is killed is ended too."""
    jobs = []

    class Job(psutil.Popen):
        def kill_with_leftovers(self):
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [self, *self.children(recursive=True)]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
            self.wait()

    def started(*arguments, program="playtell", **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        jobs.append(Job([BIN / program, *map(str, arguments)], **pipes | options))
        return jobs[-1]

    yield started
    for job in jobs:
        job.kill_with_leftovers()


@pytest.fixture(scope="session")
def _s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as running:
        yield running


@pytest.fixture
def put(_s3, monkeypatch):
    """Points playtell at a real S3 server. Gives a function that writes text to an address there."""
    address, store = _s3
    monkeypatch.setenv("AWS_ENDPOINT_URL", address)

    def write(target, text):
        with store.open_output_stream(target.removeprefix("s3://")) as file:
            file.write(text.encode())

    return write
