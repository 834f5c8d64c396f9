"""Simulations of a planned study: the people that it needs, and whether it can tell its models apart."""

from warehouse.report.findings.methods import with_provenance
from warehouse.report.findings.planning import of_model_recovery, of_plan, settings_of
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Section
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import grouped
from warehouse.report.wording.numbers import fill, with_interval

_PLAN_METHODS = (
    "For each number of trials, {players} players were simulated and read. {whom} Their posteriors gave the Fisher "
    "information that one person holds on a trait's relation to a variable. The sample size followed by Fisher's z, at "
    "the 5% level with a Bonferroni correction for the number of traits."
)
_RECOVERY_METHODS = (
    "Each model played whole studies of {players} people. {whom} Every model was fitted to each study as a "
    "hierarchical model, and the one with the most evidence won."
)


def plan_section(results: GameResults) -> Section:
    section = Section("How many people and trials would a study need?")
    if "study-plan" not in results.runs:
        return section
    workspace, run_id = results.workspace, results.runs["study-plan"]
    query = results.query(
        f"FROM study_plans WHERE {results.in_run('study-plan')} ORDER BY trait, trials"
    )
    section.findings += of_plan(workspace, run_id)
    span = [0, *(row["people_hi"] for row in query.rows)]  # so that the charts share one axis
    section.add_figure(
        "The people needed for each trait",
        "Each number has a 95% interval for the simulation's own error.",
        query,
        charts=[
            Ranges(marks(rows, "{trials} trials", "people"), title=trait, form=",.0f", span=span)
            for trait, rows in grouped(query.rows, "trait").items()
        ],
    )
    section.methods = with_provenance(
        workspace, run_id, fill(_PLAN_METHODS, settings_of(workspace, run_id))
    )
    return section


def model_recovery_section(results: GameResults) -> Section:
    section = Section("Can the models be told apart?")
    if "model-recovery" not in results.runs:
        return section
    workspace, run_id = results.workspace, results.runs["model-recovery"]
    query = results.query(
        f"FROM model_recovery WHERE {results.in_run('model-recovery')} ORDER BY simulated, policy"
    )
    query = query.labelled(
        is_mistaken=lambda row: row["won"] > 0 and row["policy"] != row["simulated"]
    )
    section.findings += of_model_recovery(workspace, run_id)
    section.add_figure(
        "Model recovery",
        "Each dot is the share of one model's studies that a fitted model won, with its 95% confidence interval. "
        "A win by the wrong model is orange.",
        query,
        charts=[
            Ranges(
                marks(rows, "{policy}", "won", ends="", warn="is_mistaken"),
                title=f"Played by {simulated}",
                form=".0%",
                span=(0, 1),
            )
            for simulated, rows in grouped(query.rows, "simulated").items()
        ],
        columns={
            "Played by": "{simulated}",
            "Fitted": "{policy}",
            "Studies won": with_interval("won", ".0%", ""),
            "People for whom it is likeliest": "{players_share:.0%}",
        },
    )
    section.methods = with_provenance(
        workspace, run_id, fill(_RECOVERY_METHODS, settings_of(workspace, run_id))
    )
    return section
