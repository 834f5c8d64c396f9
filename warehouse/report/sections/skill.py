"""A log of attempts: how hard each level is, how skill changes, and whether the model's chances come true."""

import math

from warehouse.report.findings.skill import (
    MODELS,
    level_names,
    of_levels,
    of_limits,
    of_predictions,
)
from warehouse.report.game_results import GameResults, any_of
from warehouse.report.page.blocks import Answer, Query, Section, Topic
from warehouse.report.page.charts import MOST_DOTS, Plot, Ranges, area, marks, series
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import counted

_FIT = "skill-fit"
_LEVELS_QUESTION = "How hard is each level?"
_PREDICTION_QUESTION = "Can we tell who will win?"
_ORDER = "levels, in the order in which they are met"
_MOST_LEVELS_LISTED = 40
_PLAYERS_SHOWN = 3  # unless others are asked for


def _thinned(rows: Rows) -> Rows:
    return rows[:: math.ceil(len(rows) / MOST_DOTS)]


def _difficulty_curve(rows: Rows) -> Plot:
    drawn = [series(rows, "position", "difficulty", "difficulty")]
    for flag, name in (("is_spike", "spike"), ("tells_little", "tells little about skill")):
        marked = [row for row in rows if row[flag]]
        if marked:
            drawn.append(series(marked, "position", "difficulty", name, style="dots"))
    drawn.append(area(_thinned(rows), "position", "lo", "hi", "90% credible interval"))
    return Plot(drawn, x=_ORDER, y="difficulty, in logits")


def _stop_curve(rows: Rows) -> Plot:
    drawn = [series(rows, "position", "stop_rate", "share who stop")]
    marked = [row for row in rows if row["is_drop_off"]]
    if marked:
        drawn.append(series(marked, "position", "stop_rate", "unusually many", style="dots"))
    return Plot(drawn, x=_ORDER, y="share of its players who stop there", y_form=".0%", y_span=[0])


def _why_marked(row: Row) -> str:
    reasons = []
    if row["is_spike"]:
        reasons.append(fill("a spike of {excess:.1f} logits", row))
    if row["is_drop_off"]:
        reasons.append(fill("{stop_rate:.0%} stop here, and {nearby_rate:.0%} nearby", row))
    if row["tells_little"]:
        reasons.append(fill("tells little (discrimination {discrimination:.1f})", row))
    return "; ".join(reasons)


def _add_marked_levels(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM level_difficulty JOIN level_stops USING (run_id, game, level, position)
        WHERE {results.in_run(_FIT)} AND (is_spike OR is_drop_off OR tells_little)
        ORDER BY is_drop_off DESC, is_spike DESC, position LIMIT {_MOST_LEVELS_LISTED}""")
    section.add_figure(
        "The levels to look at",
        f"These are up to {_MOST_LEVELS_LISTED} of the marked levels. A level tells little if nearly "
        "everyone wins or loses it, or if its discrimination is low.",
        query.labelled(why=_why_marked),
        columns={
            "Level": "{level}",
            "Place": "{position}",
            "Win rate": "{win_rate:.0%}",
            "Difficulty": with_interval("difficulty", ends=""),
            "Why it is marked": "{why}",
        },
    )


def _levels_answer(levels: Rows, stops: Rows) -> Answer:
    spikes = sorted((row for row in levels if row["is_spike"]), key=lambda row: -row["excess"])
    figure = counted(len(spikes), "spike") if spikes else "No spike"
    words = f"in difficulty, among {counted(len(levels), 'level')}"
    words += f": {level_names(spikes)}." if spikes else "."
    drop_offs = sorted((row for row in stops if row["is_drop_off"]), key=lambda r: -r["stopped"])
    but = f"Players stop unusually often at {level_names(drop_offs)}." if drop_offs else ""
    return Answer(Topic.LEVELS, _LEVELS_QUESTION, figure, words, but=but)


def levels_section(results: GameResults) -> Section:
    section = Section(_LEVELS_QUESTION)
    if _FIT not in results.runs or results.is_of_models:
        return section
    levels = results.query(f"FROM level_difficulty WHERE {results.in_run(_FIT)} ORDER BY position")
    stops = results.query(f"FROM level_stops WHERE {results.in_run(_FIT)} ORDER BY position")
    if not levels.rows:  # a later fit has replaced this one
        return section
    section.findings += of_levels(levels.rows, stops.rows)
    section.findings += of_limits(results.workspace, results.runs[_FIT])
    section.add_figure(
        "The difficulty curve",
        "For a level's usual player, the log odds of winning at first try are their skill minus its difficulty. "
        "These estimates come from an item response model, which allows for who reached each level "
        "and for retries. Raw win rates do not. A spike is much harder than the levels around it.",
        levels,
        charts=[_difficulty_curve(levels.rows)],
    )
    section.add_figure(
        "Where players stop playing",
        "This counts the players whose last attempt was at each level. It leaves out those who won "
        "the last level, and in a log with dates, those who were still playing at its end.",
        stops,
        charts=[_stop_curve(stops.rows)],
    )
    _add_marked_levels(results, section)
    section.answers.append(_levels_answer(levels.rows, stops.rows))
    return section


def _add_losses(section: Section, query: Query) -> Ranges:
    chart = Ranges(
        marks(query.rows, "{name}", "log_loss"),
        title="Log loss (shorter is better)",
        form=".3f",
        bars=True,
    )
    section.add_figure(
        "The skill model and two baselines",
        "Each attempt of a held-out player is predicted from their earlier ones. Elo's step sizes were "
        "tuned on the other players. Differences have 95% confidence intervals over players.",
        query,
        charts=[chart],
        columns={
            "Model": "{name}",
            "Log loss": "{log_loss:.3f}",
            "AUC": "{auc:.3f}",
            "Difference from the skill model": with_interval("excess", "+.3f"),
        },
    )
    return chart


def _add_calibration(results: GameResults, section: Section) -> None:
    query = results.query(f"FROM skill_calibration WHERE {results.in_run(_FIT)} ORDER BY bin")
    drawn = [
        series(query.rows, "predicted", "actual", "tenths of the attempts", style="dots"),
        area(query.rows, "predicted", "actual_lo", "actual_hi", "95% confidence interval"),
    ]
    section.add_figure(
        "Do the chances come true?",
        "The held-out attempts are sorted into tenths by their predicted chance of a win. "
        "If the chances are right, the dots lie on the diagonal.",
        query,
        charts=[Plot(drawn, x="predicted chance of a win", y="share won", diagonal=True)],
    )


def prediction_section(results: GameResults) -> Section:
    section = Section(_PREDICTION_QUESTION)
    if _FIT not in results.runs:
        return section
    query = results.query(f"FROM skill_log_loss WHERE {results.in_run(_FIT)} ORDER BY log_loss")
    if not query.rows:
        return section
    section.findings += of_predictions(query.rows)
    chart = _add_losses(section, query.labelled(name=lambda row: MODELS[row["model"]]))
    _add_calibration(results, section)
    best, own = query.rows[0], next(row for row in query.rows if row["model"] == "skill")
    but = "" if best is own else f"A baseline does better: {MODELS[best['model']]}."
    figure, words = fill("{log_loss:.3f}", own), "is the skill model's log loss on unseen players."
    section.answers.append(Answer(Topic.SKILL, _PREDICTION_QUESTION, figure, words, chart, but))
    return section


def _players_to_show(results: GameResults) -> list[str]:
    """Those who were asked for, or else those with the longest records."""
    rows = results.workspace.rows(f"""
        SELECT player_id FROM skill_tracks WHERE {results.in_game} GROUP BY player_id
        ORDER BY {any_of("player_id", results.players)} DESC, max(len(skill)) DESC, player_id
        LIMIT {max(_PLAYERS_SHOWN, len(results.players))}""")
    return [row["player_id"] for row in rows]


def history_section(results: GameResults) -> Section:
    section = Section("How does a player's skill change?")
    if "skill-reading" not in results.runs or results.pinned or results.is_of_models:
        return section
    query = results.query(f"""
        FROM skill_history WHERE {results.in_game} AND {any_of("player_id", _players_to_show(results))}
        ORDER BY {any_of("player_id", results.players)} DESC, player_id, seq""")
    span = [row[end] for row in query.rows for end in ("lo", "hi")]
    charts = [
        Plot(
            [series(rows, "seq", "skill"), area(_thinned(rows), "seq", "lo", "hi")],
            x="rows of attempts so far",
            y="skill, in logits",
            title=player,
            y_span=span,
        )
        for player, rows in grouped(query.rows, "player_id").items()
    ]
    section.findings.append(
        "Skill is estimated anew after each attempt. Those with the longest records are shown. "
        "To see another, use `playtell report --player ID`."
    )
    section.add_figure(
        "Skill over time",
        "Each estimate uses the player's attempts up to that point, and the shaded area is its 90% credible "
        "interval. A typical newcomer has a skill of 0.",
        query,
        charts=charts,
    )
    return section
