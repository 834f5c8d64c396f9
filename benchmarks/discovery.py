"""`discover` with one worker and with two, and on ten times the people. Run it on an idle machine.

Ray is started and its actors are warm before anything is timed.
"""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import playtell
from infra.actors.pool import actor_pool
from readers.discovery.discovering import ModelDiscovery
from tests import planted_choosers as planted

FEW, MANY = 30, 300  # people, with 100 trials each
ROUNDS = 5  # which are interleaved, since a shared host changes speed from minute to minute


class Timing(NamedTuple):
    whole: float
    search: float


@contextlib.contextmanager
def timed_searches() -> Iterator[list[float]]:
    seconds, search = [], ModelDiscovery._search

    def timed(*arguments):
        began = time.monotonic()
        found = search(*arguments)
        seconds.append(time.monotonic() - began)
        return found

    with mock.patch.object(ModelDiscovery, "_search", timed):
        yield seconds


def timing(folder: Path, people: int) -> Timing:
    lab = playtell.open(Path(tempfile.mkdtemp(dir=folder)) / "workspace")
    records = planted.records_of(planted.sticky_learner, people, np.random.default_rng(0))
    lab.import_logs(planted.bandit_rows(records), game="g", **planted.BANDIT_COLUMNS)
    began = time.monotonic()
    with timed_searches() as seconds:
        lab.discover(output=folder / "found.py", overwrite=True, minutes=60)
    return Timing(time.monotonic() - began, *seconds)


def warm_up() -> None:
    import sklearn.ensemble  # noqa: F401

    import flows.experiments.discovery  # noqa: F401


def compare(name: str, slower: list[Timing], faster: list[Timing]) -> None:
    ratios = np.divide(slower, faster)
    for part, own in zip(Timing._fields, ratios.T, strict=True):
        print(f"{name}, {part}: a median of {np.median(own):.2f} times, from {own.round(2)}")


def main(folder: Path) -> None:
    few, many, alone = [], [], []
    with actor_pool(2) as pool:
        pool.on_each(warm_up)
        for _ in range(ROUNDS):
            pool.limit = 2
            few.append(timing(folder, FEW))
            many.append(timing(folder, MANY))
            pool.limit = 1
            alone.append(timing(folder, MANY))
    compare(f"One worker against two, on {MANY} people", alone, many)
    compare(f"{MANY} people against {FEW}, on two workers", many, few)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
