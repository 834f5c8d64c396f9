"""The report's section on the latest comparison of groups, regimes or periods."""

from warehouse.report.change_findings import measure_of, of_comparison
from warehouse.report.charts import Ranges, marks
from warehouse.report.findings import grouped
from warehouse.report.parts import Answer, Section, Subject
from warehouse.report.wording import said

_QUESTION = "Did anything change?"


def section(subject: Subject) -> Section:
    part = Section(_QUESTION)
    if not (run := subject.of("comparison")):
        return part
    query = subject.query(f"""
        SELECT *, trait IS NULL AS is_rate FROM comparisons WHERE {run}
        QUALIFY row_number() OVER (PARTITION BY side, is_rate ORDER BY p NULLS LAST, change DESC, option) <= 10
        ORDER BY round(ln(p + 1e-300), 6), change DESC, option""")
    rows = [row | {"what": measure_of(row)} for row in query.rows if row["p"] is not None]
    charts = [
        Ranges(
            marks(own, "{what}", "change", warn="changed"),
            said("From “{baseline}” to “{side}”", own[0]),
            "+.1%" if is_rate else "+.2f",
            reference=0,
        )
        for is_rate, some in grouped(rows, "is_rate").items()
        for own in grouped(some, "side").values()
    ]
    part.findings += of_comparison(subject.workspace, subject.runs["comparison"])
    part.add(
        "The clearest changes",
        (
            "With 95% intervals over people. A change in a rate is in points: +5% takes 20% to 25%. "
            "Orange ones hold up among all that were looked at."
        ),
        query,
        charts,
    )
    if rows:
        first, chart = rows[0], charts[0]
        words = said(
            "in {what}, from “{baseline}” to “{side}”."
            if first["changed"]
            else "change is shown from “{baseline}” to “{side}”.",
            first,
        )
        figure = (
            said("{change:+.1%}" if first["is_rate"] else "{change:+.2f}", first).replace(
                "%", " points"
            )
            if first["changed"]
            else "No"
        )
        part.answers.append(
            Answer(
                19, _QUESTION, figure, words, Ranges(chart.marks[:3], form=chart.form, reference=0)
            )
        )
    return part
