"""`read --logs` on 2,000 and 20,000 planted people of the reversal task, and then on one more."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import playtell
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.planted import REVERSAL, REVERSAL_COLUMNS

SIZES = 2000, 20_000


def read_after_importing(lines, folder, workspace):
    (log := folder / f"{len(lines)}.csv").write_text("".join(lines))
    where = {"PLAYTELL_WORKSPACE": str(workspace)}
    playtell("import", str(log), "--game", "reversal", *REVERSAL_COLUMNS.split(), **where)
    return playtell("read", "--game", str(planted.one_model(folder)), "--logs", **where)


with tempfile.TemporaryDirectory() as scratch:
    folder, rng, costs = Path(scratch), np.random.default_rng(0), []
    planted.write_log(folder / "all.csv", PlugIn(REVERSAL), planted.keen(SIZES[-1] + 1, rng), rng)
    header, *rows = (folder / "all.csv").read_text().splitlines(keepends=True)
    for size in SIZES:
        costs.append(
            cost := read_after_importing([header, *rows[: 90 * size]], folder, folder / str(size))
        )
        times = cost.seconds / costs[0].seconds
        print(
            f"{size:,} people: {cost.seconds:.0f} s, {times:.1f} times the first, {cost.peak_mb:,.0f} MB",
            flush=True,
        )
    one = read_after_importing([header, *rows[-90:]], folder, folder / str(SIZES[-1]))
    print(f"one more: {one.seconds:.1f} s, {one.seconds / costs[-1].seconds:.2%} of that")
