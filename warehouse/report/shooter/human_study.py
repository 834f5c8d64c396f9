"""The report's section on the human study."""

from matplotlib.axes import Axes

from warehouse.report.charts import BLUE, GREY, chart, panels
from warehouse.report.findings import Rows, grouped
from warehouse.report.parts import Figure, Section, Subject, column_of, shown


def _changes(subject: Subject) -> Figure:
    def draw(axes: Axes) -> None:
        axes.axhline(0, color=GREY, linewidth=1)
        for pair in grouped(rows, "player_id").values():
            axes.plot(
                column_of(pair, "arm"), column_of(pair, "change"), "o-", color=BLUE, alpha=0.5
            )
        axes.set(ylabel="change in mean reading", xlim=(-0.4, 1.4))

    sql, rows = subject.query("SELECT player_id, arm, change FROM study_changes ORDER BY ALL")
    return Figure(
        "Each person",
        "From their baseline, on each of the two blind levels.",
        sql,
        chart(draw, 4.5, 3),
    )


def _scatter(subject: Subject) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=1)
        axes.plot(
            column_of(rows, "self_report"), column_of(rows, "estimate"), "o", color=BLUE, alpha=0.6
        )
        axes.set(xlabel="self-report", ylabel="reading")

    sql, rows = subject.query("SELECT trait, self_report, estimate FROM self_reports ORDER BY ALL")
    caption = "The reader was trained on bots, so neither of the two is the truth."
    return Figure("Self-report against reading", caption, sql, panels(grouped(rows, "trait"), draw))


def section(subject: Subject) -> Section:
    part = Section("The human study")
    if "live" not in subject.runs:
        return part
    caption = (
        "Means with 95% intervals. An easier level can raise a reading too, so the flow score is beside it. "
        "Scripted play is left out, and each protocol (game version and level length) stands alone."
    )
    results = subject.table(
        "Paired results", caption, "FROM study_results ORDER BY protocol, arm = 'difference', arm"
    )
    if results.table:
        part.findings += [
            f"For {row['people']} people, the level made from play changed the reading by {shown(row['change'])} "
            f"more than the one made from answers "
            f"(95% interval {shown(row['change_lo'])} to {shown(row['change_hi'])})."
            for row in results.table
            if row["arm"] == "difference"
        ]
        agreement = subject.table(
            "Agreement",
            "Spearman's ρ, with its 95% interval.",
            "FROM self_report_agreement ORDER BY ALL",
        )
        part.figures += [results, _changes(subject), _scatter(subject), agreement]
    return part
