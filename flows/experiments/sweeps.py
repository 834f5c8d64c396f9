"""Experiments on size: speed against workers, accuracy against data, and the benchmark data set."""

import itertools
from collections.abc import Sequence

from flows.declaration import Experiment
from infra.errors import PlaytellError
from readers.features.reader import FeatureReader
from readers.interface import Cohort, SetUp
from readers.outside import data_set
from readers.scoring import keep
from sim.admission import scored_traits
from sim.contract import Capability
from sim.lab import Lab
from sim.scaling import sweep_scale

# By default, readers learn from so many sevenths of the preset's training sessions.
_SEVENTHS = (1, 2, 7, 28)
_LEAST_TRAINING = 12  # as for `--train`
_SECONDS = (15, 30, 60, 130)  # The last is the whole of the shooter's standard level.


def sweep_data(lab: Lab, train: Sequence[int] = (), seconds: Sequence[int] = ()) -> str:
    """Train and test readers on each number of sessions, and on each length if the game can be cut short."""
    if seconds and not lab.has(Capability.TRUNCATION):
        raise PlaytellError(f"--seconds needs a game with {Capability.TRUNCATION.value}.")
    train = train or sorted({max(lab.sizes.train * n // 7, _LEAST_TRAINING) for n in _SEVENTHS})
    traits = scored_traits(lab)
    lengths = (seconds or _SECONDS) if lab.has(Capability.TRUNCATION) else [0]
    with lab.run("data", train=train, seconds=lengths, test=lab.sizes.ablation) as run:
        for length in lengths:
            level = lab.simulator.truncated(lab.level(), length) if length else None
            split = f"first-{length}s" if length else "whole"
            known = lab.play_random("train", max(train), level)
            cohort = Cohort.of(lab.game, lab.play_random("test", lab.sizes.ablation, level))
            run.use(cohort.session_ids, split)
            for size, name in itertools.product(train, ("featreg", "linreg")):
                set_up = SetUp(name, f"{size} random players on the level read", {"train": size})
                reader = FeatureReader(lab.workspace, lab.game, set_up, known[:size])
                keep(run, lab.game, set_up, split, cohort, reader.read(cohort), traits)
    return run.id


def play_data_set(lab: Lab) -> dict[str, list[str]]:
    """Play each population of the benchmark, and return the ids of its sessions."""
    with lab.run("benchmark") as run:
        played = {
            name: lab.play(
                f"{name} sessions",
                [*lab.random_players(f"benchmark {name}", data_set.SIZE, policy=policy)],
            )
            for name, policy in data_set.populations(lab.game).items()
        }
        for ids in played.values():
            run.use(ids, "benchmark", arm=data_set.SPLITS)
    return played


SCALING = Experiment(
    "scaling",
    "Time the playing and storing of sessions against workers, players and batch size.",
    [sweep_scale],
    [Capability.PLAY],
    {
        "scaling": "SELECT * EXCLUDE (run_id) FROM scaling WHERE run_id = ? ORDER BY players, batch_size, workers",
        "projection": "SELECT * EXCLUDE (run_id) FROM scaling_projection WHERE run_id = ? ORDER BY batch_size",
    },
)
DATA = Experiment(
    "data",
    "Measure the readers' accuracy against the number and length of sessions.",
    [sweep_data],
    tables={
        "data": "SELECT * EXCLUDE (run_id) FROM accuracy_by_data WHERE run_id = ? ORDER BY reader, seconds, train"
    },
)
