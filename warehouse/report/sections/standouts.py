"""Which players in a log take an option much more or less often than the others, by raw rates."""

from warehouse.games.description import IMPORTED
from warehouse.query.catalog import literal
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Query, Section, Topic
from warehouse.report.page.charts import Mark, Ranges, marks
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.phrases import capitalised, measure_name, option_name

_QUESTION = "Does any player stand out?"
_MOST_OPTIONS_LISTED = 25
_MOST_CHARTS = 6
_CHARTS_IF_NOBODY_STANDS_OUT = 3
_MOST_PLAYERS_IN_CHART = 8
_MOST_NAMED = 4
_SOURCES = ["import", "model-play", "audit-play"]
_UNJUDGED = (
    "Whether any one player stands out cannot be judged. That needs 10 offers of an option, "
    "and either two sessions of theirs or 20 players."
)
_CAPTION = (
    "Each row is how often a player took the option when it was offered, with a 90% confidence "
    "interval. A chart has the player who differs most clearly and the busiest others, and its upright "
    "line is the rate for everyone together. Orange marks a player who stands out, at a false discovery "
    "rate of 5% over all players and options. That test also allows for session effects and streaks, "
    "so a line can miss everyone's rate and still not be orange."
)


def _in_logs(results: GameResults) -> str:
    return f"{results.in_game} AND game_version = '{IMPORTED}'"


def _options_without_lasting_differences(results: GameResults) -> Rows:
    """The random intercepts in which the choice model tested for a difference, and found none."""
    if "tendencies" not in results.runs:
        return []
    return results.workspace.rows(f"""
        FROM _tendency_verdicts
        WHERE {results.in_run("tendencies")} AND response IS NULL AND verdict = 'not shown'""")


def _is_among(standout: Row, intercepts: Rows) -> bool:
    return any(
        row["kind"] == standout["kind"]
        and (row["is_binary"] or row["option"] == standout["option"])
        for row in intercepts
    )


def _in_words(standout: Row, is_unconfirmed: bool) -> str:
    template = (
        "Player {player_id} stands out in {name}. They took it {rate:.0%} of the time "
        "({taken} of {offered} offers), against {others_rate:.0%} for everyone else."
    )
    if standout["sessions"] == 1:
        template += " That is from a single session."
    if is_unconfirmed:
        template += (
            " This is a raw rate. After adjusting for what each player was offered and had just chosen, "
            "players as a whole are not shown to differ in taking this option."
        )
    return fill(template, standout | {"name": measure_name(standout)})


def _answer(standout: Row, is_unconfirmed: bool) -> Answer:
    bars = [
        Mark(standout["player_id"], standout["rate"], tone="warn"),
        Mark("everyone else", standout["others_rate"], tone="quiet"),
    ]
    words = fill(
        "is how often player {player_id} takes {name} when it is offered, "
        "against {others_rate:.0%} for everyone else.",
        standout | {"name": option_name(standout)},
    )
    if is_unconfirmed:
        but = (
            "That is about this one player's raw rate. A separate test, of all the players after "
            "adjusting for their offers, shows no general difference."
        )
    elif standout["sessions"] == 1:
        but = "They have only one session, so this may be a session effect."
    else:
        but = "This is a raw rate, so the situations that they met may explain some of it."
    chart = Ranges(bars, form=".0%", span=[1], bars=True)
    return Answer(Topic.STANDOUT, _QUESTION, f"{standout['rate']:.0%}", words, chart, but)


def _rates_of(results: GameResults, options: Rows) -> Query:
    """For each of some options, the rates of the player whom its row names and of the busiest others."""
    shown = ", ".join(
        f"({place}, {literal(row['kind'])}, {literal(row['option'])}, {literal(row['player_id'])})"
        for place, row in enumerate(options)
    )
    return results.query(
        f"""
        SELECT place, kind, option, player_id, t.taken, t.offered, t.rate, lo, hi, o.rate AS usual, p, holds_up
        FROM (FROM tendencies WHERE {_in_logs(results)}) AS t
        JOIN (VALUES {shown}) AS shown (place, kind, option, clearest) USING (kind, option)
        JOIN (SELECT kind, option, rate FROM option_rates WHERE {_in_logs(results)}) AS o USING (kind, option)
        LEFT JOIN (SELECT player_id, kind, option, p, holds_up FROM standouts WHERE {results.in_game})
            USING (player_id, kind, option)
        SEMI JOIN log_population USING (game, player_id)
        QUALIFY row_number() OVER (
            PARTITION BY place ORDER BY player_id = clearest DESC, t.offered DESC, player_id
        ) <= {_MOST_PLAYERS_IN_CHART}
        ORDER BY place, t.rate DESC, player_id""",
        experiments=_SOURCES,
    )


def _add_rates(results: GameResults, largest: Rows, section: Section) -> None:
    """Chart the options with the largest differences, or the commonest if there are none."""
    options = largest or results.workspace.rows(f"""
        SELECT kind, option, '' AS player_id FROM option_rates
        WHERE {_in_logs(results)} AND NOT only_when_taken
        ORDER BY offered DESC, kind, option LIMIT {_CHARTS_IF_NOBODY_STANDS_OUT}""")
    if not options:
        return
    query, text = _rates_of(results, options), "{rate:.0%} ({taken} of {offered})"
    charts = [
        Ranges(
            marks(rows, "{player_id}", "rate", ends="", warn="holds_up", text=text),
            title=capitalised(measure_name(rows[0])),
            form=".0%",
            reference=rows[0]["usual"],
        )
        for rows in grouped(query.rows, "place").values()
    ]
    title = (
        "The largest differences in raw rates" if largest else "Raw rates of the commonest options"
    )
    is_detail = not any(row["holds_up"] for row in largest) and "log-reading" in results.runs
    section.add_figure(title, _CAPTION, query, charts=charts, is_detail=is_detail)


def _add_standouts(results: GameResults, section: Section) -> None:
    largest = results.workspace.rows(f"""
        FROM _largest_differences WHERE {results.in_game}
        ORDER BY holds_up DESC, least_gap DESC, kind, option LIMIT {_MOST_CHARTS}""")
    standouts = [row for row in largest if row["holds_up"]][:_MOST_NAMED]
    any_tested = f"FROM standouts WHERE {results.in_game} AND p IS NOT NULL LIMIT 1"
    if standouts:
        unconfirmed = _options_without_lasting_differences(results)
        section.findings += [_in_words(row, _is_among(row, unconfirmed)) for row in standouts]
        section.findings.append(
            "For each option, only the player who differs most clearly is named here. "
            "Others may stand out too, and those in the figure are orange."
        )
        section.answers.append(_answer(standouts[0], _is_among(standouts[0], unconfirmed)))
    elif largest or results.workspace.rows(any_tested):
        section.findings.append("No single player is shown to stand out in any one option.")
    else:
        section.findings.append(_UNJUDGED)
    _add_rates(results, largest, section)


def standouts_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if not {"import", "tendencies"} & results.runs.keys():
        return section
    options = results.query(
        f"""
        FROM option_rates WHERE {_in_logs(results)}
        ORDER BY only_when_taken DESC, offered DESC, kind, option LIMIT {_MOST_OPTIONS_LISTED}""",
        experiments=_SOURCES,
    )
    if not options.rows:
        return section
    _add_standouts(results, section)
    section.findings += [
        f"The option “{row['option']}” is only ever logged when taken, so its rate means nothing."
        for row in options.rows
        if row["only_when_taken"]
    ]
    section.add_figure(
        "The options",
        f"These are totals over all players, for up to {_MOST_OPTIONS_LISTED} of the commonest options.",
        options.labelled(name=option_name),
        columns={
            "Option": "{name}",
            "Players offered it": "{players}",
            "Offers taken": "{taken} of {offered}",
            "Rate": "{rate:.0%}",
        },
        is_detail=True,
    )
    return section
