"""Game frames per core-second, bot and recorder included, beside gymnax and plain Python.

Usage: python -m benchmarks.shooter.kernel PYTHON_WITH_GYMNAX
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.processes import cpu_seconds
from sim.contract import Session
from sim.shooter.level import built_in
from sim.shooter.playing import TRAITS, play_bots


def frames_per_second(players: int, repeats: int, policy: str = "heuristic") -> float:
    traits = np.random.default_rng(0).random((players, len(TRAITS)))
    sessions = [
        Session(built_in("standard"), policy, dict(zip(TRAITS, row, strict=True)), seed)
        for seed, row in enumerate(traits)
    ]
    play_bots([])
    best = 0.0
    for _ in range(repeats):
        began = cpu_seconds()
        with np.errstate(all="ignore"):  # uncompiled, the random generator's wrap-around warns
            frames = play_bots(sessions)["frames"].sum()
        best = max(best, frames / (cpu_seconds() - began))
    return best


def _printed(*command: str, **environment: str) -> float:
    return float(subprocess.check_output(command, env={**os.environ, **environment}))


def main(gymnax_python: str) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    code = "from benchmarks.shooter.kernel import frames_per_second as f; print(f(1, 1))"
    rates = {
        "compiled, heuristic bots": frames_per_second(500, 3),
        "compiled, utility bots": frames_per_second(500, 3, "utility"),
        "gymnax SpaceInvaders-MinAtar": _printed(
            gymnax_python, str(Path(__file__).with_name("gymnax_rate.py"))
        ),
        "the same source, uncompiled": _printed(sys.executable, "-c", code, NUMBA_DISABLE_JIT="1"),
    }
    ours = rates["compiled, heuristic bots"]
    for name, rate in rates.items():
        print(f"{name:30} {rate:12,.0f} a core-second   first row is {ours / rate:,.1f} times this")
    print("The work differs: gymnax steps a 10 × 10 grid with random actions and records nothing.")


if __name__ == "__main__":
    main(sys.argv[1])
