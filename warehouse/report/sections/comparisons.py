"""The latest comparison of groups, regimes or periods in a log."""

from warehouse.report.findings.comparisons import CLEAREST_FIRST, decimals_of_change, of_comparison
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import OWN_UNITS, fill, with_interval
from warehouse.report.wording.phrases import measure_name

_QUESTION = "Did anything change?"
_MOST_CHANGES_LISTED = 10  # of rates, and of traits, for each side
_MOST_CHANGES_ON_CARD = 3


def _change_in_words(row: Row, has_interval: bool = True) -> str:
    spec, unit = ("+.1pt", " points") if row["is_rate"] else (f"+{OWN_UNITS}", "")
    template = with_interval("change", spec) if has_interval else f"{{change:{spec}}}"
    return fill(template, row | {"decimals": decimals_of_change(row)}) + unit


def _verdict_in_words(row: Row) -> str:
    if row["withheld"]:
        return f"not tested: {row['withheld']}"
    if row["changed"]:
        return "changed"
    return "not shown after correction" if row["is_lost_to_correction"] else "not shown"


def _chart(rows: Rows, title: str = "") -> Ranges:
    """Of changes in rates. Traits have no common unit, so they are only in the table."""
    rates = marks(rows, "{name}", "change", warn="changed")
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
    query = query.labelled(name=measure_name, size=_change_in_words, words=_verdict_in_words)
    tested = [row for row in query.rows if row["p"] is not None]
    charts = [
        _chart(rows, fill("Change from “{baseline}” to “{side}”, in percentage points", rows[0]))
        for rows in grouped([row for row in tested if row["is_rate"]], "side").values()
    ]
    section.findings += of_comparison(results.workspace, results.runs["comparison"])
    section.add_figure(
        "The clearest changes",
        "Each change has its own 95% confidence interval over players. The verdicts are stricter, "
        "because they have a Bonferroni correction for all the comparisons. A rate that changed is orange.",
        query,
        charts=charts,
        columns={
            "Measure": "{name}",
            "From, and to": "“{baseline}” to “{side}”",
            "Change": "{size}",
            "Verdict": "{words}",
        },
    )
    if tested:
        section.answers.append(_answer(tested))
    return section
