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
    cpu_seconds: float  # of all its processes, as of the last look at each


def _look(root: psutil.Process, cpu_seconds: dict[int, float]) -> float:
    """The memory in use, in MB. It also updates each process's CPU time."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                memory, times = process.memory_full_info(), process.cpu_times()
                total += getattr(memory, "pss", memory.rss)
                cpu_seconds[process.pid] = times.user + times.system
    return total / 1e6


def playtell(*arguments: str, every_s: float = 0.5, **environment: str) -> Cost:
    command = [str(Path(sys.executable).with_name("playtell")), *arguments]
    began, peak, cpu_seconds = time.monotonic(), 0.0, dict[int, float]()
    process = psutil.Popen(command, env={**os.environ, **environment}, stdout=subprocess.DEVNULL)
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            if process.wait(every_s):
                raise SystemExit(f"{' '.join(command)} failed")
            return Cost(time.monotonic() - began, peak, sum(cpu_seconds.values()))
        peak = max(peak, _look(process, cpu_seconds))
