"""Planted nulls and effects for the claims that playtell makes.

A trial plants a truth, runs the product, and returns figures, of which one or more have a bound.
`tests/test_trials.py` runs each once at a small size. `python -m benchmarks.trials` runs each many
times at full size, and holds the mean of the runs to the same bounds.

Where a figure says that a sentence is absent, another trial must find that sentence. Otherwise
rewording it would pass for making no false claim.
"""

import importlib
import pkgutil
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import playtell
from tests.support import copied
from tests.trials.bounds import Between, Bound
from warehouse import Workspace

TRIALS = {}


class Trial(NamedTuple):
    run: Callable
    runs: int  # at full size
    bounds: dict[str, Bound]
    slow: bool
    full_only: bool


def trial(runs=1, slow=False, full_only=False, **bounds):
    """Registers a trial.

    Args:
        runs: How many seeds it is run on at full size.
        slow: Its small run is a drill.
        full_only: It has no small run, since that would take minutes or repeat another test.
        bounds: By the figure's name, one of `tests.trials.bounds`. A pair stands for `Between`.
    """
    if not bounds:
        raise TypeError("A trial needs a bound on at least one of its figures.")
    bounds = {
        figure: bound if isinstance(bound, Bound) else Between(*bound)
        for figure, bound in bounds.items()
    }

    def add(function):
        TRIALS[function.__name__] = Trial(function, runs, bounds, slow, full_only)
        return function

    return add


def all_trials():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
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

    def commit(self, planted):
        self.lab.import_logs(planted.rows, game="g", **planted.mapping)
        return planted

    def columns(self, sql):
        table = self.workspace.arrow(sql)
        return [column.to_numpy() for column in table.columns]

    def coverage(self, relation, truth):
        lo, hi = self.columns(f"SELECT lo, hi FROM {relation} ORDER BY player_id")
        return np.mean((lo <= truth) & (truth <= hi))
