"""Planted nulls and effects for the claims that playtell makes.

A trial plants a truth, runs the product, and returns figures. `tests/test_trials.py` runs each once at a small
size, and `python -m benchmarks.trials` runs each many times at full size and averages.
"""

import importlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import playtell
from tests.support import copied
from warehouse import Workspace

TRIALS = {}


class Trial(NamedTuple):
    run: Callable
    runs: int  # at full size
    bounds: dict  # for the figures of one small run. With none, the claim has a test of its own.
    slow: bool


def trial(runs=1, slow=False, **bounds):
    def add(function):
        TRIALS[function.__name__] = Trial(function, runs, bounds, slow)
        return function

    return add


def all_trials():
    for name in (
        "choices",
        "columns",
        "changes",
        "audits",
        "readings",
        "player_models",
        "model_play",
    ):
        importlib.import_module(f"tests.trials.{name}")
    return TRIALS


class Bench:
    """What one run of a trial works with."""

    def __init__(self, folder: Path, blank: Workspace, seed: int, full: bool):
        self.folder, self.seed, self._blank, self._full = folder, seed, blank, full
        self.rng = np.random.default_rng(seed)
        self.start_afresh()

    def start_afresh(self):
        shutil.rmtree(self.folder / "workspace", ignore_errors=True)
        self.workspace = copied(self._blank, self.folder / "workspace")
        self.lab = playtell.open(self.workspace.path)

    def size(self, small, full):
        return full if self._full else small

    def land(self, planted):
        self.lab.import_logs(planted.rows, game="g", **planted.mapping)
        return planted

    def columns(self, sql):
        table = self.workspace.arrow(sql)
        return [column.to_numpy() for column in table.columns]

    def coverage(self, relation, truth):
        lo, hi = self.columns(f"SELECT lo, hi FROM {relation} ORDER BY player_id")
        return np.mean((lo <= truth) & (truth <= hi))
