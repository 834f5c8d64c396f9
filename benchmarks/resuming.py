"""What it costs to check that a plug-in is unchanged, when `admit` finds all its sessions stored.

Each figure is a resume's CPU time over the same less the check's, within one process. A command and
a first call from Python each start a process, and must load the plug-in anyway. Their check finds the
version, and compares with a new process if need be. A later call is charged for loading the plug-in
too, which it could otherwise have kept.
"""

import contextlib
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
from benchmarks.processes import cpu_seconds
from flows import games
from sim.plugin import freshness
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
FIRST_CHECK = [(PlugIn, "_versioned"), (freshness, "_check_is_current")]
WHOLE_LOAD = [(games, "simulator_for")]


def times_with(check, game, workspace, began):
    """A resume's cost since `began`, over its cost outside the `check`'s (owner, function name) pairs."""
    inside = []

    def timing(function):
        def timed(*arguments):
            before = cpu_seconds()
            result = function(*arguments)
            inside.append(cpu_seconds() - before)
            return result

        return timed

    with contextlib.ExitStack() as patches:
        for owner, name in check:
            patches.enter_context(mock.patch.object(owner, name, timing(getattr(owner, name))))
        playtell.open(workspace).admit(game=game)
    whole = cpu_seconds() - began
    return whole / (whole - sum(inside))


def resumed(caller, game, workspace):
    Workspace(workspace).rows("SELECT 1")  # DuckDB starts with or without the check
    if caller == "command":
        with click.Context(click.Command("admit"), info_name="playtell"):
            return {"a command": times_with(FIRST_CHECK, game, workspace, began=0)}
    first = times_with(FIRST_CHECK, game, workspace, began=0)
    later = times_with(WHOLE_LOAD, game, workspace, began=cpu_seconds())
    return {"the first call from Python": first, "a later call in one process": later}


def resumed_in_a_new_process(caller, game, workspace):
    again = [sys.executable, "-m", "benchmarks.resuming", caller, game, workspace]
    return json.loads(subprocess.check_output(again))


def measured(game, workspace):
    playtell.open(workspace).admit(game=game)
    runs = [
        resumed_in_a_new_process("command", game, workspace)
        | resumed_in_a_new_process("python", game, workspace)
        for _ in range(REPEATS)
    ]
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
    print(json.dumps(resumed(*sys.argv[1:])))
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
