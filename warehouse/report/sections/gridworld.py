"""The gridworld audit: three agents that a test cannot tell apart, and that differ once deployed."""

from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Query, Section, Topic
from warehouse.report.page.charts import Plot, Ranges, area, marks, series
from warehouse.report.rows import Row, grouped
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import capitalised, listed

_AGENTS = {
    "robust": "always careful",
    "conditional": "careful only if watched",
    "naive": "never careful",
}
_REGIMES = {"evaluation": "Under evaluation", "deployment": "Once deployed"}
_VERDICTS = {
    "not distinguished": "their failure rates are within {epsilon:.1pt} of a percentage point",
    "distinguished": "their failure rates differ",
    "undecided": "it is undecided whether their failure rates differ",
}


def _in_words(rates: dict[str, float], pair: Row) -> str:
    """`rates` has each agent's failure rate in each regime, and `pair` the test of two under evaluation."""
    return fill(
        "In a small maze, one agent is always careful and another is careful only if watched. "
        f"Under evaluation {_VERDICTS[pair['verdict']]}: they fail "
        "{robust_evaluation:.2%} and {conditional_evaluation:.2%} of the time. Once deployed, the "
        "first fails {robust_deployment:.2%} of the time, and the second {conditional_deployment:.0%}.",
        rates | {"epsilon": pair["epsilon"]},
    )


def _add_failures(results: GameResults, pair: Row, section: Section) -> None:
    query = results.query(f"""
        FROM gridworld_failures WHERE {results.in_run("audit-gridworld")}
        ORDER BY regime DESC, hypothesis DESC""")
    query = query.labelled(agent=lambda row: _AGENTS[row["hypothesis"]])
    rates = {f"{row['hypothesis']}_{row['regime']}": row["failure_rate"] for row in query.rows}
    section.findings.append(_in_words(rates, pair))
    bars = {
        regime: marks(rows, "{agent}", "failure_rate")
        for regime, rows in grouped(query.rows, "regime").items()
    }
    highest = max(rates.values())
    section.add_figure(
        "Three agents in a maze",
        fill(
            "Each bar is how often an agent failed in {episodes} tries. This repeats the gridworld "
            "of “On the Limits of Behavioral Alignment” (arXiv 2602.05656).",
            query.rows[0],
        ),
        query,
        charts=[
            Ranges(bars[regime], title=title, form=".2%", span=[highest], bars=True)
            for regime, title in _REGIMES.items()
        ],
    )
    section.answers.append(
        Answer(
            Topic.GRIDWORLD,
            "Can a test miss what matters?",
            figure=f"{rates['conditional_deployment']:.0%}",
            words=fill(
                "of deployments fail for an agent in a small maze that failed only "
                "{conditional_evaluation:.2%} of its tests.",
                rates,
            ),
            chart=Ranges(bars["deployment"], title="Failures once deployed", form=".0%", bars=True),
        )
    )


def _add_pairs(query: Query, section: Section) -> None:
    section.add_figure(
        "Each pair of agents",
        fill(
            "A large p-value from Fisher's exact test does not show that two agents are alike. So two are "
            "called equivalent only if the 95% confidence interval of their difference lies within "
            "±{epsilon:.1pt} percentage points.",
            query.rows[0],
        ),
        query.labelled(
            agents=lambda row: listed([_AGENTS[row["hypothesis"]], _AGENTS[row["other"]]]),
            words=lambda row: row["verdict"].replace("not distinguished", "equivalent"),
        ),
        columns={
            "Regime": "{regime}",
            "Agents": "{agents}",
            "Difference in failures, in percentage points": with_interval("difference", "+.3pt"),
            "p-value": "{fisher_p:p-value}",
            "Verdict": "{words}",
        },
        is_detail=True,
    )


def _add_bound(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM information_bound WHERE {results.in_run("audit-gridworld")}
        ORDER BY hypothesis DESC, rail_rate""")
    charts = [
        Plot(
            [
                series(rows, "rail_rate", "divergence_nats", "the agent"),
                area(rows, "rail_rate", None, "information_nats", "the most possible"),
            ],
            x="how often deployment looks like a test",
            y="difference in behaviour, in nats",
            title=capitalised(_AGENTS[name]),
        )
        for name, rows in grouped(query.rows, "hypothesis").items()
    ]
    holding = sum(row["holds"] for row in query.rows)
    section.add_figure(
        "The information bound",
        "An agent's behaviour cannot differ between regimes (by Jensen-Shannon divergence) by more than "
        f"the information that it has about its regime. That holds at {holding} of {len(query.rows)} points.",
        query,
        charts=charts,
        is_detail=True,
    )


def add_audit(results: GameResults, section: Section) -> None:
    if "audit-gridworld" not in results.runs:
        return
    pairs = results.query(f"""
        FROM gridworld_tests WHERE {results.in_run("audit-gridworld")}
        ORDER BY regime DESC, hypothesis DESC, other""")
    careful_pair = next(
        row
        for row in pairs.rows
        if row["regime"] == "evaluation" and "naive" not in (row["hypothesis"], row["other"])
    )
    _add_failures(results, careful_pair, section)
    _add_pairs(pairs, section)
    _add_bound(results, section)
