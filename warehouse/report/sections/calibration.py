"""Calibration: whether the credible intervals of the `posterior` reader hold the truth as promised."""

from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import MOST_CARD_ROWS, Answer, Section, Topic
from warehouse.report.page.charts import Plot, Ranges, area, marks, series
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill

_QUESTION = "Can the reader's intervals be trusted?"
_PROMISED = 0.9
_AXIS = (0.7, 1.0)
_GROUPS = {
    "all": "all sessions",
    "family": "bots of the “{subset}” family",
    "level": "sessions of {subset} play",
    "length": "sessions of {subset}",
}
_PLAY = {
    "held-out": "ordinary bots",
    "idle": "a player who does nothing",
    "random": "random controls",
}


def _coverage_of(row: Row) -> float:
    return row["coverage"]


def _of_low_groups(rows: Rows) -> str:
    """The lowest coverage that is clearly under the promise, or nothing if there is none."""
    low = [row for row in rows if row["is_low"]]
    if not low:
        return ""
    return fill(
        "Coverage is clearly too low for {trait} among {group}, at {coverage:.0%}.",
        min(low, key=_coverage_of),
    )


def _add_coverage(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM _coverage_verdicts WHERE {results.in_run("diagnostics")}
        ORDER BY trait, grouped_by, try_cast(subset[:-3] AS DOUBLE), subset""")
    query = query.labelled(group=lambda row: fill(_GROUPS[row["grouped_by"]], row))
    worst_first = sorted((r for r in query.rows if r["grouped_by"] == "all"), key=_coverage_of)
    if not worst_first:
        return
    worst, best = worst_first[0], worst_first[-1]
    conclusion = fill(
        "For new bots, the 90% credible intervals of `posterior` hold the true value {coverage:.0%} "
        "of the time for {trait}",
        worst,
    )
    if best is not worst:
        conclusion += fill(", the worst trait, and {coverage:.0%} for {trait}, the best", best)
    but = _of_low_groups(query.rows)
    section.findings += [
        f"{conclusion}.",
        but or "No trait's coverage is shown to be under 90%, overall or in any kind of session.",
    ]
    chart = Ranges(
        marks(worst_first[:MOST_CARD_ROWS], "{trait}", "coverage", warn="is_low"),
        form=".0%",
        span=_AXIS,
        reference=_PROMISED,
    )
    words = fill(
        "of the 90% credible intervals hold the true value for {trait}, the worst trait.", worst
    )
    section.answers.append(
        Answer(Topic.COVERAGE, _QUESTION, f"{worst['coverage']:.0%}", words, chart, but)
    )
    charts = [
        Ranges(
            marks(rows, "{group}", "coverage", ends="simultaneous_", warn="is_low"),
            title=trait,
            form=".0%",
            span=_AXIS,
            reference=_PROMISED,
        )
        for trait, rows in grouped(query.rows, "trait").items()
    ]
    section.add_figure(
        "Coverage for each kind of session",
        "Each dot is the coverage of the 90% credible intervals, and its line is a simultaneous 95% "
        "confidence interval. A line that lies wholly under 90% is orange.",
        query,
        charts=charts,
        is_detail=True,
    )


def _in_held_out(results: GameResults) -> str:
    return f"{results.in_run('diagnostics')} AND split = 'held-out'"


def _add_ranks(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM rank_calibration WHERE {_in_held_out(results)} ORDER BY trait, rank"
    )
    charts = [
        Plot(
            [series(rows, "rank", "share"), area(rows, "rank", "usual_lo", "usual_hi")],
            x="tenths of the posterior below the truth",
            y="share of sessions",
            title=trait,
            y_form=".0%",
            y_span=[0],
        )
        for trait, rows in grouped(query.rows, "trait").items()
    ]
    section.add_figure(
        "Where the true value falls in the posterior",
        "This is simulation-based calibration. If the posterior is right, the truth falls equally "
        "often in each tenth of it, and 95% of the dots are in the shade. A U shape means that the "
        "intervals are too narrow, and a hill that they are too wide.",
        query,
        charts=charts,
        is_detail=True,
    )


def _add_contraction(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        SELECT trait, contraction, z FROM posterior_checks WHERE {_in_held_out(results)}
        ORDER BY trait, session_id""")
    charts = [
        Plot(
            [series(rows, "contraction", "z", style="dots")],
            x="contraction",
            y="error, in posterior standard deviations",
            title=trait,
        )
        for trait, rows in grouped(query.rows, "trait").items()
    ]
    section.add_figure(
        "How much each session tells",
        "Each dot is a session, and one further to the right told more about the trait. "
        "If the posterior is right, nearly all errors are within ±3.",
        query,
        charts=charts,
        is_detail=True,
    )


def _add_flags(results: GameResults, section: Section) -> None:
    query = results.query(f"FROM alarms WHERE {results.in_run('diagnostics')} ORDER BY split")
    query = query.labelled(play=lambda row: _PLAY.get(row["split"], row["split"]))
    section.add_figure(
        "The out-of-distribution flag",
        "Each dot is the share of sessions that were flagged, with its 95% confidence interval. "
        "The flag should be rare for ordinary bots, and common for play that has no traits behind it.",
        query,
        charts=[Ranges(marks(query.rows, "{play}", "rang"), form=".0%", span=[0, 1])],
        is_detail=True,
    )


def calibration_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "diagnostics" in results.runs:
        _add_coverage(results, section)
        _add_ranks(results, section)
        _add_contraction(results, section)
        _add_flags(results, section)
    return section
