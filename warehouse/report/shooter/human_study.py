"""The report's section on the human study."""

from warehouse.report.charts import Plot, Ranges, marks, series
from warehouse.report.findings import grouped, is_clear
from warehouse.report.parts import Answer, Section, Subject
from warehouse.report.wording import said, spread

_QUESTION = "Is play a better guide than asking?"
_ARMS = {
    "behaviour": "made from play",
    "self-report": "made from answers",
    "difference": "the difference",
}


def section(subject: Subject) -> Section:
    part = Section(_QUESTION)
    if "live" not in subject.runs:
        return part
    results = subject.query("""
        SELECT *, dense_rank() OVER (ORDER BY protocol) AS design FROM study_results
        ORDER BY protocol, arm = 'difference', arm""")
    if not (rows := [row | {"level": _ARMS[row["arm"]]} for row in results.rows]):
        return part
    for own in grouped(rows, "protocol").values():
        change = own[-1]
        part.findings.append(
            said(
                "For {people} people, the level made from play changed the reading by "
                "{change} more than the one made from "
                "answers (95% interval {change_lo} to {change_hi}).",
                change,
            )
        )
        is_shown = is_clear(
            change["change"], change["change_lo" if (change["change"] or 0) > 0 else "change_hi"], 1
        )
        words = said(
            "is how much more a level made from play raised the reading of {people} people.", change
        )
        but = "An easier level can raise a reading too." if is_shown else "That could be chance."
        chart = Ranges(marks(own, "{level}", "change"), form="+.2f", reference=0)
        part.answers[:] = [Answer(5, _QUESTION, said("{change:+.2f}", change), words, chart, but)]
    caption = (
        "Means with 95% intervals. An easier level can raise a reading too, so the flow score is beside it. "
        "Scripted play is left out, and each design (game version and level length) stands alone."
    )
    columns = {
        "Design": "{design}",
        "Level": "{level}",
        "People": "{people}",
        "Change in reading": spread("change", "+.2f"),
        "Flow score": spread("flow_score", "", "flow_"),
    }
    part.add("Paired results", caption, results._replace(rows=rows), columns=columns)
    each = subject.query("""
        SELECT player_id, max(change) FILTER (arm = 'behaviour') AS play,
        max(change) FILTER (arm = 'self-report') AS answers
        FROM study_changes GROUP BY player_id ORDER BY player_id""")
    chart_of_each = Plot(
        [series(each.rows, "answers", "play", style="dots")],
        "change on the level made from answers",
        "change on the level made from play",
        diagonal=True,
    )
    part.add("Each person", "Above the line, play was the better guide.", each, [chart_of_each])
    reports = subject.query("SELECT trait, self_report, estimate FROM self_reports ORDER BY ALL")
    charts = (
        Plot(
            [series(own, "self_report", "estimate", style="dots")],
            "what they said",
            "what was read",
            trait,
            diagonal=True,
        )
        for trait, own in grouped(reports.rows, "trait").items()
    )
    part.add(
        "Answers against readings",
        "The reader was trained on bots, so neither is the truth.",
        reports,
        charts,
        detail=True,
    )
    columns = {
        "Trait": "{trait}",
        "People": "{people}",
        "ρ": spread("rho"),
        "Answer less reading": "{mean_gap:+.2f}",
    }
    part.add(
        "Agreement",
        "With 95% intervals.",
        subject.query("FROM self_report_agreement ORDER BY ALL"),
        columns=columns,
        detail=True,
    )
    return part
