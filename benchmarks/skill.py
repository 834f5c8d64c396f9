"""The `skill` reader. Give any of `closed-loop`, `scale` and `statics=FOLDER`, where the folder holds attempts.csv."""

import csv
import itertools
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

import playtell
from benchmarks import processes
from benchmarks.output import show
from tests import closed_loop, planted_attempts

SIZES = 1_000_000, 10_000_000  # attempts
EACH, LEVELS = 100, 2000  # attempts by each player, and levels


def _calibration(chances: np.ndarray, won: np.ndarray, bins: np.ndarray) -> str:
    gaps = [(won - chances)[bins == one].mean() for one in np.unique(bins)]
    worst = np.argmax(np.abs(gaps))
    size = np.count_nonzero(bins == np.unique(bins)[worst])
    return f"{np.round(gaps, 3)}, and the worst has {size:,} attempts"


def statics(folder: Path, logs: str) -> None:
    """Fit without the players named t…, and ask for each of their attempts in turn, as a game server would."""
    log, workspace = Path(logs) / "attempts.csv", folder / "workspace"
    lab = playtell.open(workspace)
    lab.import_logs(
        log, game="g", player="player", level="level", won="won", where="player NOT LIKE 't%'"
    )
    warm = playtell.open(folder / "warm")  # so that compiling is not timed
    warm.import_logs(
        planted_attempts.shuffled(np.random.default_rng(0), 20).table(),
        game="g",
        **planted_attempts.COLUMNS,
    )
    warm.read(game="g")
    cost = processes.playtell("read", "--game", "g", PLAYTELL_WORKSPACE=str(workspace))
    print(f"read: {cost.cpu_seconds:.1f} CPU s and {cost.peak_mb:,.0f} MB, startup included")
    show(list(lab.sql("FROM skill_log_loss ORDER BY log_loss")))

    rows = [row for row in csv.DictReader(log.read_text().splitlines()) if row["player"][0] == "t"]
    forecasts = []
    for player, own in itertools.groupby(rows, lambda row: row["player"]):
        history: list[tuple[str, bool]] = []
        for row in own:
            forecasts.append(lab.win_chance("g", player, row["level"], history))
            history.append((row["level"], row["won"] == "1"))
    chances, won = np.array(forecasts), np.array([row["won"] == "1" for row in rows])
    print(f"AUC {roc_auc_score(won, chances):.4f} and log loss {log_loss(won, chances):.4f}")
    tenths = 10 * chances.argsort().argsort() // len(chances)
    print(f"Actual less predicted, in bins of one size: {_calibration(chances, won, tenths)}")
    print(f"In bins of one width: {_calibration(chances, won, np.floor(10 * chances))}")
    history = [(row["level"], row["won"] == "1") for row in rows[:200]]
    seconds = timeit.timeit(
        lambda: lab.win_chance("g", "new", "72", history), number=500, timer=time.process_time
    )
    print(
        f"win_chance with 200 attempts: {2 * seconds:.2f} ms. Ray is loaded: {'ray' in sys.modules}."
    )


def scale(folder: Path) -> None:
    rng, costs = np.random.default_rng(0), []
    difficulty = rng.normal(0, 1.2, LEVELS)
    for size in SIZES:
        player, level = np.arange(size) // EACH, rng.integers(LEVELS, size=size)
        chance = expit(rng.normal(size=size // EACH)[player] - difficulty[level])
        table = pa.table({"user": player, "stage": level, "cleared": rng.random(size) < chance})
        pq.write_table(table, folder / "log.parquet")
        where = {"PLAYTELL_WORKSPACE": str(folder / str(size))}
        columns = ["--game", "g", "--player", "user", "--level", "stage", "--won", "cleared"]
        imported = processes.playtell("import", str(folder / "log.parquet"), *columns, **where)
        costs.append(processes.playtell("read", "--game", "g", **where))
        for name, cost in (("import", imported), ("read", costs[-1])):
            print(f"{name}, {size:,}: {cost.cpu_seconds:.0f} CPU s and {cost.peak_mb:,.0f} MB")
    print(
        f"Ten times the attempts take {costs[1].cpu_seconds / costs[0].cpu_seconds:.1f} times as long."
    )


def contests(folder: Path) -> None:
    lab = playtell.open(folder / "workspace")
    for kind in ("jumps", "plateaus", "guessing"):
        show(closed_loop.contest(lab, kind, 200, np.random.default_rng(0)))


TASKS = {"closed-loop": contests, "scale": scale, "statics": statics}

if __name__ == "__main__":
    for task in sys.argv[1:] or ["closed-loop", "scale"]:
        name, *arguments = task.split("=", 1)
        with tempfile.TemporaryDirectory() as scratch:
            TASKS[name](Path(scratch), *arguments)
