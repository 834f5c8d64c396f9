"""What it costs to check that a plug-in is unchanged, when `admit` finds all its sessions stored.

Each figure is a ratio of CPU times with the check and without it, the median of alternating pairs.
"""

import contextlib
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

DUNGEON, PAIRS = Path("examples/dungeon.py").absolute(), 7
CALLS_A_PROGRAM = """
import subprocess, sys
TRAITS = {"greed": {"signature": "gold"}}

def play(traits, rng, log):
    gold = subprocess.check_output([sys.executable, "-S", "-c", f"print({traits['greed']})"])
    return {"gold": float(gold) + rng.normal(0, 0.05)}
"""
COMMAND = """
import sys
from flows.cli import playtell
from sim.plugin import simulator

if sys.argv.pop() == "unchecked":  # the source alone is the version, and nothing is looked up or replayed
    simulator.stored_versions = lambda *_: []
playtell()
"""


def cpu_seconds(work, *arguments):
    """Of this process and its children."""
    before = sum(os.times()[:4])
    work(*arguments)
    return sum(os.times()[:4]) - before


def as_a_command(game, workspace, checked):
    words = ["admit", "--game", game, "--workspace", workspace]
    mode = "checked" if checked else "unchecked"
    subprocess.run([sys.executable, "-c", COMMAND, *words, mode], check=True, capture_output=True)


def compared(resume, *arguments):
    pairs = [
        [cpu_seconds(resume, *arguments, checked) for checked in (False, True)]
        for _ in range(PAIRS)
    ]
    ratios = [checked / unchecked for unchecked, checked in pairs]
    return {
        "unchecked_cpu_s": statistics.median(unchecked for unchecked, _ in pairs),
        "times_with_check": statistics.median(ratios),
        "lowest": min(ratios),
        "highest": max(ratios),
    }


def as_a_later_call(game, workspace, loaded, checked):
    """Without the check, a process could keep the plug-in that it has loaded."""
    kept = mock.patch.object(games, "simulator_for", return_value=loaded)
    with contextlib.nullcontext() if checked else kept:
        playtell.open(workspace).admit(game=game)


with tempfile.TemporaryDirectory() as folder:
    calling, rows = Path(folder, "calling.py"), []
    calling.write_text(CALLS_A_PROGRAM)
    for game in (DUNGEON, calling):
        workspace = Path(folder, game.stem)
        as_a_command(game, workspace, True)
        rows.append(
            {
                "game": game.stem,
                "resumed_by": "a command",
                **compared(as_a_command, game, workspace),
            }
        )
        loaded = games.simulator_for(str(game), workspace)
        later = compared(as_a_later_call, game, workspace, loaded)
        rows.append({"game": game.stem, "resumed_by": "a later call in one process", **later})
    show(rows)
