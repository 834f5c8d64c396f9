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


def compare(name: str, slower: Timing, faster: Timing) -> None:
    for part, slow, fast in zip(Timing._fields, slower, faster, strict=True):
        print(f"{name}, {part}: {slow:.1f} s against {fast:.1f} s, or {slow / fast:.2f} times")


def main(folder: Path) -> None:
    with actor_pool(2) as pool:
        pool.on_each(warm_up)
        few, many = timing(folder, FEW), timing(folder, MANY)
        pool.limit = 1
        alone = timing(folder, MANY)
    compare(f"One worker against two, on {MANY} people", alone, many)
    compare(f"{MANY} people against {FEW}, on two workers", many, few)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
