"""Every planted trial at full size, as the mean of its runs. Give names, or the starts of names, to run only those."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from infra.actors.pool import actor_pool
from tests.trials import Bench, all_trials
from warehouse.storage.landing import Writer

with tempfile.TemporaryDirectory() as folder, actor_pool():
    blank = Writer(Path(folder) / "blank").workspace
    for name, trial in all_trials().items():
        if name.startswith(tuple(sys.argv[1:] or [""])):
            found = [
                trial.run(Bench(Path(folder), blank, seed, full=True)) for seed in range(trial.runs)
            ]
            means = (
                f"{figure} {np.mean([one[figure] for one in found]):.3f}" for figure in found[0]
            )
            print(f"{name}, {trial.runs} runs: {', '.join(means)}", flush=True)
