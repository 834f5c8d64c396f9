"""What it costs to check that a plug-in is unchanged, when `admit` finds all its sessions stored.

Each figure is a resume's CPU time over the same less the check's, within one process. A command's
check finds the version. Calls from Python in that process are charged for loading the plug-in too,
which they could otherwise have kept, and for any new process that it is compared with.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import click

import playtell
from benchmarks.output import show
from flows import games
from sim.plugin.simulator import PlugIn
from warehouse import Workspace

DUNGEON, REPEATS = Path("examples/dungeon.py").read_text(), 3
CALLS_A_PROGRAM = """
import subprocess, sys
TRAITS = {"greed": {"signature": "gold"}}

def play(traits, rng, log):
    gold = subprocess.check_output([sys.executable, "-S", "-c", f"print({traits['greed']})"])
    return {"gold": float(gold) + rng.normal(0, 0.05)}
"""
GAMES = {
    "dungeon": DUNGEON,
    "calling": CALLS_A_PROGRAM,
    "with_package": "import balance_tables\n" + DUNGEON,
    "with_library": "import ctypes.util\nctypes.CDLL(ctypes.util.find_library('m'))\n" + DUNGEON,
}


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
    with click.Context(click.Command("admit"), info_name="playtell"):
        ratios = {"a command": times_with(PlugIn, "_versioned", game, workspace, began=0)}
    for how in ("the first call from Python", "a later call in one process"):
        ratios[how] = times_with(games, "simulator_for", game, workspace, began=cpu_seconds())
    return ratios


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
        packages = Path(folder, "packages")
        packages.mkdir()
        (packages / "balance_tables.py").write_text("GOLD = 10")
        sys.path.append(str(packages))
        os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
        for name, text in GAMES.items():
            game = Path(folder, f"{name}.py")
            game.write_text(text)
            show(list(measured(game, Path(folder, name))))
