"""Running a user's program so that it cannot outlive this process, even if this one is killed."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

_GRACE_S = 2  # between asking the program to stop and killing it
# It reads the number of a process group, and ends that group if its input closes without a second line.
# It runs in the background of a shell that exits at once, because Ray kills the children of an actor that it ends.
_WATCHDOG = f"""
    exec 3<&0
    (read -r group && ! read -r dismissed && kill -s TERM -- "-$group" && sleep {_GRACE_S} &&
        kill -s KILL -- "-$group") <&3 &"""


class SupervisedProgram:
    """Its standard input and output are pipes of text. Whatever it starts is ended with it."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "w", buffering=1)
        quiet = subprocess.DEVNULL
        subprocess.call(
            _WATCHDOG, shell=True, stdin=theirs, stdout=quiet, stderr=quiet, start_new_session=True
        )
        os.close(theirs)
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            bufsize=1,
            start_new_session=True,
        )
        print(self.process.pid, file=self._lifeline)

    def stop(self) -> None:
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(self.process.pid, ending)
                self.process.wait(_GRACE_S)
        # Leaving the block closes the pipes.
        with contextlib.suppress(BrokenPipeError), self.process, self._lifeline:
            print("dismissed", file=self._lifeline)
