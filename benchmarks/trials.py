"""Every planted trial at full size, as the mean of its runs. It fails if a figure is out of bounds.

Give names, or the starts of names, to run only those.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from infra.actors.pool import actor_pool
from tests.trials import Bench, all_trials
from tests.trials.bounds import broken
from warehouse.storage.landing import Writer

failed = []
with tempfile.TemporaryDirectory() as folder, actor_pool():
    blank = Writer(Path(folder) / "blank").workspace
    for name, trial in all_trials().items():
        if not name.startswith(tuple(sys.argv[1:] or [""])):
            continue
        runs = [
            trial.run(Bench(Path(folder), blank, seed, full=True)) for seed in range(trial.runs)
        ]
        means = (f"{figure} {np.mean([run[figure] for run in runs]):.3f}" for figure in runs[0])
        print(f"{name}, {trial.runs} runs: {', '.join(means)}", flush=True)
        for sentence in broken(trial.bounds, runs):
            print(f"    FAILED: {sentence}", flush=True)
            failed.append(name)

if failed:
    sys.exit(f"Out of bounds: {', '.join(dict.fromkeys(failed))}")
