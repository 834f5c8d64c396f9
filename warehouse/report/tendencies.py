"""The report's section on imported logs."""

from matplotlib.axes import Axes

from warehouse.games.description import IMPORTED
from warehouse.query.catalog import literal
from warehouse.report.charts import BLUE, GREY, ORANGE, panels
from warehouse.report.findings import Rows, grouped, listed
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


def _reliability(subject: Subject, run: str, part: Section) -> Figure:
    sql, rows = subject.query(f"""
        SELECT kind, option, players, a.offers, raw.reliability AS raw, a.reliability AS adjusted,
               a.reliability_lo AS lo, a.reliability_hi AS hi, a.offers_needed::BIGINT AS offers_needed
        FROM (FROM reliability WHERE basis = 'adjusted') AS a
        JOIN (FROM reliability WHERE basis = 'raw') AS raw USING (run_id, kind, option, players)
        WHERE run_id = {run} ORDER BY players * a.offers DESC, kind, option LIMIT {_OPTIONS}""")
    stable = [f"“{row['option']}”" for row in rows if (row["adjusted"] or 0) >= 0.8]
    if all(row["adjusted"] is None for row in rows):
        part.findings.append(
            "Too few players met the same options often enough to tell what is a trait."
        )
    else:
        which = listed(stable[:8]) if stable else "no common option"
        part.findings.append(
            f"Differences between players have a reliability of 0.8 or more for {which}."
        )
    caption = (
        "Split-half reliability, with the 95% interval of the adjusted one and the offers that a player "
        "needs for 0.8. A raw figure can be high merely because players meet different offers."
    )
    return Figure("Is it a trait?", caption, sql, table=rows)


def _log_loss(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(
        f"SELECT * EXCLUDE (run_id) FROM choice_log_loss WHERE run_id = {run} ORDER BY 3"
    )
    caption = (
        "Log loss on a fifth of the decisions, held out. Knowing the player helps if the excess of "
        "`context`, which is the same model without players, is above zero."
    )
    return Figure("Predicting choices", caption, sql, table=rows, digits=3)


def section(subject: Subject) -> Section:
    part = Section("What the logs show")
    logs = f"game = {literal(subject.game)} AND game_version = '{IMPORTED}'"
    if "import" in subject.runs and subject.query(f"FROM sessions WHERE {logs} LIMIT 1").rows:
        part.figures.append(_options(subject, logs, part))
    if run := subject.runs.get("tendencies"):
        run = literal(run)
        part.figures += [
            _players(subject, run),
            _reliability(subject, run, part),
            _log_loss(subject, run),
        ]
    return part
