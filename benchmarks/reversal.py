"""Real people of the reversal task, read one at a time by playtell, by NUTS and by sbi, each on one core.

Arguments: a Python that has benchmarks/requirements-peers.txt, and the folder with choices.csv and
published.csv. Times are CPU-seconds, with any compiling, simulating and training.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.output import show
from benchmarks.processes import cpu_seconds
from flows.experiments.player_models import check_player_models
from flows.games import simulator_for
from infra.actors.pool import InProcess
from readers.choosing import build_reader
from readers.inputs.cohorts import people_in_logs
from readers.materials import materials_for
from sim.lab import Job, Lab
from tests.planted import REVERSAL
from warehouse.logs.importing import import_logs

TRAITS = ["beta", "eta_p", "eta_n"]
MAPPING = {"player": "player", "options": "0,1,2", "chosen": "choice", "result": ["outcome"]}


def ours(workspace, file, reader):
    import_logs(workspace, [str(file)], "reversal", MAPPING)
    lab = Lab(Job(workspace=workspace), simulator_for(str(REVERSAL), workspace), InProcess())
    began, people = cpu_seconds(), people_in_logs(lab.workspace, "reversal")
    found = build_reader(reader, materials_for(lab, logs=people.game)).read(people).players
    return lab, np.stack([found.value, found.lo, found.hi]), cpu_seconds() - began


def theirs(python, method, folder):
    command = [
        python,
        Path(__file__).with_name("reversal_peers.py"),
        method,
        "people.npz",
        "draws.npz",
    ]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    result = np.load(folder / "draws.npz")
    draws = result["draws"]
    return np.stack([draws.mean(axis=1), *np.quantile(draws, [0.05, 0.95], axis=1)]), float(
        result["seconds"]
    )


def agreement(figures, published, rows=slice(None)):
    rho = [stats.spearmanr(figures[0, rows, i], published[0, rows, i]).statistic for i in range(3)]
    return " ".join(f"{one:.4f}" for one in rho) + f" (mean {np.mean(rho):.3f})"


def main(python, data, folder):
    table = duckdb.sql(f"FROM '{data / 'published.csv'}' ORDER BY player").fetchnumpy()
    published = np.array(
        [[table[trait + end] for trait in TRAITS] for end in ("", "_lo", "_hi")]
    ).swapaxes(1, 2)
    trials = duckdb.sql(f"FROM '{data / 'choices.csv'}' ORDER BY player, trial").fetchnumpy()
    choices, outcomes = (trials[name].astype(int).reshape(-1, 90) for name in ("choice", "outcome"))
    np.savez(folder / "people.npz", choices=choices, outcomes=outcomes)

    results = {}
    for reader in ("likelihood", "posterior"):
        lab, *results[reader] = ours(folder / "workspace", data / "choices.csv", reader)
    results |= {
        method: theirs(python, method, folder)
        for method in ("nuts-each", "nuts-4-chains", "nuts-together", "sbi")
    }
    sound, width = table["r_hat"] <= 1.05, published[2] - published[1]
    show([
        {
            "method": method,
            "seconds": seconds,
            "times likelihood's": seconds / results["likelihood"][1],
            "rho with published": agreement(figures, published),
            "where that converged": agreement(figures, published, sound),
            "ends' median gap / width": float(np.median(np.abs(figures - published)[1:] / width)),
        }
        for method, (figures, seconds) in results.items()
    ])  # fmt: skip
    for end, name in ((1, "lower"), (2, "upper")):
        print(
            f"likelihood's {name} ends:",
            agreement(results["likelihood"][0][end:], published[end:], sound),
        )

    duckdb.sql(f"""COPY (SELECT player || '-' || copy AS player, trial, choice, outcome
                         FROM '{data / "choices.csv"}', range(10) AS copies (copy) ORDER BY ALL)
                   TO '{folder / "tenfold.csv"}'""")
    once, tenfold = (
        ours(folder / f.stem, f, "likelihood")[2]
        for f in (data / "choices.csv", folder / "tenfold.csv")
    )
    print(f"ten times the people: {tenfold / once:.1f} times the time")

    check_player_models(lab)
    show(lab.workspace.rows("SELECT * EXCLUDE (run_id, game) FROM model_comparison ORDER BY place"))
    flagged = lab.workspace.arrow("FROM player_fit WHERE policy = 'two-rates' ORDER BY player_id")[
        "near_even"
    ]
    counts = stats.contingency.crosstab(table["failed_attention"], flagged.to_numpy()).count
    print(
        f"not near even and near even, of those who passed the attention check {counts[0]} and who failed {counts[1]}"
    )
    print(f"Fisher's p = {stats.fisher_exact(counts).pvalue:.4f}")


if __name__ == "__main__":
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute(), Path(scratch))
