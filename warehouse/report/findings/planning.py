"""What simulating a planned study found."""

import json

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.phrases import counted, listed, model_name

_OUT_OF_REACH = 100_000  # people


def settings_of(workspace: Workspace, run_id: str) -> Row:
    """With `whom`, which says where the simulated players came from."""
    (run,) = workspace.rows("SELECT settings FROM run_starts WHERE run_id = ?", [run_id])
    settings = json.loads(run["settings"])
    origin = (
        "the population that was fitted to the logs"
        if settings["from_logs"]
        else "the plug-in's priors"
    )
    return settings | {"whom": f"The simulated players were drawn from {origin}."}


def _needed(row: Row) -> str:
    people = f"over {_OUT_OF_REACH:,}" if row["people"] > _OUT_OF_REACH else f"{row['people']:,}"
    return f"{people} people with {row['trials']:,} trials each"


def _needed_by_trials(rows: Rows) -> str:
    return ", or ".join(map(_needed, rows))


def of_plan(workspace: Workspace, run_id: str) -> list[str]:
    """From a `study-plan` run."""
    rows = workspace.rows("FROM study_plans WHERE run_id = ? ORDER BY trait, trials", [run_id])
    settings = settings_of(workspace, run_id)
    aim = fill("To find a true correlation of {correlation:.2f} with {power:.0%} power", settings)
    hardest_first = sorted(
        grouped(rows, "trait").items(), key=lambda item: -max(row["people"] for row in item[1])
    )
    (hardest, its_rows), *others = hardest_first
    whose = f"{hardest}, the hardest trait," if others else hardest
    sentences = [f"{aim}, {whose} needs {_needed_by_trials(its_rows)}."]
    sentences += [f"The trait {trait} needs {_needed_by_trials(own)}." for trait, own in others]
    traits = counted(len(grouped(rows, "trait")), "trait")
    sentences.append(
        f"That is for a two-sided test at 5%, with a Bonferroni correction for {traits}."
    )
    sentences.append(settings["whom"])
    if not settings["from_logs"]:
        sentences.append(
            "Real people usually differ less than that, so more would be needed. Import a pilot to find out."
        )
    return sentences


def of_model_recovery(workspace: Workspace, run_id: str) -> list[str]:
    """From a `model-recovery` run."""
    rows = workspace.rows(
        "FROM model_recovery WHERE run_id = ? ORDER BY simulated, won DESC, policy", [run_id]
    )
    settings = settings_of(workspace, run_id)
    true_models = [row for row in rows if row["policy"] == row["simulated"]]
    won = sum(round(row["won"] * row["studies"]) for row in true_models)
    studies = counted(
        sum(row["studies"] for row in true_models), "simulated study", "simulated studies"
    )
    sentences = [
        f"The model that really played won {won:,} of {studies}.",
        fill("Each study had {players} people, with {trials} decisions each. {whom}", settings),
    ]
    for simulated, own in grouped(rows, "simulated").items():
        wins = {row["policy"]: round(row["won"] * row["studies"]) for row in own}
        sentence = f"When {model_name(simulated)} played, it won {wins.pop(simulated)} of {own[0]['studies']}."
        others = [f"{model_name(policy)} won {count}" for policy, count in wins.items() if count]
        sentences.append(f"{sentence} Of the rest, {listed(others)}." if others else sentence)
    return sentences
