"""`discover` on real people's logs. The written file is scored by plain Monte Carlo over its own priors.

Give the folder of public logs, and then any of `reversal-odd`, `reversal-even` and `swissmetro`.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.special import logsumexp

from benchmarks.processes import playtell
from readers.checking.players import before_held_out
from readers.choices.forecasts import forecast_losses
from readers.choices.offers import ChoiceLog
from readers.discovery.search import MOST_TRAITS
from readers.inputs.cohorts import people_in_logs
from tests import planted_choosers as planted
from warehouse import Workspace
from warehouse.query.decisions import Decision, load_decisions

DRAWS = 8192
REVERSAL_COLUMNS = "--player player --order trial --options 0,1,2 --chosen choice --result outcome"
SWISSMETRO_COLUMNS = (
    "--player ID --decision custom_id --option mode_id --picked CHOICE "
    "--attr travel_time --attr travel_cost --attr headway --state GA --state AGE --state MALE"
)


def discover(folder: Path, log: Path, columns: str) -> tuple[Workspace, str]:
    where = {"PLAYTELL_WORKSPACE": str(folder / "workspace")}
    playtell("import", str(log), "--game", "g", *columns.split(), **where)
    cost = playtell("discover", "--output", str(folder / "found.py"), "--workers", "2", **where)
    workspace = Workspace(folder / "workspace")
    print(f"{cost.seconds:.0f} s, {cost.cpu_seconds:.0f} CPU s and {cost.peak_mb:,.0f} MB")
    print(*workspace.rows("FROM discoveries"))
    print(
        [row["component"] for row in workspace.rows("FROM discovered_components ORDER BY position")]
    )
    return workspace, (folder / "found.py").read_text()


def last_third_losses(source: str, sessions: list[list[Decision]]) -> np.ndarray:
    """For people with one session each, the mean log loss of its last third, given the rest."""
    traits = planted.traits_at_quantiles(source, stats.qmc.Sobol(MOST_TRAITS, seed=0).random(DRAWS))
    losses = []
    for session in sessions:
        steps = planted.log_probabilities_in_file(source, traits, [session])
        seen = before_held_out(len(session))
        total = logsumexp(steps[:seen].sum(axis=0)) - logsumexp(steps.sum(axis=0))
        losses.append(total / (len(session) - seen))
    return np.array(losses)


def reversal(folder: Path, logs: Path, remainder: int) -> None:
    """Search the people whose number leaves that remainder on division by 2, and score the others."""
    header, *lines = (logs / "reversal/choices.csv").read_text().splitlines(keepends=True)
    searched, others = [header], {}
    for line, row in zip(lines, csv.DictReader([header, *lines]), strict=True):
        if int(row["player"][1:]) % 2 == remainder:
            searched.append(line)
            continue
        chosen, result = str(int(float(row["choice"]))), {"outcome": float(row["outcome"])}
        decision = Decision(None, "choice", ["0", "1", "2"], chosen, {}, result)
        others.setdefault(row["player"], []).append(decision)
    (folder / "half.csv").write_text("".join(searched))
    _, source = discover(folder, folder / "half.csv", REVERSAL_COLUMNS)
    losses = last_third_losses(source, list(others.values()))
    print(
        f"The other {len(losses)} people's last 30: {losses.mean():.4f} ± {stats.sem(losses):.4f}"
    )


def swissmetro(folder: Path, logs: Path) -> None:
    log = logs / "swissmetro_long/long_swiss_metro_data.csv"
    workspace, source = discover(folder, log, SWISSMETRO_COLUMNS)
    people = people_in_logs(workspace, "g")
    sessions = load_decisions(workspace, people.game, people.session_ids).sessions()
    seen = {
        id_: before_held_out(len(s)) for id_, s in zip(people.session_ids, sessions, strict=True)
    }
    totals = forecast_losses(ChoiceLog(workspace, people.game), seen)
    held_out = np.array([len(session) // 3 for session in sessions])
    of_tendencies = np.array([totals[player] for player in people.players]) / held_out
    of_file = last_third_losses(source, sessions)
    final = workspace.arrow("SELECT player_id FROM discovery_losses")[0].to_pylist()
    groups = {"set aside": np.isin(people.players, final), "all": np.ones(len(sessions), bool)}
    for name, among in groups.items():
        lo, hi = stats.ttest_rel(of_file[among], of_tendencies[among]).confidence_interval()
        print(
            f"{name} ({among.sum()} people): {of_file[among].mean():.4f} against "
            f"{of_tendencies[among].mean():.4f} for tendencies, a difference of {lo:+.4f} to {hi:+.4f}"
        )


TASKS = {
    "reversal-odd": lambda folder, logs: reversal(folder, logs, 1),
    "reversal-even": lambda folder, logs: reversal(folder, logs, 0),
    "swissmetro": swissmetro,
}

if __name__ == "__main__":
    for task in sys.argv[2:] or TASKS:
        print(task, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            TASKS[task](Path(scratch), Path(sys.argv[1]))
