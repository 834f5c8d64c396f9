"""Child processes that cannot outlive their parent, even when it is killed."""

import os
import signal
import subprocess
import sys
import threading
from typing import Any


def start_child(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Run a module that calls `end_with_parent`. Ctrl-C does not reach it, so the parent decides when it ends."""
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        stdin=subprocess.PIPE,
        start_new_session=True,
        **options,
    )


def end_with_parent() -> None:
    """In the child: when standard input closes, kill this process and the group that it leads."""

    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
