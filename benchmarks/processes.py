"""Measuring CPU time and memory: of work in this process, or of a command and all that it starts."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # proportional set size, so that shared pages count once
    cpu_seconds: float  # of the command and all that it started


def cpu_seconds() -> float:
    """Return the CPU time of this process so far, with that of the children that it has waited for.

    Other work on the machine moves it less than it moves elapsed time.
    """
    return time.process_time() + _cpu_seconds_of_children()


def _cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def memory_in_use(root: psutil.Process, cpu_by_process: dict[int, float]) -> float:
    """Return the memory in use, in MB, and update each process's CPU time."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                memory, times = process.memory_full_info(), process.cpu_times()
                total += getattr(memory, "pss", memory.rss)
                cpu_by_process[process.pid] = times.user + times.system
    return total / 1e6


def cost_of(command: Sequence[str], every_s: float = 0.5, **environment: str) -> Cost:
    """Run a command to its end, looking at its processes every `every_s` seconds.

    The system's count of CPU time leaves out a process that nobody waited for, as Ray's workers may
    be. The looks leave out what came after the last one. Both can only be too low, so the larger is
    taken.
    """
    began, cpu_before = time.monotonic(), _cpu_seconds_of_children()
    peak, cpu_by_process = 0.0, dict[int, float]()
    process = psutil.Popen(command, env={**os.environ, **environment}, stdout=subprocess.DEVNULL)
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            if process.wait(every_s):
                raise SystemExit(f"{' '.join(command)} failed")
            cpu = max(_cpu_seconds_of_children() - cpu_before, sum(cpu_by_process.values()))
            return Cost(time.monotonic() - began, peak, cpu)
        peak = max(peak, memory_in_use(process, cpu_by_process))


def playtell(*arguments: str, every_s: float = 0.5, **environment: str) -> Cost:
    program = str(Path(sys.executable).with_name("playtell"))
    return cost_of([program, *arguments], every_s, **environment)
