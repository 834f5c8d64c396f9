"""The report's sections on people's traits, and on whether the model behind them is any good."""

import numpy as np
from matplotlib.axes import Axes

from warehouse.games.description import IMPORTED
from warehouse.query.catalog import literal
from warehouse.report import findings
from warehouse.report.charts import BLUE, GREY, ORANGE, chart, panels
from warehouse.report.findings import Rows, grouped
from warehouse.report.parts import Figure, Section, Subject, column_of, shown

_DRAWN, _LISTED = 1000, 500  # people


def _draw_people(axes: Axes, rows: Rows) -> None:
    places, doubtful = np.arange(len(rows)), np.array(column_of(rows, "doubtful"), bool)
    for chosen, colour, label in ((~doubtful, BLUE, "estimate"), (doubtful, ORANGE, "doubtful")):
        lo, hi, estimate = (
            np.array(column_of(rows, name))[chosen] for name in ("lo", "hi", "estimate")
        )
        if chosen.any():
            axes.hlines(
                places[chosen], lo, hi, color=colour, alpha=0.3, linewidth=min(200 / len(rows), 2)
            )
            axes.plot(estimate, places[chosen], "o", markersize=2, color=colour, label=label)
    axes.set(yticks=[], xlabel=rows[0]["about"][:40], ylabel="people, in order")


def _people(subject: Subject, reader: str, policy: str) -> list[Figure]:
    game = literal(subject.game)
    people = f"""
        FROM profiles SEMI JOIN (FROM sessions WHERE game_version = '{IMPORTED}') USING (game, player_id)
        JOIN (SELECT game, trait, position, about FROM traits
              SEMI JOIN current_runs USING (game, game_version)
              QUALIFY row_number() OVER (PARTITION BY game, trait ORDER BY game_version) = 1) USING (game, trait)
        LEFT JOIN (SELECT game, player_id, flagged FROM player_fit WHERE policy = {literal(policy)})
            USING (game, player_id)
        WHERE game = {game} AND reader_id = {literal(reader)} AND estimate IS NOT NULL"""
    sql, rows = subject.query(f"""
        SELECT trait, about, player_id, estimate, lo, hi, coalesce(flagged OR NOT converged, false) AS doubtful
        {people.lstrip()}
        QUALIFY dense_rank() OVER (ORDER BY player_id) <= {_DRAWN} ORDER BY position, estimate""")
    if not rows:
        return []
    caption = (
        f"One line for each person, up to {_DRAWN:,}: the estimate, and the range that holds the trait with 90% "
        "probability if the model is right. A reading is doubtful if the model predicts that person no better "
        "than chance, or did not converge."
    )
    table = [
        {"player": player, "doubtful": own[0]["doubtful"]}
        | {f"{row['trait']} ": _with_interval(row) for row in own}
        for player, own in sorted(grouped(rows, "player_id").items())[:_LISTED]
    ]
    image = panels(grouped(rows, "trait"), _draw_people, (2.8, 3.2), legend=True)
    return [
        Figure(
            f"Each person, by {reader}",
            caption,
            sql,
            image,
            table,
            folded=f"The first {len(table):,} people",
        )
    ]


def _with_interval(row: dict[str, float]) -> str:
    ends = f" ({shown(row['lo'])} to {shown(row['hi'])})" if row["lo"] is not None else ""
    return shown(row["estimate"]) + ends


def _recoverability(
    subject: Subject, split: str, run: str, part: Section, reader: str
) -> list[Figure]:
    def draw(axes: Axes, rows: Rows) -> None:
        axes.axline((rows[0]["truth"],) * 2, slope=1, color=GREY, linewidth=1)
        axes.scatter(
            column_of(rows, "truth"), column_of(rows, "estimate"), s=6, color=BLUE, alpha=0.5, lw=0
        )
        axes.set(xlabel="truth", ylabel="estimate")

    like = f"(game, game_version) IN (SELECT (game, game_version) FROM runs WHERE run_id = {literal(run)})"
    sql, rows = subject.query(f"""
        FROM recoverability WHERE latest AND split = '{split}' AND {like}
        ORDER BY reader_id <> {literal(reader)}, reader_id, position""")
    if not rows:
        return []
    part.findings += findings.of_recoverability(
        [row for row in rows if split != "test" or row["reader_id"] == rows[0]["reader_id"]]
    )
    names = (
        "reader_id",
        "trait",
        "verdict",
        "rho",
        "contraction",
        "coverage",
        "confused_with",
        "decisions_needed",
    )
    table = [
        {name.removesuffix("_id").replace("_", " "): row[name] for name in names} for row in rows
    ]
    caption = (
        "Simulated players with known traits were read. Rho is the agreement in rank, contraction the share of the "
        "prior's variance that a reading removes, and coverage how often its 90% interval holds the truth."
    )
    figures = [Figure("Do the traits come back?", caption, sql, table=table)]
    if split != "test":
        sql, trials = subject.query(f"""
            SELECT trait, truth, estimate FROM recovery_trials JOIN run_traits USING (run_id, trait)
            WHERE run_id = {literal(rows[0]["run_id"])} AND reader_id = {literal(rows[0]["reader_id"])}
            ORDER BY position, player""")
        title = f"Simulated players, by {rows[0]['reader_id']}"
        figures.append(
            Figure(
                title,
                "A perfect reader would put all on the line.",
                sql,
                panels(grouped(trials, "trait"), draw),
            )
        )
    return figures


def _comparison(subject: Subject, run: str) -> Figure:
    def draw(axes: Axes) -> None:
        names = [f"{row['policy'][:30]} (best for {row['players_best']:,})" for row in rows]
        axes.axvline(rows[0]["log_loss"], color=GREY, linewidth=1)
        axes.hlines(
            names, column_of(rows, "log_loss_lo"), column_of(rows, "log_loss_hi"), color=BLUE
        )
        axes.plot(column_of(rows, "log_loss"), names, "o", color=BLUE)
        axes.set(
            xlabel="log loss on held-out choices; lower is better", ylim=(len(rows) - 0.5, -0.5)
        )

    sql, rows = subject.query(f"""
        SELECT policy, log_loss, log_loss_lo, log_loss_hi, players_best
        FROM model_comparison WHERE run_id = {run} ORDER BY place""")
    caption = (
        "Each model predicts the last third of each person's choices. Intervals are 95%, paired over people against "
        "the best model. `tendencies` knows each person's leanings and the context, and nothing of history."
    )
    return Figure(
        "Which model predicts best?",
        caption,
        sql,
        chart(draw, 7, 1 + 0.35 * len(rows)) if rows else None,
    )


def _checks(subject: Subject, run: str, policy: str) -> Figure:
    def draw(axes: Axes) -> None:
        places, people = np.arange(len(rows)), np.array(column_of(rows, "people"))
        flagged = np.array(column_of(rows, "flagged"))
        lo, hi = column_of(rows, "simulated_lo"), column_of(rows, "simulated_hi")
        axes.hlines(places, lo, hi, color=GREY, linewidth=7, alpha=0.6, label="simulated")
        axes.plot(people[~flagged], places[~flagged], "o", color=BLUE, markersize=4, label="people")
        axes.plot(people[flagged], places[flagged], "X", color=ORANGE, label="people, flagged")
        axes.set_yticks(places, [row["statistic"][:70] for row in rows])
        axes.set(
            xlabel="share of the decisions at which it was possible", ylim=(len(rows) - 0.5, -0.5)
        )

    sql, rows = subject.query(f"""
        SELECT statistic, people, simulated_lo, simulated_hi, flagged
        FROM model_checks WHERE run_id = {run} AND policy = {literal(policy)} ORDER BY position""")
    caption = (
        "Each person has a simulated double, who chooses afresh at every decision that they faced. "
        "A right model has any flag in at most 5% of studies."
    )
    image = chart(draw, 9, 1 + 0.24 * len(rows), legend=True) if rows else None
    return Figure(f"People against simulation: {policy}", caption, sql, image)


def _read_with(subject: Subject) -> tuple[str, str]:
    """The reader to lead with, and the policy that the logs were last read with."""
    rows = subject.query(f"""
        SELECT reader_id, coalesce(json_extract_string(settings, '$.policy'), '') AS policy
        FROM run_readers JOIN run_starts USING (run_id) WHERE run_id = {literal(subject.runs.get("log-reading", ""))}
        ORDER BY NOT starts_with(reader_id, 'likelihood'), NOT starts_with(reader_id, 'posterior'), reader_id""").rows
    return (rows[0]["reader_id"], rows[0]["policy"]) if rows else ("", "")


def people_section(subject: Subject) -> Section:
    part, (reader, policy) = Section("The traits of the people in the logs"), _read_with(subject)
    if not (run := subject.runs.get("log-reading")):
        return part
    unshared = subject.query(f"SELECT note FROM log_mismatches WHERE run_id = {literal(run)}").rows
    part.findings += [
        f"The logs and the simulator differ, which can ruin a reading. {row['note']}"
        for row in unshared
    ]
    part.figures += [
        *_people(subject, reader, policy),
        *_recoverability(subject, "imported", run, part, reader),
    ]
    population = subject.table(
        "The population",
        "The mean and the standard deviation between people, free of the error of reading them, with 90% intervals.",
        f"SELECT * EXCLUDE (run_id, game) FROM population WHERE run_id = {literal(run)} ORDER BY ALL",
    )
    retest = subject.table(
        "From one session to another",
        "1 means that a person's sessions agree perfectly, and 0 no more than two strangers'. Intervals are 95%.",
        f"SELECT * EXCLUDE (game) FROM test_retest WHERE game = {literal(subject.game)} ORDER BY ALL",
    )
    part.findings += findings.of_retest(
        [row for row in retest.table or () if row["reader_id"] == reader]
    )
    part.figures += [figure for figure in (population, retest) if figure.table]
    return part


def models_section(subject: Subject) -> Section:
    part = Section("Is the model any good for these people?")
    if run := subject.runs.get("model-check"):
        sql = f"FROM model_comparison WHERE run_id = {literal(run)} AND policy <> 'tendencies' ORDER BY place"
        if policies := column_of(subject.query(sql).rows, "policy"):
            used = policy if (policy := _read_with(subject)[1]) in policies else policies[0]
            part.findings += findings.of_models(subject.workspace, run, used)
            checks = (
                _checks(subject, literal(run), name) for name in dict.fromkeys([used, policies[0]])
            )
            part.figures += [
                figure for figure in (_comparison(subject, literal(run)), *checks) if figure.image
            ]
    return part


def recoverability_section(subject: Subject) -> Section:
    """For simulated players, where admission has not settled every trait."""
    part = Section("Which traits come back")
    unsettled = f"FROM admission WHERE run_id = {literal(subject.runs.get('admission', ''))} AND verdict <> 'admitted'"
    if (run := subject.runs.get("recoverability")) and (
        subject.pinned or subject.query(unsettled).rows
    ):
        board = (
            f"SELECT reader_id FROM leaderboard WHERE game = {literal(subject.game)} AND place = 1"
        )
        part.figures += _recoverability(
            subject, "test", run, part, "".join(column_of(subject.query(board).rows, "reader_id"))
        )
    return part
