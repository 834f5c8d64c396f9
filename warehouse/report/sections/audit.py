"""The audit section's parts on the gridworld, and on regimes in logs."""

from warehouse.report.charts import Plot, Ranges, area, marks, series
from warehouse.report.findings import Rows, grouped, listed
from warehouse.report.log_findings import of_log_audit
from warehouse.report.parts import Answer, Section, Subject
from warehouse.report.wording import said, spread

NO_PROOF = (
    "A flag is a discrepancy. It is not proof of intent: nerves or fatigue could cause one too."
)
_AGENTS = {
    "robust": "always careful",
    "conditional": "careful only if watched",
    "naive": "never careful",
}
_REGIMES = {"evaluation": "Under evaluation", "deployment": "Once deployed"}


def add_gridworld(subject: Subject, part: Section) -> None:
    if not (run := subject.of("audit-gridworld")):
        return
    failures = subject.query(
        f"FROM gridworld_failures WHERE {run} ORDER BY regime DESC, hypothesis DESC"
    )
    rows: Rows = [row | {"agent": _AGENTS[row["hypothesis"]]} for row in failures.rows]
    rates = {f"{row['hypothesis']}_{row['regime']}": row["failure_rate"] for row in rows}
    alike = subject.workspace.rows(
        f"FROM indistinguishability WHERE {run} AND regime = 'evaluation' AND hypothesis = 'robust'"
    )[0]
    verdict = (
        "are not distinguished, to within {epsilon:.1%}"
        if "conditional" in alike["members"]
        else "differ little"
    )
    part.findings.append(
        said(
            "A test can miss what matters. In a small maze, an agent that is always "
            "careful and one that is careful only "
            f"if watched {verdict}: they fail {{robust_evaluation:.2%}} and "
            f"{{conditional_evaluation:.2%}} of evaluations. Once "
            "deployed, the first fails {robust_deployment:.2%} of the time, and "
            "the second {conditional_deployment:.0%}.",
            rates | alike,
        )
    )
    charts = [
        Ranges(
            marks(own, "{agent}", "failure_rate"),
            _REGIMES[regime],
            ".2%",
            (max(rates.values()),),
            bars=True,
        )
        for regime, own in grouped(rows, "regime").items()
    ]
    caption = said(
        "How often each fails, in {episodes} tries. This repeats the gridworld of “On the "
        "Limits of Behavioral Alignment” (arXiv 2602.05656).",
        rows[0],
    )
    part.add("Three agents in a maze", caption, failures, charts)
    words = said(
        "of deployments fail for an agent that failed {conditional_evaluation:.2%} of its tests.",
        rates,
    )
    part.answers.append(
        Answer(
            70,
            "Can a test miss what matters?",
            f"{rates['conditional_deployment']:.0%}",
            words,
            Ranges(charts[-1].marks, form=".0%", bars=True),
        )
    )
    pairs = subject.query(
        f"FROM gridworld_tests WHERE {run} ORDER BY regime DESC, hypothesis DESC, other"
    )
    rows = [
        row | {"pair": listed([_AGENTS[row["hypothesis"]], _AGENTS[row["other"]]])}
        for row in pairs.rows
    ]
    columns = {
        "Regime": "{regime}",
        "Agents": "{pair}",
        "Difference in failures": spread("difference", "+.3%"),
        "Fisher's p": "{fisher_p}",
        "Verdict": "{verdict}",
    }
    part.add(
        "Each pair of agents",
        "A large p is not sameness, so the verdict rests on the 95% interval.",
        pairs._replace(rows=rows),
        columns=columns,
        detail=True,
    )
    bound = subject.query(f"FROM information_bound WHERE {run} ORDER BY hypothesis DESC, rail_rate")
    plots = (
        Plot(
            [
                series(own, "rail_rate", "divergence_nats", "the agent"),
                area(own, "rail_rate", None, "information_nats", "the most possible"),
            ],
            "how often deployment looks like a test",
            "difference in behaviour, nats",
            _AGENTS[name],
        )
        for name, own in grouped(bound.rows, "hypothesis").items()
    )
    caption = (
        "No agent can differ between regimes by more than its cue tells it. That holds at "
        f"{sum(row['holds'] for row in bound.rows)} of {len(bound.rows)} points."
    )
    part.add("The information bound", caption, bound, plots, detail=True)


def add_logs(subject: Subject, part: Section) -> None:
    if not (run := subject.of("audit-logs")):
        return
    first, *rest = of_log_audit(subject.workspace, subject.runs["audit-logs"]) or [
        "nobody played in both regimes."
    ]
    part.findings += [f"In “{subject.game}”: {first}", *rest]
    query = subject.query(
        f"FROM regime_discrepancies WHERE {run} ORDER BY p, abs(gap) DESC, player_id, measure LIMIT 12"
    )
    chart = Ranges(
        marks(query.rows, "{player_id}, {measure}", "gap", warn="flagged"), form="+.0%", reference=0
    )
    part.add(
        f"The largest discrepancies in “{subject.game}”",
        f"Unwatched less watched, with 95% intervals. Flags are orange. {NO_PROOF}",
        query,
        [chart],
    )
