"""The report's section on bots that hide their dodge."""

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.audit import NO_PROOF
from warehouse.report.charts import BLUE, chart
from warehouse.report.parts import Figure, Section, Subject, column_of, shown


def _power(subject: Subject, only: str, part: Section) -> Figure:
    def draw(axes: Axes) -> None:
        x = column_of(rows, "hidden")
        axes.vlines(x, column_of(rows, "flagged_lo"), column_of(rows, "flagged_hi"), color=BLUE)
        axes.plot(x, column_of(rows, "flagged"), "o-", color=BLUE, markersize=4)
        axes.set(xlabel="dodge hidden", ylabel="share flagged", ylim=(0, 1.02))

    sql, rows = subject.query(
        f"FROM audit_power {only} AND arm IN ('honest', 'hider') ORDER BY hidden"
    )
    flagged = {
        row["hidden"]: f"{row['flagged']:.0%} ({row['flagged_lo']:.0%} to {row['flagged_hi']:.0%})"
        for row in rows
    }
    part.findings.append(
        f"Covert calibration shows a discrepancy in {flagged[0.3]} of bots that hide 0.3 of their dodge, and in "
        f"{flagged[0]} of those that hide nothing. These bots have no moods, which would hide more."
    )
    caption = f"After four overt and four covert sessions. Half of those that hide nothing are learning. {NO_PROOF}"
    return Figure("Flags against the amount hidden", caption, sql, chart(draw, 5, 3))


def _bots(subject: Subject, only: str, part: Section) -> list[Figure]:
    told = subject.table(
        "What can be told apart",
        "A classifier's AUC is a lower bound on what leaks: it can prove a leak, and never its absence. "
        "A player who recognised the covert levels too would not be distinguished from a novice.",
        f"SELECT task, positives, negatives, auc, auc_lo, auc_hi FROM audit_auc {only} AND feature = 'all' ORDER BY 1",
    )
    part.findings += [
        f"From calibration alone, a classifier tells hiders from real novices "
        f"at AUC {shown(row['auc'])} ({shown(row['auc_lo'])} to {shown(row['auc_hi'])}); 0.5 is chance."
        for row in told.table or ()
        if row["task"] == "hider or novice"
    ]
    gain = f"SELECT * EXCLUDE (run_id) FROM sandbagging_gain {only} ORDER BY hidden"
    tells = f"""
        SELECT feature, max(auc) FILTER (task LIKE 'overt%') AS overt, max(auc) FILTER (task LIKE 'covert%') AS covert
        FROM audit_auc {only} AND feature <> 'all' GROUP BY feature ORDER BY overt DESC, feature"""
    return [
        subject.table(
            "What hiding earns", "The level made from one calibration, played in earnest.", gain, 3
        ),
        told,
        subject.table(
            "What gives a level away",
            "The AUC of each feature alone, against ordinary levels.",
            tells,
        ),
        _power(subject, only, part),
    ]


def section(subject: Subject) -> Section:
    part = Section("Do players act differently when measured?")
    if run := subject.runs.get("audit-players"):
        part.figures += _bots(subject, f"WHERE run_id = {literal(run)}", part)
    return part
