"""The choice model of a log: whether players have lasting tendencies, and whether those predict."""

from warehouse.report.findings import tendencies as findings
from warehouse.report.findings.discovery import POINTER
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Mark, Ranges, marks
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import decimals_for, fill, with_interval
from warehouse.report.wording.phrases import capitalised, counted, tendency_name

_QUESTION = "Do players differ in lasting ways?"
_MOST_TENDENCIES_LISTED = 25
_MOST_TENDENCIES_ON_CARD = 3
_MOST_CHARTS = 6
_MOST_PLAYERS_IN_CHART = 8
_MODEL = (
    "These results come from a hierarchical conditional logit of every choice, which needs no "
    "plug-in. It allows for the situation: the options on offer, the log's other columns, the "
    "previous choice, and practice. Each player has a random intercept for each option, and random "
    "slopes on the columns and on their previous choice. Where players return, each session has a "
    "session effect on these too. The model is checked by predicting held-out choices."
)
_VERDICTS = {
    "reliable": "they differ, reliably",
    "differs": "they differ",
    "trait or mood": "trait or session effect",
    "not shown": "not shown",
}
_VERDICTS_LOST_TO_CORRECTION = {
    "differs": "they differ; after correction, reliability may be under 0.8",
    "not shown": "not shown after correction",
}
_KNOWLEDGE = {
    "population": "everyone's rates",
    "personal": "the player's own rates",
    "context": "the situation",
    "adjusted": "the situation and the player",
}
_HELD_OUT = {"sessions": "later sessions", "decisions": "the end of an only session"}
_EXCESS = with_interval("excess", "+.3f")


def _verdict_in_words(row: Row) -> str:
    words = _VERDICTS_LOST_TO_CORRECTION if row["is_lost_to_correction"] else _VERDICTS
    return words[row["verdict"]]


def _reliability_answer(rows: Rows) -> Answer:
    """From all the tendencies that were tested, the strongest verdict first."""
    shown = [row for row in rows if row["verdict"] != "not shown"]
    lasting = [row for row in shown if row["verdict"] != "trait or mood"]
    words = "tendencies are shown to differ between players."
    if not shown:
        but = "That does not prove that the players are alike."
    elif not lasting:
        words = "tendencies differ between the players' records."
        but = "With one session each, these may be session effects that do not last."
    elif lasting[0]["verdict"] == "reliable":
        but = ""
    else:
        but = (
            "Ranking single players needs a reliability of 0.8. Allowing for the number of "
            "tendencies tested, none is shown to reach that."
        )
    chart = Ranges(
        marks(rows[:_MOST_TENDENCIES_ON_CARD], "{name}", "reliability"),
        title="Reliability of a player's whole record",
        span=[0, 1],
    )
    return Answer(Topic.RELIABILITY, _QUESTION, f"{len(shown)} of {len(rows)}", words, chart, but)


def _add_verdicts(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM _tendency_verdicts WHERE {results.in_run("tendencies")}
        ORDER BY {findings.VERDICT_ORDER}""")
    query = query.labelled(name=tendency_name, words=_verdict_in_words)
    players = findings.players_fitted(results.workspace, results.runs["tendencies"])
    section.findings += findings.of_variation(query.rows, players)
    if not query.rows:
        return
    columns = {
        "Tendency": "{name}",
        "Do players differ?": "{words}",
        "Reliability of a whole record": with_interval("reliability"),
    }
    caption = (
        "Each reliability has its own 95% confidence interval. The verdicts are stricter than those "
        f"intervals, because they have a Bonferroni correction for {counted(query.rows[0]['tests'], 'test')}."
    )
    if query.rows[0]["tests"] > len(query.rows):
        caption += " A choice between two options counts as two tests, and is shown once."
    if any(row["player_share"] is not None for row in query.rows):
        columns |= {
            "One session: player": "{player_share:.0%}",
            "One session: session effect": "{session_share:.0%}",
            "One session: chance": "{chance_share:.0%}",
        }
        caption += (
            " The last three columns divide the variance of a single session. The player's share is "
            "lower than the reliability, because a whole record averages over many sessions."
        )
    if len(query.rows) > _MOST_TENDENCIES_LISTED:
        caption += f" These are the first {_MOST_TENDENCIES_LISTED} of {len(query.rows):,}."
    listed = query._replace(rows=query.rows[:_MOST_TENDENCIES_LISTED])
    section.add_figure("The reliability of each tendency", caption, listed, columns=columns)
    section.answers.append(_reliability_answer(query.rows))


def _slope_chart(rows: Rows) -> Ranges:
    decimals = decimals_for(*(row["hi"] - row["lo"] for row in rows))
    return Ranges(
        marks(rows, "{player_id}", "estimate", ends=""),
        title=capitalised(tendency_name(rows[0])),
        form=f"+.{decimals}f",
        reference=rows[0]["typical"],
    )


def _add_slopes(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        SELECT source, response, kind, option, player_id, estimate, lo, hi, typical,
               dense_rank() OVER (ORDER BY reliability DESC, response, kind, option) AS place
        FROM responses WHERE {results.in_run("tendencies")} AND verdict <> 'not shown'
        QUALIFY place <= {_MOST_CHARTS} AND row_number() OVER (
            PARTITION BY response, kind, option ORDER BY offered DESC, player_id
        ) <= {_MOST_PLAYERS_IN_CHART}
        ORDER BY place, estimate DESC, player_id""")
    section.add_figure(
        "The random slopes of the busiest players",
        "A slope is the change in log odds for each unit of a column, shown with its 90% credible "
        "interval. The upright line is a typical player.",
        query,
        charts=map(_slope_chart, grouped(query.rows, "place").values()),
        is_detail=True,
    )


def _prediction_answer(rows: Rows) -> Answer:
    """From the four models' rows for one way of holding out."""
    by_model = {row["model"]: row for row in rows}
    bars = [
        Mark("everyone's rates", by_model["population"]["log_loss"], tone="quiet"),
        Mark("the situation", by_model["context"]["log_loss"], tone="quiet"),
        Mark("the player too", by_model["adjusted"]["log_loss"]),
    ]
    but = ""
    if rows[0]["held_out"] == "decisions":
        but = "This is within one session, so the gain may come from session effects."
    return Answer(
        Topic.PREDICTION,
        "Does knowing the player help to predict them?",
        figure=fill("{relative_gain:.1%}", by_model["context"]),
        words="of the log loss on held-out choices is removed by knowing the player too.",
        chart=Ranges(bars, title="Log loss, by what is known", form=".3f", bars=True),
        but=but,
    )


def _add_predictions(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM _prediction_gains WHERE {results.in_run("tendencies")} ORDER BY held_out DESC, log_loss""")
    gains = [row for row in query.rows if row["model"] == "context"]
    section.findings += map(findings.of_gain, gains)
    section.add_figure(
        "Predicting held-out choices",
        "The last fifth of each player's sessions was held out, or the last fifth of their only one. "
        "The excess is over the model that knows the situation and the player, with its paired 95% "
        "confidence interval.",
        query.labelled(
            knows=lambda row: _KNOWLEDGE[row["model"]],
            predicted=lambda row: _HELD_OUT[row["held_out"]],
            gap=lambda row: "–" if row["model"] == "adjusted" else fill(_EXCESS, row),
        ),
        columns={
            "The model knows": "{knows}",
            "It predicts": "{predicted}",
            "Log loss": "{log_loss:.3f}",
            "Excess log loss": "{gap}",
        },
    )
    if gains and gains[0]["verdict"] == "helps":
        by_part = grouped(query.rows, "held_out")
        section.answers.append(_prediction_answer(by_part[gains[0]["held_out"]]))


def tendencies_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "tendencies" not in results.runs:
        return section
    _add_verdicts(results, section)
    section.findings.insert(1, _MODEL)
    _add_predictions(results, section)
    _add_slopes(results, section)
    notes = findings.notes_on_columns(results.workspace, results.runs["tendencies"])
    section.findings += [f"A note on the log's columns: {note}" for note in notes]
    if not (results.description.traits or "discovery" in results.runs):
        section.findings.append(POINTER)
    return section
