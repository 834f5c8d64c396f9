"""The hierarchical model on the real people of the reversal task, beside NUTS, each on one core.

Arguments: a Python that has benchmarks/requirements-peers.txt, and the folder with choices.csv.
Times are CPU-seconds, with any compiling.
"""

import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.output import show
from benchmarks.processes import cpu_seconds
from benchmarks.reversal import MAPPING, agreement
from flows.games import simulator_for
from infra.actors.pool import InProcess
from readers.choosing import build_reader
from readers.inputs.cohorts import people_in_logs
from readers.materials import materials_for
from readers.population.players import read_player
from readers.population.stored import pooled, population_members
from readers.sampling.records import CohortRecords
from sim.lab import Job, Lab
from tests.planted import REVERSAL
from warehouse.logs.importing import import_logs

MOST_R_HAT = 1.05


def main(python, data, folder):
    workspace = folder / "workspace"
    import_logs(workspace, [str(data / "choices.csv")], "reversal", MAPPING)
    lab = Lab(Job(workspace=workspace), simulator_for(str(REVERSAL), workspace), InProcess())
    began, people = cpu_seconds(), people_in_logs(lab.workspace, "reversal")
    materials = materials_for(lab, logs=people.game)
    reader = pooled(build_reader("likelihood", materials), population_members(materials))
    found = reader.read(people).players
    seconds, ours = cpu_seconds() - began, np.stack([found.value, found.lo, found.hi])

    posteriors = CohortRecords(reader.materials, people).map(
        "effective draws", functools.partial(read_player, reader.model, reader.population.draws)
    )
    population = np.hstack([reader.population.draws.mean, reader.population.draws.player_sd])
    trials = duckdb.sql(f"FROM '{data / 'choices.csv'}' ORDER BY player, trial").fetchnumpy()
    choices, outcomes = (trials[name].astype(int).reshape(-1, 90) for name in ("choice", "outcome"))
    np.savez(folder / "people.npz", choices=choices, outcomes=outcomes, population=population)
    peer = Path(__file__).with_name("population_peers.py")
    subprocess.run([python, peer, "people.npz", "draws.npz"], cwd=folder, check=True)

    nuts = np.load(folder / "draws.npz")
    effective = np.median([one.traits.effective_draws for one in posteriors])
    print(
        f"playtell: {seconds:.1f} s, with {effective:.0f} effective draws of a player's traits "
        f"and {nuts['our_population_ess']:.0f} of the population's (medians)"
    )
    is_converged = nuts["r_hat"] <= MOST_R_HAT
    print(f"NUTS's four chains agree on {is_converged.sum()} of {len(is_converged)} people")
    rows = []
    for count, theirs_seconds in enumerate(nuts["seconds"], 1):
        draws = np.concatenate(nuts["draws"][:count])
        theirs = np.stack([draws.mean(axis=0), *np.quantile(draws, [0.05, 0.95], axis=0)])
        rows.append({
            "NUTS chains": count,
            "times playtell's": theirs_seconds / seconds,
            "player ESS": nuts["player_ess"][count - 1],
            "population ESS": nuts["population_ess"][count - 1],
            "rho": agreement(ours, theirs),
            "where NUTS converged": agreement(ours, theirs, is_converged),
            "ends' median gap / width": np.median(abs(ours - theirs)[1:] / (theirs[2] - theirs[1])),
        })  # fmt: skip
    show(rows)
    for name, draws in (("playtell", population), ("NUTS", np.concatenate(nuts["population"]))):
        print(
            f"{name}: means and spreads {draws.mean(axis=0).round(3)}, SDs {draws.std(axis=0).round(3)}"
        )


if __name__ == "__main__":
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute(), Path(scratch))
