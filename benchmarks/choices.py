"""The choice model beside xlogit's mixed logit, and its memory on long menus. Give the Python that has xlogit."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
from scipy import stats

import playtell
from benchmarks import processes
from benchmarks.output import show
from benchmarks.processes import cpu_seconds
from readers.choices.forecasts import held_out_predictions
from readers.choices.offers import ChoiceLog
from readers.inputs.cohorts import logged_game
from tests.trials import logs
from warehouse import Workspace

# Each is players, sessions, choices, and the means and spreads of their weights.
CASES = {
    "one taste": (300, 5, 12, [-1.0], [0.8]),
    "six attributes": (
        360,
        1,
        15,
        [-1.0, -0.5, 2.0, 1.5, -0.5, 1.0],
        [0.5, 0.6, 1.5, 1.0, 1.0, 0.5],
    ),
}
LONG_MENUS = """
    SELECT 'p' || (i // 100) AS player, i // 20 % 5 AS run, array_to_string(range(300), '|') AS offered,
           (hash(i) % 300 * (hash(i, 1) % 4 > 0)::INT)::TEXT AS choice
    FROM range(100000) AS numbers (i)"""


def beside_xlogit(folder, name, players, sessions, choices, means, spreads):
    """Our time has the loading, the fit and the forecasts. xlogit's has its fit alone."""
    planted = logs.shoppers(np.random.default_rng(0), players, sessions, choices, means, spreads)
    playtell.open(folder / name).import_logs(planted.rows, game="g", **planted.mapping)
    workspace, began = Workspace(folder / name), cpu_seconds()
    (held,) = held_out_predictions(ChoiceLog(workspace, logged_game(workspace, "g")))
    seconds, ours = cpu_seconds() - began, -np.log(held["adjusted"])
    shape = players, sessions * choices, -1
    values = np.stack(
        [planted.rows[a].to_numpy().reshape(shape) for a in planted.mapping["attr"]], axis=-1
    )
    chosen = planted.rows["took"].to_numpy().reshape(shape).argmax(axis=2)
    np.savez(
        folder / "data.npz",
        values=values,
        chosen=chosen,
        seen=sessions * choices - len(ours) // players,
    )
    peer = json.loads(
        subprocess.check_output(
            [sys.argv[1], Path(__file__).with_name("choices_peer.py"), folder / "data.npz"]
        )
    )
    gaps = (ours - peer["losses"]).reshape(players, -1).mean(axis=1)
    lo, hi = stats.ttest_1samp(gaps, 0).confidence_interval()
    return {
        "case": name, "no players": -np.log(held["context"]).mean(), "ours": ours.mean(),
        "xlogit": np.mean(peer["losses"]), "gap_lo": lo, "gap_hi": hi, "converged": peer["converged"],
        "our CPU s": seconds, "times as fast": peer["seconds"] / seconds,
    }  # fmt: skip


def long_menus(folder):
    log = str(folder / "log.csv")
    duckdb.sql(LONG_MENUS).to_csv(log)
    mapping = "--game menus --player player --session run --offered offered --chosen choice"
    for command in (["import", log, *mapping.split()], ["report"]):
        cost = processes.playtell(*command, every_s=0.1, PLAYTELL_WORKSPACE=str(folder / "menus"))
        print(
            f"100,000 decisions of 300 options, {command[0]}: {cost.seconds:.0f} s and {cost.peak_mb:,.0f} MB"
        )


with tempfile.TemporaryDirectory() as scratch:
    show([beside_xlogit(Path(scratch), name, *case) for name, case in CASES.items()])
    long_menus(Path(scratch))
