"""The report's section on imported logs."""

from matplotlib.axes import Axes

from warehouse.games.description import IMPORTED
from warehouse.query.catalog import literal
from warehouse.report.charts import BLUE, GREY, ORANGE, panels
from warehouse.report.findings import Rows, grouped
from warehouse.report.log_findings import of_tendencies
from warehouse.report.parts import Figure, Section, Subject, column_of, shown

_OPTIONS, _PANELS, _PLAYERS = 25, 8, 30


def _options(subject: Subject, logs: str, part: Section) -> Figure:
    sql, rows = subject.query(f"""
        SELECT kind, option, players, offered, taken, rate, only_when_taken FROM option_rates
        WHERE {logs} ORDER BY only_when_taken DESC, offered DESC, kind, option LIMIT {_OPTIONS}""")
    (size,) = subject.query(f"""
        SELECT count(DISTINCT player_id) AS players, sum(taken)::BIGINT AS decisions
        FROM tendencies WHERE {logs}""").rows
    part.findings.append(
        f"The logs hold {shown(size['decisions'])} decisions by {size['players']:,} players."
    )
    part.findings += [
        f"“{row['option']}” is only ever logged when taken, so its rate means nothing."
        for row in rows
        if row["only_when_taken"]
    ]
    return Figure(
        "Options", f"Over all players, for the {_OPTIONS} commonest at most.", sql, table=rows
    )


def _draw_players(axes: Axes, rows: Rows) -> None:
    places = range(len(rows))
    axes.axvline(rows[0]["typical"], color=GREY, linewidth=1)
    axes.hlines(places, column_of(rows, "lo"), column_of(rows, "hi"), color=BLUE)
    axes.plot(column_of(rows, "adjusted"), places, "o", markersize=3, color=BLUE, label="adjusted")
    axes.plot(column_of(rows, "rate"), places, "x", markersize=4, color=ORANGE, label="raw")
    axes.set_yticks(places, [row["player_id"][:12] for row in rows], fontsize=6)


def _players(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(f"""
        WITH fitted AS (FROM adjusted_tendencies WHERE run_id = {run} AND adjusted IS NOT NULL),
        common AS (
            SELECT kind, option FROM fitted GROUP BY ALL ORDER BY sum(offered) DESC, kind, option LIMIT {_PANELS})
        SELECT left(kind || ': ' || option, 30) AS choice, player_id, rate, adjusted, lo, hi, typical
        FROM fitted JOIN common USING (kind, option)
        QUALIFY row_number() OVER (PARTITION BY kind, option ORDER BY offered DESC, player_id) <= {_PLAYERS}
        ORDER BY choice, adjusted""")
    caption = (
        "The rate that each player would show on everyone's offers, with its 90% interval, beside "
        f"their raw rate. The grey line is a typical player. These are the {_PLAYERS} busiest at most."
    )
    image = (
        panels(grouped(rows, "choice"), _draw_players, (2.4, 3.0), legend=True) if rows else None
    )
    return Figure("Tendencies", caption, sql, image)


def _draw_responses(axes: Axes, rows: Rows) -> None:
    places = range(len(rows))
    axes.axvline(rows[0]["typical"], color=GREY, linewidth=1)
    axes.hlines(places, column_of(rows, "lo"), column_of(rows, "hi"), color=BLUE)
    axes.plot(column_of(rows, "estimate"), places, "o", markersize=3, color=BLUE)
    axes.set_yticks(places, [row["player_id"][:12] for row in rows], fontsize=6)


def _responses(subject: Subject, run: str) -> list[Figure]:
    sql, rows = subject.query(f"""
        SELECT left(concat_ws(': ', response, option), 30) AS sway, player_id, estimate, lo, hi, typical
        FROM responses WHERE run_id = {run} AND verdict <> 'not shown'
        QUALIFY dense_rank() OVER (ORDER BY reliability DESC, response, kind, option) <= {_PANELS}
            AND row_number() OVER (PARTITION BY response, kind, option ORDER BY offered DESC, player_id) <= {_PLAYERS}
        ORDER BY sway, estimate""")
    caption = (
        "Each player's own weight, in log odds for each unit of the column, with its 90% interval. The grey line "
        "is a typical player. Only responses in which players are shown to differ are drawn."
    )
    if not rows:
        return []
    return [
        Figure(
            "What sways each player",
            caption,
            sql,
            panels(grouped(rows, "sway"), _draw_responses, (2.4, 3.0)),
        )
    ]


def _reliability(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(f"""
        SELECT kind, option, response, players, verdict, reliability, reliability_lo AS lo, reliability_hi AS hi,
               player_share AS player, session_share AS session, chance_share AS chance
        FROM personal_variation WHERE run_id = {run} AND basis = 'adjusted'
        ORDER BY verdict = 'not shown', players * offers DESC, response NULLS FIRST, kind, option LIMIT {_OPTIONS}""")
    caption = (
        "How reliably players differ in each leaning and response, with the 95% interval, and the shares of one "
        "session's variation. The verdicts allow for the number of things looked at."
    )
    return Figure("Is it a trait?", caption, sql, table=rows)


def _log_loss(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(
        f"SELECT * EXCLUDE (run_id) FROM choice_log_loss WHERE run_id = {run} ORDER BY 3"
    )
    caption = (
        "Log loss on the last fifth of each player's sessions, or of their only one. "
        "Knowing the player helps if the excess of "
        "`context`, which is the same model for an unknown player, is above zero."
    )
    return Figure("Predicting choices", caption, sql, table=rows, digits=3)


def section(subject: Subject) -> Section:
    part = Section("What the logs show")
    logs = f"game = {literal(subject.game)} AND game_version = '{IMPORTED}'"
    if "import" in subject.runs and subject.query(f"FROM sessions WHERE {logs} LIMIT 1").rows:
        part.figures.append(_options(subject, logs, part))
    if run := subject.runs.get("tendencies"):
        part.findings += of_tendencies(subject.workspace, run)
        run = literal(run)
        part.figures += [
            _players(subject, run),
            *_responses(subject, run),
            _reliability(subject, run),
            _log_loss(subject, run),
        ]
    return part
