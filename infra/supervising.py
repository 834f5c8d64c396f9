"""Running a user's program so that it cannot outlive this process, even if this one is killed.

A supervisor, which is this file run as a script, starts the program and holds one end of a pipe. When the other end
closes, for whatever reason, it ends the program and all that the program started.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

_GRACE_S = 2  # between asking the program to stop and killing it


class SupervisedProgram:
    """Its standard input and output are pipes of text."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "wb")
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, str(theirs), *command],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            bufsize=1,
            pass_fds=[theirs],
            start_new_session=True,
        )
        os.close(theirs)

    def stop(self) -> None:
        self._lifeline.close()
        with contextlib.suppress(BrokenPipeError), self.process:
            pass  # Leaving the block closes its pipes, and waits for it.


def _end_group(program: "subprocess.Popen[bytes]") -> None:
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(program.pid, ending)
        deadline = time.monotonic() + _GRACE_S
        while program.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)


def _supervise(lifeline: int, command: Sequence[str]) -> int:
    is_over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: is_over.set())
    program = subprocess.Popen(command, process_group=0)
    # The program alone must hold the pipes, so that its end shows as their end.
    os.close(sys.stdin.fileno())
    os.close(sys.stdout.fileno())

    def after(wait: Callable[[], object]) -> None:
        wait()
        is_over.set()

    for wait in (program.wait, lambda: os.read(lifeline, 1)):
        threading.Thread(target=after, args=[wait], daemon=True).start()
    is_over.wait()
    _end_group(program)
    return program.returncode


if __name__ == "__main__":
    os._exit(_supervise(int(sys.argv[1]), sys.argv[2:]))
