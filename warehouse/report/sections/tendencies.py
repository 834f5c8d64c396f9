"""The report's section on imported logs."""

from warehouse.games.description import IMPORTED
from warehouse.query.catalog import literal
from warehouse.report.change_findings import measure_of
from warehouse.report.charts import Mark, Ranges, marks
from warehouse.report.findings import Rows, grouped
from warehouse.report.log_findings import (
    is_gain,
    largest_differences,
    of_difference,
    of_tendencies,
    tendency,
)
from warehouse.report.parts import Answer, Query, Section, Subject
from warehouse.report.wording import said, spread

_QUESTION = "Where do players differ most?"
_LISTED, _PANELS, _PLAYERS, _LEAST_PLAYERS = 25, 6, 8, 5
_UNJUDGED = (
    "Whether any one player stands out cannot be judged. That needs 10 offers of an option, "
    "and either two sessions of theirs or 20 players."
)
_MODELS = {
    "adjusted": "The situation and the player",
    "context": "The situation alone",
    "personal": "The player's own rates",
    "population": "Everyone's rates",
}


def _title(row: dict[str, str]) -> str:
    return (words := measure_of(row))[0].upper() + words[1:]


def _add_differences(subject: Subject, logs: str, part: Section) -> None:
    """The commonest options stand in, if nobody stands out."""
    largest = largest_differences(subject.workspace, subject.game)[:_PANELS]
    found = [row for row in largest if row["holds_up"]]
    judged = f"FROM standouts WHERE {subject.own} AND p IS NOT NULL LIMIT 1"
    is_judged = bool(largest or subject.workspace.rows(judged))
    part.findings += [of_difference(row) for row in found[:4]] or [
        "No player is shown to stand out in any one option." if is_judged else _UNJUDGED
    ]
    common = f"""SELECT kind, option, '' AS player_id FROM option_rates WHERE {logs}
        AND NOT only_when_taken ORDER BY offered DESC, 1, 2"""
    if not (wanted := largest or subject.workspace.rows(f"{common} LIMIT 3")):
        return
    listed = ", ".join(
        f"({n}, {', '.join(literal(row[name]) for name in ('kind', 'option', 'player_id'))})"
        for n, row in enumerate(wanted)
    )
    query = subject.query(f"""
        SELECT place, kind, option, player_id, taken, offered, rate, lo, hi, player_id = standout AS is_farthest,
               others_rate, p, holds_up,
               sum(taken) OVER (PARTITION BY place) / sum(offered) OVER (PARTITION BY place) AS usual
        FROM tendencies JOIN (VALUES {listed}) AS shown (place, kind, option, standout) USING (kind, option)
        LEFT JOIN (SELECT player_id, kind, option, others_rate, p, holds_up FROM standouts WHERE {subject.own})
            USING (player_id, kind, option)
        SEMI JOIN log_population USING (game, player_id)
        WHERE {logs}
        QUALIFY row_number() OVER (PARTITION BY place ORDER BY is_farthest DESC, offered DESC, player_id) <= {_PLAYERS}
        ORDER BY place, rate DESC, player_id""")
    charts = [
        Ranges(
            marks(rows, "{player_id}", "rate", "", "holds_up", "{rate:.0%} ({taken} of {offered})"),
            _title(rows[0])
            + ", which may be chance" * (len(found) <= rows[0]["place"] < len(largest)),
            ".0%",
            (0, 1),
            rows[0]["usual"],
        )
        for rows in grouped(query.rows, "place").values()
    ]
    caption = (
        "How often each took it when it was offered, with a 90% interval. The upright line is everyone. "
        f"It has the farthest and the busiest, up to {_PLAYERS} in all. Those whose difference holds up are orange."
    )
    part.add(
        "The largest differences" if largest else "The commonest options",
        caption,
        query,
        charts,
    )
    if is_judged and not found:
        chart = Ranges(charts[0].marks[:3], form=".0%", span=(0, 1), reference=charts[0].reference)
        words = f"player is shown to stand out. These are their rates of {measure_of(wanted[0])}."
        part.answers.append(Answer(20, _QUESTION, "No", words, chart))
    for row in found[:1]:
        chart = Ranges(
            [
                Mark(row["player_id"], row["rate"], tone="warn"),
                Mark("everyone else", row["others_rate"], tone="quiet"),
            ],
            form=".0%",
            span=(1,),
            bars=True,
        )
        words = (
            f"is how often {row['player_id']} is {measure_of(row)} when it is offered, against "
            f"{row['others_rate']:.0%} for everyone else."
        )
        but = (
            "With one session each, that may be a mood."
            if row["sessions"] == 1
            else "What they were offered beside it may explain some of this."
        )
        part.answers.append(Answer(20, _QUESTION, f"{row['rate']:.0%}", words, chart, but))


def _add_responses(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"""
        SELECT source, response, kind, option, player_id, estimate, lo, hi, typical,
               dense_rank() OVER (ORDER BY reliability DESC, response, kind, option) AS place
        FROM responses WHERE {run} AND verdict <> 'not shown'
        QUALIFY place <= {_PANELS}
            AND row_number() OVER (PARTITION BY response, kind, option ORDER BY offered DESC, player_id) <= {_PLAYERS}
        ORDER BY place, estimate DESC, player_id""")
    charts = (
        Ranges(
            marks(rows, "{player_id}", "estimate", ""),
            tendency(rows[0]),
            "+.2g",
            reference=rows[0]["typical"],
        )
        for rows in grouped(query.rows, "place").values()
    )
    caption = (
        "For the busiest players: their weight in log odds for each unit, with a 90% "
        "interval. The line is a typical player."
    )
    part.add("What sways each player", caption, query, charts, detail=True)


def _add_reliability(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"""
        FROM personal_variation WHERE {run} AND basis = 'adjusted' AND reliability IS NOT NULL
        ORDER BY verdict = 'not shown', reliability_lo DESC, response NULLS FIRST, kind, option LIMIT {_LISTED}""")
    query = Query(query.sql, [row | {"what": tendency(row)} for row in query.rows])
    columns = {
        "Players differ in": "{what}",
        "Verdict": "{verdict}",
        "Reliability": spread("reliability"),
    }
    if any(row["player_share"] is not None for row in query.rows):
        columns |= {
            "The player": "{player_share:.0%}",
            "Their mood": "{session_share:.0%}",
            "Chance": "{chance_share:.0%}",
        }
    caption = (
        "With 95% intervals, and what one session's variation is due to. The verdicts "
        "allow for the number of things looked at."
    )
    part.add("Is it a trait?", caption, query, columns=columns, detail=True)
    if shown := [row for row in query.rows if row["verdict"] in ("differs", "reliable")]:
        chart = Ranges(marks(shown[:3], "{what}", "reliability"), span=(0, 1))
        words = said(
            "of the differences in {what} are the players' own, and not mood or chance.", shown[0]
        )
        but = (
            ""
            if shown[0]["verdict"] == "reliable"
            else "No tendency is shown to be steady enough to rank single players by."
        )
        part.answers.append(
            Answer(
                21, "Do the differences last?", f"{shown[0]['reliability']:.0%}", words, chart, but
            )
        )


def _add_forecasts(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"FROM choice_losses WHERE {run} AND held_out = 'all' ORDER BY log_loss")
    rows: Rows = [row | {"knows": _MODELS[row["model"]]} for row in query.rows]
    columns = {
        "Knowing": "{knows}",
        "Log loss": "{log_loss:.3f}",
        "Against knowing both": spread("excess", "+.3f"),
    }
    caption = (
        "On the last fifth of each player's sessions, or of their only one, with 95% intervals."
    )
    part.add("Predicting choices", caption, query._replace(rows=rows), columns=columns, detail=True)
    losses = {row["model"]: row for row in rows}
    if rows and (gain := losses["context"]):
        helps = is_gain(gain)
        short = {
            "population": "knowing nothing",
            "context": "the situation",
            "adjusted": "the player too",
        }
        chart = Ranges(
            [
                Mark(label, losses[name]["log_loss"], tone="quiet" * (name != "adjusted"))
                for name, label in short.items()
            ],
            form=".3f",
            bars=True,
        )
        words = (
            "less surprise at their later choices. Shorter bars are better."
            if helps
            else "gain is shown. Shorter bars are better."
        )
        figure = f"{gain['excess'] / gain['log_loss']:.1%}" if helps else "No"
        part.answers.append(
            Answer(40, "Does knowing the player help to predict them?", figure, words, chart)
        )


def section(subject: Subject) -> Section:
    part, logs = Section(_QUESTION), f"{subject.own} AND game_version = '{IMPORTED}'"
    options = subject.query(
        f"FROM option_rates WHERE {logs} ORDER BY only_when_taken DESC, offered DESC, kind, option LIMIT {_LISTED}"
    )
    if not options.rows or not {"import", "tendencies"} & subject.runs.keys():
        return part
    _add_differences(subject, logs, part)
    if run := subject.of("tendencies"):
        (size,) = subject.workspace.rows(
            f"SELECT count(DISTINCT player_id) AS n FROM sessions WHERE {logs}"
        )
        found = of_tendencies(subject.workspace, subject.runs["tendencies"])
        if size["n"] < _LEAST_PLAYERS:
            found[0] = (
                "Whether these are lasting traits cannot be judged: that needs "
                f"{_LEAST_PLAYERS} players, and there are {size['n']}."
            )
        part.findings += found
        _add_responses(subject, run, part)
        _add_reliability(subject, run, part)
        _add_forecasts(subject, run, part)
    part.findings += [
        f"“{row['option']}” is only ever logged when taken, so its rate means nothing."
        for row in options.rows
        if row["only_when_taken"]
    ]
    rows = [row | {"what": measure_of(row).removeprefix("taking ")} for row in options.rows]
    columns = {
        "Option": "{what}",
        "Players": "{players}",
        "Taken": "{taken} of {offered}",
        "Rate": "{rate:.0%}",
    }
    part.add(
        "The options",
        f"Over all players, for the {_LISTED} commonest at most.",
        options._replace(rows=rows),
        columns=columns,
        detail=True,
    )
    return part
