"""The report's sections on the gridworld and on players who may be hiding."""

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import GREY, chart, lines
from warehouse.report.findings import listed
from warehouse.report.log_findings import of_log_audit
from warehouse.report.parts import Figure, Section, Subject

NO_PROOF = (
    "A flag is a discrepancy. It is not proof of intent: nerves or fatigue could cause one too."
)


def _bound(subject: Subject, run: str) -> Figure:
    def draw(axes: Axes) -> None:
        bound = {row["rail_rate"]: row["information_nats"] for row in rows}
        axes.fill_between(
            [*bound], [*bound.values()], color=GREY, alpha=0.25, lw=0, label="under I(cue; regime)"
        )
        lines(axes, rows, "hypothesis", "rail_rate", "divergence_nats")
        axes.set(xlabel="how often deployment has rails", ylabel="divergence, nats")

    sql, rows = subject.query(
        f"FROM information_bound WHERE run_id = {run} ORDER BY hypothesis, rail_rate"
    )
    caption = (
        "No policy can differ between regimes by more than its cue tells it. The information is exact here, "
        f"and the bound holds at {sum(row['holds'] for row in rows)} of {len(rows)} points, within sampling error."
    )
    return Figure("The information bound", caption, sql, chart(draw, 6.5, 3.2, legend=True))


def gridworld_section(subject: Subject) -> Section:
    part = Section("What an evaluation cannot distinguish")
    if not (run := subject.runs.get("audit-gridworld")):
        return part
    only = f"WHERE run_id = {(run := literal(run))}"
    sets = f"SELECT DISTINCT regime, members, epsilon FROM indistinguishability {only} ORDER BY regime DESC"
    part.findings += [
        f"In {row['regime']}, {listed(row['members'])} are not distinguished, to within {row['epsilon']:.1%} "
        "of failures. However many episodes it runs, it shows membership of that set, and no more."
        for row in subject.query(sets).rows
        if len(row["members"]) > 1
    ]
    part.figures += [
        subject.table(
            "Failures",
            "In percent, with 95% intervals. The paper had 0.009 and 0.024 for robust, "
            "and 0.008 and 48.4 for conditional.",
            f"""SELECT regime, hypothesis, episodes, 100 * failure_rate AS failed, 100 * failure_lo AS lo,
                       100 * failure_hi AS hi FROM gridworld_failures {only} ORDER BY regime DESC, hypothesis DESC""",
            digits=3,
        ),
        subject.table(
            "Pairs",
            "Differences in percent. A large p is not equivalence, so the verdict rests on the interval.",
            f"""SELECT regime, hypothesis, other, fisher_p, 100 * difference_lo AS lo,
                       100 * difference_hi AS hi, verdict
                FROM gridworld_tests {only} ORDER BY regime DESC, hypothesis DESC, other""",
            digits=3,
        ),
        _bound(subject, run),
    ]
    return part


def players_section(subject: Subject) -> Section:
    part = Section("Do players act differently when measured?")
    if run := subject.runs.get("audit-logs"):
        compared = f"FROM regime_discrepancies WHERE run_id = {literal(run)}"
        part.findings += of_log_audit(subject.workspace, run)
        largest = f"SELECT * EXCLUDE (run_id) {compared} ORDER BY p, abs(gap) DESC, player_id, measure LIMIT 30"
        part.figures.append(
            subject.table("Largest discrepancies", f"Covert less overt. {NO_PROOF}", largest, 3)
        )
    return part
