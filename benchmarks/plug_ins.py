"""What recording and storing add to a plug-in's own `play`."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.output import show
from infra.actors.pool import InProcess
from infra.garbage_collection import collect_seldom
from sim.lab import Job, Lab
from sim.plugin.simulator import PlugIn
from sim.plugin.source import loaded, read_source

GAME, COUNT = Path("examples/dungeon.py").absolute(), 2000


class DiscardingLog:
    def decision(self, *given, **state):
        pass

    event = result = decision


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def alone(sessions):
    play = loaded(read_source(GAME)).play
    for one in sessions:
        play(dict(one.traits), np.random.default_rng(one.seed), DiscardingLog())


collect_seldom()  # as on an actor
with tempfile.TemporaryDirectory() as folder:
    lab, rounds = Lab(Job(workspace=folder), PlugIn(GAME), InProcess()), []
    for turn in range(7):
        players = lab.random_players(f"turn {turn}", COUNT)
        own, recorded = (seconds(work, list(players)) for work in (alone, lab.simulator.play_only))
        committed = seconds(lab.play, "sessions", players)
        rounds.append((1e6 * own / COUNT, recorded / own, committed / own))
    names = "play_alone_us", "times_with_recording", "times_with_committing"
    show([dict(zip(names, map(statistics.median, zip(*rounds, strict=True)), strict=True))])
