"""`read --logs` on 2,000 and 20,000 planted people of the reversal task, and then on one more."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import playtell
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.planted import REVERSAL, REVERSAL_COLUMNS

SIZES = 2000, 20_000
TRIALS = 90  # for each person
LOOK_EVERY_S = 5  # a look at the memory of Ray's processes costs about a tenth of a second


def read_after_importing(lines, folder, workspace):
    log = folder / f"{len(lines)}.csv"
    log.write_text("".join(lines))
    where = {"PLAYTELL_WORKSPACE": str(workspace)}
    playtell("import", str(log), "--game", "reversal", *REVERSAL_COLUMNS.split(), **where)
    game = str(planted.one_model(folder))
    return playtell("read", "--game", game, "--logs", every_s=LOOK_EVERY_S, **where)


def report(name, cost, against):
    print(
        f"{name}: {cost.seconds:.1f} s and {cost.cpu_seconds:.1f} CPU s, which are "
        f"{cost.seconds / against.seconds:.4f} and {cost.cpu_seconds / against.cpu_seconds:.4f} times "
        f"the one before; {cost.peak_mb:,.0f} MB",
        flush=True,
    )


def main(folder):
    rng, (few, many) = np.random.default_rng(0), SIZES
    planted.write_log(folder / "all.csv", PlugIn(REVERSAL), planted.keen(many + 1, rng), rng)
    header, *rows = (folder / "all.csv").read_text().splitlines(keepends=True)
    first = read_after_importing([header, *rows[: TRIALS * few]], folder, folder / "few")
    report(f"{few:,} people", first, first)
    second = read_after_importing([header, *rows[: TRIALS * many]], folder, folder / "many")
    report(f"{many:,} people", second, first)
    report(
        "one more", read_after_importing([header, *rows[-TRIALS:]], folder, folder / "many"), second
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
