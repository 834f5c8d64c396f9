import contextlib
import subprocess

import psutil
import pytest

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
