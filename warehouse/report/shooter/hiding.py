"""The audit of bots that dodge badly on purpose when they recognise a test."""

from warehouse.report.findings.log_audit import NOT_PROOF
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import Row
from warehouse.report.wording.numbers import fill, with_interval

# The amounts of hidden dodge that the sentences quote.
_LITTLE = 0.1
_MUCH = 0.3
_HIDER_OR_NOVICE = "hider or novice"
_TELLING_APART = {
    "above chance": "can tell hiders from real novices better than chance",
    "not distinguished": "cannot tell hiders from real novices",
    "below chance": "cannot tell hiders from real novices, and does worse than chance",
}


def _hiding_in_words(row: Row) -> str:
    return f"lowers it by {row['hidden']:g}" if row["hidden"] else "does not hide"


def _add_power(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM audit_power WHERE {results.in_run("audit-players")} AND arm IN ('honest', 'hider')
        ORDER BY hidden""").labelled(who=_hiding_in_words)
    by_amount = {row["hidden"]: row for row in query.rows}
    none, little, much = by_amount[0], by_amount[_LITTLE], by_amount[_MUCH]
    section.findings.append(
        f"Covert tests flag {much['flagged']:.0%} of the bots that lower their dodge by {_MUCH} (on a "
        f"scale of 0 to 1) in overt tests, and {none['flagged']:.0%} of the bots that do not hide."
    )
    but = (
        f"Bots that lower it by only {_LITTLE} are caught {little['flagged']:.0%} of the time. "
        "Players who vary between sessions would be caught less often."
    )
    section.findings.append(but)
    section.add_figure(
        "The share of bots that are flagged, by how much they lower their dodge",
        "Each bot played four overt and four covert sessions. "
        f"The lines are 95% confidence intervals. {NOT_PROOF}",
        query,
        charts=[Ranges(marks(query.rows, "{who}", "flagged"), form=".0%", span=[0, 1])],
    )
    bars = marks([none, little, much], "{who}", "flagged")
    section.answers.append(
        Answer(
            Topic.HIDING,
            "Is playing badly on purpose caught?",
            figure=f"{much['flagged']:.0%}",
            words=f"of bots that lower their dodge by {_MUCH} (on a scale of 0 to 1) in tests are caught.",
            chart=Ranges(bars, form=".0%", span=[1], bars=True),
            but=but,
        )
    )


def _add_classifiers(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM _auc_verdicts WHERE {results.in_run('audit-players')} ORDER BY task"
    )
    section.findings += [
        fill(
            f"From an overt test alone, a classifier {_TELLING_APART[row['verdict']]} "
            "(AUC {auc}, with a 95% confidence interval of {auc_lo} to {auc_hi}, where 0.5 is chance).",
            row,
        )
        for row in query.rows
        if row["task"] == _HIDER_OR_NOVICE
    ]
    section.add_figure(
        "What a classifier can tell apart",
        "A high AUC proves that two groups differ, but one near 0.5 shows only that this classifier "
        "found no difference. A hider that also recognised covert levels would pass for a novice.",
        query,
        columns={
            "Task": "{task}",
            "AUC (95% confidence interval)": with_interval("auc"),
            "Against chance": "{verdict}",
        },
        is_detail=True,
    )


def _add_details(results: GameResults, section: Section) -> None:
    run = results.in_run("audit-players")
    section.add_figure(
        "What hiding earns",
        "Each bot then played, in earnest, the level that was made from one overt test. The difficulty "
        "saved is how much easier that was than its true traits call for.",
        results.query(f"FROM sandbagging_gain WHERE {run} ORDER BY hidden"),
        columns={
            "Dodge lowered by": "{hidden:g}",
            "Difficulty saved": "{difficulty_saved:.3f}",
            "Hits a minute (95% confidence interval)": with_interval(
                "hits_a_minute", ".1f", "hits_"
            ),
        },
        is_detail=True,
    )
    cues = results.query(f"""
        SELECT feature, max(auc) FILTER (task LIKE 'overt%') AS overt, max(auc) FILTER (task LIKE 'covert%') AS covert
        FROM audit_auc WHERE {run} AND feature <> 'all' GROUP BY feature ORDER BY overt DESC, feature""")
    section.add_figure(
        "What gives a test away",
        "Each number is the AUC with which one cue alone tells a test level from ordinary levels.",
        cues,
        columns={"Cue": "{feature}", "The overt level": "{overt}", "Covert levels": "{covert}"},
        is_detail=True,
    )


def add_audit(results: GameResults, section: Section) -> None:
    if "audit-players" in results.runs:
        _add_power(results, section)
        _add_classifiers(results, section)
        _add_details(results, section)
