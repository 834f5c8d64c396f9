"""What it costs to check that a plug-in is unchanged, when `admit` finds all its sessions stored.

Each figure is a resume's CPU time over the same less the check's, within one process. A command's
check finds the version. A later call in that process is charged for loading the plug-in too, which
it could otherwise have kept.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import playtell
from benchmarks.output import show
from flows import games
from sim.plugin.simulator import PlugIn
from warehouse import Workspace

DUNGEON, REPEATS = Path("examples/dungeon.py").absolute(), 3
CALLS_A_PROGRAM = """
import subprocess, sys
TRAITS = {"greed": {"signature": "gold"}}

def play(traits, rng, log):
    gold = subprocess.check_output([sys.executable, "-S", "-c", f"print({traits['greed']})"])
    return {"gold": float(gold) + rng.normal(0, 0.05)}
"""


def cpu_seconds():
    """Of this process since it began, and of its children."""
    return sum(os.times()[:4])


def times_with(owner, name, game, workspace, began):
    """A resume's cost since `began`, over its cost outside one function."""
    function, inside = getattr(owner, name), []

    def timed(*arguments):
        before = cpu_seconds()
        result = function(*arguments)
        inside.append(cpu_seconds() - before)
        return result

    with mock.patch.object(owner, name, timed):
        playtell.open(workspace).admit(game=game)
    whole = cpu_seconds() - began
    return whole / (whole - sum(inside))


def resumed_twice(game, workspace):
    Workspace(workspace).rows("SELECT 1")  # DuckDB starts with or without the check
    command = times_with(PlugIn, "_versioned", game, workspace, began=0)
    later = times_with(games, "simulator_for", game, workspace, began=cpu_seconds())
    return {"a command": command, "a later call in one process": later}


def measured(game, workspace):
    playtell.open(workspace).admit(game=game)
    again = [sys.executable, "-m", "benchmarks.resuming", game, workspace]
    runs = [json.loads(subprocess.check_output(again)) for _ in range(REPEATS)]
    for how in runs[0]:
        ratios = [run[how] for run in runs]
        yield {
            "game": game.stem,
            "resumed_by": how,
            "times_with_check": statistics.median(ratios),
            "lowest": min(ratios),
            "highest": max(ratios),
        }


if sys.argv[1:]:
    print(json.dumps(resumed_twice(*sys.argv[1:])))
else:
    with tempfile.TemporaryDirectory() as folder:
        calling = Path(folder, "calling.py")
        calling.write_text(CALLS_A_PROGRAM)
        for game in (DUNGEON, calling):
            show(list(measured(game, Path(folder, game.stem))))
