"""The shooter's level generator: whether levels have the difficulty and style that were asked for."""

from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Section
from warehouse.report.page.charts import Plot, series
from warehouse.report.rows import Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval

_ITEM_KINDS = ("weak enemies", "strong enemies", "rewards")
_LEVELS = {"held-out": "held out", "fitted": "used in the fit"}


def _add_refinement(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM refinement WHERE {results.in_run('refinement')} AND target IS NULL"
    )
    section.findings += [
        fill(
            "A generated level misses the difficulty that was asked for by {error:.3f} on average, "
            "on a scale from 0 to 1.",
            row,
        )
        for row in query.rows
    ]
    section.add_figure(
        "Reaching a difficulty",
        "Each level is drafted, and then tuned over rounds of play by a reference bot. The targets run "
        "from 0.13 to 0.70. In the paper, tuning took the miss from 0.204 to 0.011.",
        query,
        columns={
            "Levels": "{n}",
            "Mean miss as drafted": "{draft_error:.3f}",
            "Mean miss once tuned": "{error:.3f}",
            "Median rounds of tuning": "{median_rounds:g}",
        },
        is_detail=True,
    )


def _add_style(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM _style_verdicts WHERE {results.in_run('style')} ORDER BY trait, sign"
    )
    rising = sum(row["verdict"] == "rises" for row in query.rows)
    section.findings.append(
        f"Levels follow a player's style in {rising} of the {len(query.rows)} ways that were checked."
    )
    section.add_figure(
        "Style in play",
        "One bot played levels made for players who are low and high in one trait. "
        "The changes have simultaneous 95% confidence intervals.",
        query,
        columns={
            "Trait": "{trait}",
            "What should rise": "{sign}",
            "Level for a low player": "{low}",
            "Level for a high player": "{high}",
            "Change": with_interval("change", "+.2f", "simultaneous_"),
            "Verdict": "{verdict}",
        },
        is_detail=True,
    )


def _add_predictions(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM surface_error WHERE {results.in_run('surface')} ORDER BY split DESC"
    )
    section.findings += [
        fill(
            "On held-out levels, the generator predicts a session's hits a minute "
            "with a mean absolute error of {mae}.",
            row,
        )
        for row in query.rows
        if row["split"] == "held-out"
    ]
    section.add_figure(
        "Predicting hits",
        "Errors are in hits a minute, for single sessions. Much of the error is a session's own luck.",
        query.labelled(levels=lambda row: _LEVELS.get(row["split"], row["split"])),
        columns={
            "Levels": "{levels}",
            "Sessions": "{n}",
            "Mean absolute error": "{mae}",
            "Predicted less observed": "{bias:+.2f}",
            "Variance explained": "{r_squared:.0%}",
        },
        is_detail=True,
    )


def _level_plot(rows: Rows) -> Plot:
    by_kind = grouped(rows, "what")
    dots = [series(by_kind.get(kind, []), "t_s", "x", kind, "dots") for kind in _ITEM_KINDS]
    title = fill("{player}, with {fire} times the usual fire", rows[0])
    return Plot(dots, x="seconds into the level", y="place across the screen", title=title)


def _add_two_levels(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        WITH shown AS (
            SELECT if(tier < 0.5, 'For a novice', 'For an expert') AS player, arg_min(level, player_id) AS level
            FROM arm_sessions WHERE {results.in_run("adaptation")} AND arm = 'truth' AND tier IN (0.1, 0.9)
            GROUP BY tier)
        SELECT player, json_extract(spec, '$.fire.rate_multiplier')::DOUBLE AS fire, t_s, x,
               CASE WHEN count IS NULL THEN 'rewards' WHEN kind IN ('drone', 'dart') THEN 'weak enemies'
                    ELSE 'strong enemies' END AS what
        FROM shown JOIN levels USING (level) JOIN level_items USING (level) ORDER BY ALL""")
    section.add_figure(
        "Two generated levels",
        "Each dot is a wave of enemies or a reward, at the time and place where it enters.",
        query,
        charts=map(_level_plot, grouped(query.rows, "player").values()),
        is_detail=True,
    )


def generator_section(results: GameResults) -> Section:
    section = Section("Do generated levels come out as ordered?")
    if "refinement" in results.runs:
        _add_refinement(results, section)
    if "style" in results.runs:
        _add_style(results, section)
    if "surface" in results.runs:
        _add_predictions(results, section)
    if section.findings and "adaptation" in results.runs:
        _add_two_levels(results, section)
    return section
