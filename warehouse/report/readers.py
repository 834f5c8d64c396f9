"""The report's section on how well readers recover the traits."""

import math

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import BLUE, GREY, panels
from warehouse.report.findings import Rows, grouped, is_ahead, listed
from warehouse.report.parts import Figure, Section, Subject, column_of, shown

_ANOTHER_GAME = " The paper's figures come from a different game, so they give context and no more."


def _board(subject: Subject, run: str) -> str:
    """The runs and readers to show: each reader's latest, unless one run was asked for."""
    if run == subject.pinned:
        return f"(SELECT *, 1 AS place FROM recovery_macro WHERE run_id = {literal(run)} AND split = 'test')"
    return f"leaderboard WHERE game = {literal(subject.game)}"


def _table(subject: Subject, readers: dict[str, Rows]) -> Rows:
    table = []
    for reader_id, rows in readers.items():
        first, paper = rows[0], subject.extras.published.recovery.get(rows[0]["reader"], {})
        line = {"reader": reader_id, "read": first["read"], "unread": first["unread"]}
        for row in rows:
            cell = f"{shown(row['rho'])}\n[{shown(row['rho_lo'])},\xa0{shown(row['rho_hi'])}]"
            published = f"\npaper {shown(paper[row['trait']])}" if row["trait"] in paper else ""
            line[row["trait"]] = cell + published
        line |= {"macro ρ": first["macro_rho"], "macro MAE": first["macro_mae"]}
        table.append(
            line | ({"paper's ρ": paper.get("macro")} if subject.extras.published.recovery else {})
        )
    return table


def _scatter(subject: Subject, best: Rows) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        axes.axline((rows[0]["truth"],) * 2, slope=1, color=GREY, linewidth=1)
        truth, estimate = column_of(rows, "truth"), column_of(rows, "estimate")
        axes.scatter(truth, estimate, s=6, color=BLUE, alpha=0.4, lw=0, rasterized=True)
        axes.set(xlabel="truth", ylabel="estimate")

    run, reader = best[0]["run_id"], best[0]["reader_id"]
    sql, rows = subject.query(f"""
        SELECT trait, truth, estimate
        FROM scored_readings JOIN run_traits USING (run_id, trait)
        WHERE run_id = {literal(run)} AND reader_id = {literal(reader)} AND split = 'test'
        ORDER BY position, session_id""")
    caption = "One point for each test player. A perfect reader would put them all on the line."
    image = panels(grouped(rows, "trait"), draw)
    return Figure(f"Estimate against truth: {reader}", caption, sql, image=image)


def _in_words(readers: list[Rows]) -> list[str]:
    """`readers` has each one's rows, the highest first."""
    best, first = readers[0], readers[0][0]
    rivals = [own[0] for own in readers[1:] if own[0]["place"] is not None]
    tied = [
        row["reader_id"] for row in rivals if not is_ahead(first, row, len(rivals), "macro_rho")
    ]
    if tied:
        lead = f"{first['reader_id']} scores highest, but is not told apart from {listed(tied)}."
    else:
        lead = f"The {'best' if rivals else 'only ranked'} reader is {first['reader_id']}."
    findings = [
        f"{lead} On {shown(first['read'])} players whom it had not seen, its ranking agrees with the truth at "
        f"ρ = {shown(first['macro_rho'])} ({shown(first['macro_rho_lo'])} to {shown(first['macro_rho_hi'])}; 1 is "
        f"perfect and 0 is chance), and it is off by {shown(first['macro_mae'])} on average, in the traits' own units."
    ]
    ranked = sorted((row for row in best if row["rho"] is not None), key=lambda row: row["rho"])
    if len(ranked) > 1 and is_ahead(ranked[-1], ranked[0], math.comb(len(ranked), 2)):
        findings.append(
            f"It reads {ranked[-1]['trait']} (ρ = {shown(ranked[-1]['rho'])}) better than "
            f"{ranked[0]['trait']} (ρ = {shown(ranked[0]['rho'])})."
        )
    return findings


def _probe(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(f"""
        SELECT split AS level, trait, 'signature' AS reader, n, rho, NULL AS mae
        FROM signature_recovery WHERE run_id = {literal(run)}
        UNION ALL
        SELECT split, trait, reader_id, n, rho, mae FROM recovery WHERE run_id = {literal(run)}
        ORDER BY level, rho DESC NULLS LAST, reader""")
    caption = (
        "A level built to offer one trait its chance. Each session is read after training on the "
        "others, and `signature` is the raw measure with no reader."
    )
    if paper := subject.extras.published.probe:
        rows = [{**row, "paper's ρ": paper.get(row["reader"])} for row in rows]
        caption += _ANOTHER_GAME
    return Figure("The probe level", caption, sql, table=rows)


def section(subject: Subject) -> Section:
    part = Section("How well readers recover them")
    if run := subject.runs.get("recovery"):
        sql, rows = subject.query(f"""
            WITH board AS (FROM {_board(subject, run)})
            SELECT run_id, reader_id, board.reader, board.n AS read, board.n_unread AS unread,
                   board.rho AS macro_rho, board.mae AS macro_mae,
                   board.rho_lo AS macro_rho_lo, board.rho_hi AS macro_rho_hi, place,
                   trait, recovery.rho, recovery.rho_lo, recovery.rho_hi
            FROM board JOIN recovery USING (run_id, reader_id) JOIN run_traits USING (run_id, trait)
            WHERE recovery.split = 'test'
            ORDER BY place IS NULL, macro_rho DESC NULLS LAST, reader_id, position""")
        readers = grouped(rows, "reader_id")
        best = next(iter(readers.values()))
        caption = (
            "Spearman's ρ between estimate and truth, with its 95% interval. For the feature readers, that allows for "
            "the luck of the training sample. Those of other test sets come last."
        )
        caption += _ANOTHER_GAME if subject.extras.published.recovery else ""
        part.findings += _in_words(list(readers.values()))
        part.figures += [Figure("Readers", caption, sql, table=_table(subject, readers))]
        part.figures += [_scatter(subject, best)]
    if run := subject.runs.get("probe"):
        part.figures.append(_probe(subject, run))
    return part
