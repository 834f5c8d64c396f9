"""The latest comparison of groups, regimes or periods in a log."""

from warehouse.report.findings.comparisons import (
    CLEAREST_FIRST,
    context_in_words,
    decimals_of_change,
    of_comparison,
)
from warehouse.report.findings.left_out import of_left_out
from warehouse.report.findings.methods import with_provenance
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import OWN_UNITS, fill, with_interval
from warehouse.report.wording.phrases import measure_name

_QUESTION = "Did anything change?"
_MOST_CHANGES_LISTED = 10  # of rates, and of traits, for each side
_MOST_CHANGES_ON_CARD = 3
_METHODS = (
    "Each player counted once on each side. Raw changes were tested by a paired t test, or by Welch's test for "
    "separate groups. Adjusted changes came from a regression on the side and on linear splines of the context, with "
    "standard errors from a jackknife over players. A change was reported if its adjusted p-value was under 0.025, "
    "divided by the number of comparisons."
)


def _change_in_words(row: Row, has_interval: bool = True, is_adjusted: bool = True) -> str:
    column, ends = ("adjusted_change", "adjusted_") if is_adjusted else ("change", "change_")
    spec, unit = ("+.1pt", " points") if row["is_rate"] else (f"+{OWN_UNITS}", "")
    template = with_interval(column, spec, ends) if has_interval else f"{{{column}:{spec}}}"
    return fill(template, row | {"decimals": decimals_of_change(row)}) + unit


def _verdict_in_words(row: Row) -> str:
    if row["withheld"]:
        return f"not tested: {row['withheld']}"
    if row["changed"]:
        return "changed"
    return "not shown after correction" if row["is_lost_to_correction"] else "not shown"


def _chart(rows: Rows, title: str = "") -> Ranges:
    """Of changes in rates. Traits have no common unit, so they are only in the table."""
    rates = marks(rows, "{name}", "adjusted_change", ends="adjusted_", warn="changed")
    return Ranges(rates, title=title, form="+.1pt", reference=0)


def _answer(tested: Rows) -> Answer:
    first = tested[0]
    rates = [row for row in tested if row["is_rate"] and row["side"] == first["side"]]
    chart = None
    if rates:
        chart = _chart(rates[:_MOST_CHANGES_ON_CARD], "Change in rate, in percentage points")
    if first["changed"]:
        figure = _change_in_words(first, has_interval=False)
        words = fill("is the change in {name} from “{baseline}” to “{side}”.", first)
    else:
        figure, words = "No", fill("change is shown from “{baseline}” to “{side}”.", first)
    return Answer(Topic.CHANGE, _QUESTION, figure, words, chart)


def comparisons_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "comparison" not in results.runs:
        return section
    query = results.query(f"""
        SELECT *, trait IS NULL AS is_rate FROM _comparison_verdicts WHERE {results.in_run("comparison")}
        QUALIFY row_number() OVER (
            PARTITION BY side, is_rate ORDER BY {CLEAREST_FIRST}
        ) <= {_MOST_CHANGES_LISTED}
        ORDER BY {CLEAREST_FIRST}""")
    query = query.labelled(
        name=measure_name,
        size=_change_in_words,
        raw=lambda row: _change_in_words(row, is_adjusted=False),
        context=lambda row: context_in_words(row["adjusted_for"]) or "nothing",
        words=_verdict_in_words,
    )
    tested = [row for row in query.rows if row["p"] is not None]
    charts = [
        _chart(rows, fill("Change from “{baseline}” to “{side}”, in percentage points", rows[0]))
        for rows in grouped([row for row in tested if row["is_rate"]], "side").values()
    ]
    run_id = results.runs["comparison"]
    section.findings += [
        *of_comparison(results.workspace, run_id),
        *of_left_out(results.workspace, run_id),
    ]
    section.methods = with_provenance(results.workspace, run_id, _METHODS)
    section.add_figure(
        "The clearest changes",
        "The chart and the verdicts are of the change with its context held fixed, by regression. "
        "Each change has its own 95% confidence interval over players. The verdicts are stricter, "
        "because they have a Bonferroni correction for all the comparisons. A rate that changed is orange.",
        query,
        charts=charts,
        columns={
            "Measure": "{name}",
            "From, and to": "“{baseline}” to “{side}”",
            "Raw change": "{raw}",
            "Adjusted change": "{size}",
            "Held fixed": "{context}",
            "Verdict": "{words}",
        },
    )
    if tested:
        section.answers.append(_answer(tested))
    return section
