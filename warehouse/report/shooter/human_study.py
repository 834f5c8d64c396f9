"""The human study: levels made from people's play, against levels made from what they said."""

from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Plot, Ranges, marks, series
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval

_QUESTION = "Is play a better guide than asking?"
_SOURCES = ["live"]
_DESIGN_NAME_LENGTH = 6  # characters of the protocol's digest
_ARMS = {
    "behaviour": "made from play",
    "self-report": "made from answers",
    "difference": "the difference",
}
_VERDICTS = {
    "higher": "is higher on the level made from their play than on",
    "lower": "is lower on the level made from their play than on",
    "not distinguished": "on the level made from their play is not distinguished from that on",
}


def _in_words(difference: Row) -> str:
    return fill(
        f"For {{people}} people, the mean of their estimated traits {_VERDICTS[difference['verdict']]} "
        "the level made from their answers. The difference is {change:+.2f} "
        "(95% confidence interval {change_lo:+.2f} to {change_hi:+.2f}).",
        difference,
    )


def _answer(rows: Rows) -> Answer:
    """From one design's rows, of which the difference is the last."""
    difference = rows[-1]
    if difference["verdict"] == "not distinguished":
        but = "That difference could be chance."
    else:
        but = "An easier level can raise the estimates too."
    words = fill(
        "is the mean estimated trait of {people} people on a level made from their play, "
        "less that on a level made from their answers.",
        difference,
    )
    chart = Ranges(marks(rows, "{level}", "change"), form="+.2f", reference=0)
    return Answer(
        Topic.HUMAN_STUDY, _QUESTION, fill("{change:+.2f}", difference), words, chart, but
    )


def _add_each_person(results: GameResults, section: Section) -> None:
    query = results.query(
        """
        SELECT player_id, max(change) FILTER (arm = 'behaviour') AS play,
               max(change) FILTER (arm = 'self-report') AS answers
        FROM study_changes GROUP BY player_id ORDER BY player_id""",
        experiments=_SOURCES,
    )
    chart = Plot(
        [series(query.rows, "answers", "play", style="dots")],
        x="change on the level made from answers",
        y="change on the level made from play",
        diagonal=True,
    )
    section.add_figure(
        "Each person",
        "Each dot is a person. Above the line, their estimates rose more on the level made from play.",
        query,
        charts=[chart],
    )


def _add_self_reports(results: GameResults, section: Section) -> None:
    query = results.query(
        "SELECT trait, self_report, estimate FROM self_reports ORDER BY ALL", experiments=_SOURCES
    )
    charts = [
        Plot(
            [series(rows, "self_report", "estimate", style="dots")],
            x="what they said",
            y="estimate from play",
            title=trait,
            diagonal=True,
        )
        for trait, rows in grouped(query.rows, "trait").items()
    ]
    section.add_figure(
        "Answers against estimates",
        "Each dot is a person. The reader was trained on bots, so neither axis is the truth.",
        query,
        charts=charts,
        is_detail=True,
    )
    section.add_figure(
        "Agreement between answers and estimates",
        "Each ρ has its 95% confidence interval.",
        results.query("FROM self_report_agreement ORDER BY ALL", experiments=_SOURCES),
        columns={
            "Trait": "{trait}",
            "People": "{people}",
            "ρ": with_interval("rho"),
            "Answer less estimate": "{mean_gap:+.2f}",
        },
        is_detail=True,
    )


def human_study_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "live" not in results.runs:
        return section
    query = results.query(
        "FROM _human_study_verdicts ORDER BY protocol, arm = 'difference', arm",
        experiments=_SOURCES,
    ).labelled(
        level=lambda row: _ARMS[row["arm"]],
        design=lambda row: row["protocol"][:_DESIGN_NAME_LENGTH],
    )
    designs = list(grouped(query.rows, "protocol").values())
    if not designs:
        return section
    section.findings += [_in_words(rows[-1]) for rows in designs]
    section.answers.append(_answer(max(designs, key=lambda rows: rows[-1]["people"])))
    section.add_figure(
        "Paired results",
        "The change is in the mean of a person's estimated traits, from the first level that they played. "
        "An easier level can raise it too, so the flow score is beside it. Both have 95% confidence "
        "intervals. Each design (a game version and a length of level) stands alone, and scripted play is left out.",
        query,
        columns={
            "Design": "{design}",
            "Level": "{level}",
            "People": "{people}",
            "Change": with_interval("change", "+.2f"),
            "Flow score": with_interval("flow_score", ends="flow_"),
        },
    )
    _add_each_person(results, section)
    _add_self_reports(results, section)
    return section
