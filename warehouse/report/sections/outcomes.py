"""The latest comparison of an experiment's arms."""

from warehouse.report.findings.left_out import of_left_out
from warehouse.report.findings.methods import with_provenance
from warehouse.report.findings.outcomes import of_outcomes, with_formats
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import Rows, grouped
from warehouse.report.wording.numbers import ANY_SIZE, P_VALUE, fill

_QUESTION = "Did the experiment's arms differ?"
_METHODS = (
    "Each arm was compared with the first, with one value for each player. Rates were compared by the score test, with "
    "Newcombe's interval, and means by Welch's t test. The level was 5%, with a Bonferroni correction. The arms' sizes "
    "were tested against the intended split by Pearson's chi-squared test, at 0.1%. Where retention was derived "
    "from the log, it counted activity on the stated days after a player's first, in UTC, among players who were "
    "observed until those days had ended."
)


def _changes_chart(rows: Rows) -> Ranges:
    first = rows[0]
    title = fill("Change in {outcome} from “{baseline}”", first) + (
        ", in points" if first["is_rate"] else ""
    )
    return Ranges(
        marks(rows, "{side}", "change", warn="changed"),
        title=title,
        form=f"+{first['size']}",
        reference=0,
    )


def _answer(results: GameResults, rows: Rows) -> Answer:
    first = rows[0]
    chart = _changes_chart(grouped(rows, "outcome")[first["outcome"]])
    mismatch = results.workspace.rows(
        f"FROM arm_sizes WHERE {results.in_run('outcome-comparison')} AND is_mismatched"
    )
    doubt = "The arms' sizes do not fit the intended split." if mismatch else ""
    if first["changed"]:
        figure = fill("{change:+{size}}", first) + (" points" if first["is_rate"] else "")
        words = fill("is the change in {outcome} from “{baseline}” to “{side}”.", first)
    else:
        figure, words = "No", fill("change in {outcome} is shown.", first)
    return Answer(Topic.EXPERIMENT, _QUESTION, figure, words, chart, doubt)


def outcomes_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "outcome-comparison" not in results.runs:
        return section
    workspace, run_id = results.workspace, results.runs["outcome-comparison"]
    in_run = results.in_run("outcome-comparison")
    changes = results.query(
        f"FROM outcome_comparisons WHERE {in_run} ORDER BY p NULLS LAST, outcome, side"
    )
    changes = changes._replace(rows=list(map(with_formats, changes.rows)))
    section.findings += [*of_outcomes(workspace, run_id), *of_left_out(workspace, run_id)]
    section.add_figure(
        "The change in each outcome",
        "Each change has its 95% confidence interval. One that passes the test is orange. The last column is the "
        "true change that an experiment of this size finds four times in five.",
        changes,
        charts=map(_changes_chart, grouped(changes.rows, "outcome").values()),
        columns={
            "Outcome": "{outcome}",
            "Arm": "{side}",
            "Change": "{change:+{size}} ({change_lo:+{size}~} to {change_hi:+{size}~}){unit}",
            "p": f"{{p:{P_VALUE}}}",
            "Detectable": "{detectable:{size}}",
        },
    )
    means = results.query(f"FROM outcome_means WHERE {in_run} ORDER BY outcome, position")
    section.add_figure(
        "Each arm's mean",
        "Each mean or rate has its 95% confidence interval.",
        means,
        charts=[
            Ranges(
                marks(rows, "{side}", "mean", ends=""),
                title=outcome,
                form=".1%" if rows[0]["is_rate"] else ANY_SIZE,
            )
            for outcome, rows in grouped(means.rows, "outcome").items()
        ],
    )
    section.methods = with_provenance(workspace, run_id, _METHODS)
    section.answers.append(_answer(results, changes.rows))
    return section
