"""The report's section on how well readers recover the traits."""

import math

from warehouse.query.catalog import literal
from warehouse.report.charts import Plot, Ranges, marks, series
from warehouse.report.findings import Rows, grouped, is_ahead, listed
from warehouse.report.parts import Answer, Query, Section, Subject
from warehouse.report.wording import reader_name, said, spread

_QUESTION = "How well can a player be read?"
# The feature readers describe their training in the same words, whatever its size.
LEARNT_FROM = """CASE
    WHEN reader = 'posterior' THEN (
        SELECT format('{:,} simulated sessions', arg_max((provenance::JSON ->> 'sessions')::INT, fitted_at))
        FROM reader_models AS m JOIN runs AS r USING (game, game_version)
        WHERE r.run_id = scored.run_id AND m.reader_id = 'posterior' AND fitted_at < r.finished_at)
    WHEN trained_on LIKE '%random players on the level read' THEN (
        SELECT format('{:,} simulated sessions', nullif(count(*), 0)) FROM run_sessions AS s
        WHERE s.run_id = scored.run_id AND s.split = 'train')
    ELSE trained_on END"""


def _board(subject: Subject) -> Query:
    """The query names each reader's run, so that it gives the same rows later."""
    run = subject.of("recovery")
    ranked = f"SELECT run_id, reader_id, place FROM leaderboard WHERE {subject.own}"
    if subject.pinned:
        ranked = f"SELECT run_id, reader_id, 1 AS place FROM recovery_macro WHERE {run} AND split = 'test'"
    rows = subject.workspace.rows(f"{ranked} ORDER BY place, reader_id")
    board = ", ".join(
        f"({literal(r['run_id'])}, {literal(r['reader_id'])}, {r['place'] is not None})"
        for r in rows
    )
    return subject.query(f"""
        WITH scored AS (
            FROM (VALUES {board or "(NULL, NULL, NULL)"}) AS board (run_id, reader_id, ranked)
            JOIN recovery_macro USING (run_id, reader_id) JOIN (SELECT reader_id, trained_on
            FROM reader_configs) USING (reader_id)
            WHERE split = 'test')
        SELECT run_id, reader_id, scored.reader, ranked, scored.n AS read, scored.n_unread AS unread,
               scored.rho AS macro_rho, scored.rho_lo AS macro_rho_lo, scored.rho_hi AS macro_rho_hi,
               scored.mae AS macro_mae, trait, t.rho, t.rho_lo, t.rho_hi, learnt_from
        FROM (SELECT *, {LEARNT_FROM} AS learnt_from FROM scored) AS scored
        JOIN recovery AS t USING (run_id, reader_id, split) JOIN run_traits USING (run_id, trait)
        ORDER BY NOT ranked, macro_rho DESC NULLS LAST, reader_id, position""")


def _in_words(readers: list[Rows]) -> list[str]:
    """`readers` has each one's rows, the highest first."""
    best, first = readers[0], readers[0][0]
    rivals = [own[0] for own in readers[1:] if own[0]["ranked"]]
    tied = [
        reader_name(r["reader_id"])
        for r in rivals
        if not is_ahead(first, r, len(rivals), "macro_rho")
    ]
    name = reader_name(first["reader_id"])
    lead = f"The {'best' if rivals else 'only ranked'} reader is {name}."
    findings = [
        said(
            (
                f"On {{read}} bots that it had not seen, a reader ranks them as the "
                f"truth does at ρ = {spread('macro_rho', '.3f')}."
            ),
            first,
        ),
        (f"{name} scores highest, but is not told apart from {listed(tied)}." if tied else lead)
        + said(" It is off by {macro_mae} on average, in the traits' own units.", first),
    ]
    ranked = sorted((row for row in best if row["rho"] is not None), key=lambda row: row["rho"])
    if len(ranked) > 1 and is_ahead(ranked[-1], ranked[0], math.comb(len(ranked), 2)):
        most, least = (said("{trait} (ρ = {rho})", row) for row in (ranked[-1], ranked[0]))
        findings.append(f"It reads {most} better than {least}.")
    return findings


def scatters(rows: Rows) -> list[Plot]:
    return [
        Plot(
            [series(own, "truth", "estimate", style="dots")],
            "the truth",
            "the estimate",
            trait,
            diagonal=True,
        )
        for trait, own in grouped(rows, "trait").items()
    ]


def _add_best(subject: Subject, part: Section, best: Rows) -> None:
    own = f"run_id = {literal(best[0]['run_id'])} AND reader_id = {literal(best[0]['reader_id'])} AND split = 'test'"
    scored = subject.query(f"""
        SELECT trait, truth, estimate, hi - lo AS width FROM scored_readings JOIN run_traits USING (run_id, trait)
        WHERE {own} ORDER BY position, session_id""")
    caption = "A dot for each bot, up to 600. A perfect reader would put them all on the line."
    part.add(
        f"What {reader_name(best[0]['reader_id'])} makes of one session",
        caption,
        scored,
        scatters(scored.rows),
    )
    # The best reader may give no intervals, and then another's say what one session can tell.
    widest = subject.workspace.rows(f"""
        SELECT trait, avg(hi - lo) / nullif(max(truth) - min(truth), 0) AS width FROM scored_readings
        WHERE run_id = {literal(best[0]["run_id"])} AND split = 'test'
        GROUP BY reader_id, trait HAVING width IS NOT NULL
        ORDER BY reader_id = {literal(best[0]["reader_id"])} DESC, width DESC, trait LIMIT 1""")
    doubt = (
        "One session leaves doubt: for {trait}, the likely range spans {width:.0%} of the scale."
    )
    but = said(doubt, widest[0]) if widest else ""
    part.findings += [but] * bool(but)
    words = said(
        "is how well one session ranks {read} new bots. 1 is perfect, and 0 is chance.", best[0]
    )
    chart = Ranges(marks(best[:5], "{trait}", "rho"), span=(1,), bars=True)
    part.answers.append(Answer(31, _QUESTION, said("{macro_rho}", best[0]), words, chart, but))


def _add_all(subject: Subject, part: Section, board: Query) -> None:
    paper, firsts = (
        subject.extras.published.recovery,
        [own[0] for own in grouped(board.rows, "reader_id").values()],
    )
    charts = [
        Ranges(marks(rows, "{reader_id!r}", "macro_rho"), title, span=(0, 1))
        for title, is_ranked in (("", True), ("Tested on other bots, so not comparable", False))
        if (rows := [row for row in firsts if row["ranked"] == is_ranked])
    ]
    part.add(
        "The readers",
        "ρ with the truth, averaged over the traits, with its 95% interval.",
        board,
        charts,
    )
    rows = [row | {"paper": paper.get(row["reader"], {}).get("macro")} for row in firsts]
    columns = {
        "Reader": "{reader_id!r}",
        "Learnt from": "{learnt_from}",
        "Bots read": "{read}",
        "Unread": "{unread}",
    }
    columns |= {"ρ": spread("macro_rho"), "Mean error": "{macro_mae}"} | (
        {"ρ in the paper": "{paper}"} if paper else {}
    )
    caption = "For readers that train on a few hundred sessions, the interval allows for the luck of that sample."
    part.add(
        "Each reader's training", caption, board._replace(rows=rows), columns=columns, detail=True
    )
    by_trait = (
        Ranges(marks(own, "{reader_id!r}", "rho"), trait, span=(0, 1))
        for trait, own in grouped(board.rows, "trait").items()
    )
    part.add(
        "Trait by trait", "ρ with the truth, and its 95% interval.", board, by_trait, detail=True
    )


def _add_probe(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"""
        SELECT trait, 'signature' AS reader_id, n, rho FROM signature_recovery WHERE {run}
        UNION ALL SELECT trait, reader_id, n, rho FROM recovery WHERE {run} ORDER BY rho DESC NULLS LAST, reader_id""")
    rows = [
        row | {"paper": subject.extras.published.probe.get(row["reader_id"])} for row in query.rows
    ]
    columns = {
        "Reader": "{reader_id!r}",
        "Trait": "{trait}",
        "ρ": "{rho}",
        "ρ in the paper": "{paper}",
    }
    caption = "Each session is read after training on the others. `signature` is the raw count, with no reader."
    part.add("On a probe", caption, query._replace(rows=rows), columns=columns, detail=True)
    part.findings = part.findings or [
        said("On its probe, {trait} is read at up to ρ = {rho}.", row) for row in rows[:1]
    ]


def section(subject: Subject) -> Section:
    part = Section(_QUESTION)
    if subject.of("recovery") and (board := _board(subject)).rows:
        readers = list(grouped(board.rows, "reader_id").values())
        part.findings += _in_words(readers)
        _add_best(subject, part, readers[0])
        _add_all(subject, part, board)
    if run := subject.of("probe"):
        _add_probe(subject, run, part)
    return part
