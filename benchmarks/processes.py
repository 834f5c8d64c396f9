"""Timing a playtell command and watching the memory of everything that it starts."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # proportional set size, so that shared pages count once


def _memory_mb(root: psutil.Process) -> float:
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total / 1e6


def playtell(*arguments: str, every_s: float = 0.5, **environment: str) -> Cost:
    command = [str(Path(sys.executable).with_name("playtell")), *arguments]
    began, peak = time.monotonic(), 0.0
    process = psutil.Popen(command, env={**os.environ, **environment}, stdout=subprocess.DEVNULL)
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            if process.wait(every_s):
                raise SystemExit(f"{' '.join(command)} failed")
            return Cost(time.monotonic() - began, peak)
        peak = max(peak, _memory_mb(process))
