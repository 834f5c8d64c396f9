"""The leaderboard: how well each reader estimates the traits of new bots from one session."""

from collections.abc import Iterator

from warehouse.query.catalog import literal
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import MOST_CARD_ROWS, Answer, Query, Section, Topic
from warehouse.report.page.charts import MOST_DOTS, Ranges, estimates_against_truth, marks
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import listed, reader_name

_QUESTION = "How well can a player be read?"


def _scores(results: GameResults) -> Query:
    """A row for each reader and trait. The query names each reader's run, so it gives the same rows later."""
    if results.pinned:
        board = f"""SELECT run_id, reader_id, 1 AS place FROM recovery_macro
                    WHERE {results.in_run("recovery")} AND split = 'test'"""
    else:
        board = f"SELECT run_id, reader_id, place FROM leaderboard WHERE {results.in_game}"
    entries = ", ".join(
        f"({literal(row['run_id'])}, {literal(row['reader_id'])}, {row['place'] is not None})"
        for row in results.workspace.rows(f"{board} ORDER BY place, reader_id")
    )
    return results.query(f"""
        SELECT run_id, reader_id, m.reader, is_ranked, learnt_from, m.n AS bots_read, m.n_unread AS bots_unread,
               m.rho AS macro_rho, m.rho_lo AS macro_rho_lo, m.rho_hi AS macro_rho_hi, m.mae AS macro_mae,
               trait, t.rho, t.rho_lo, t.rho_hi
        FROM (VALUES {entries or "(NULL, NULL, NULL)"}) AS board (run_id, reader_id, is_ranked)
        JOIN recovery_macro AS m USING (run_id, reader_id) JOIN recovery AS t USING (run_id, reader_id, split)
        JOIN run_traits USING (run_id, trait) JOIN _training_sizes USING (run_id, reader_id)
        WHERE split = 'test' ORDER BY NOT is_ranked, macro_rho DESC NULLS LAST, reader_id, position""")


def _leads(results: GameResults) -> Query:
    query = results.query(f"""
        FROM _reader_leads WHERE {results.in_game} AND board = {literal(results.pinned or "leaderboard")}
        ORDER BY place""")
    best_runs = [row["best_run_id"] for row in query.rows]
    return query._replace(run_ids=list(dict.fromkeys([*best_runs, *query.run_ids])))


def _in_words(best: Rows, leads: Rows) -> Iterator[str]:
    """`best` has the highest-scoring reader's row for each trait."""
    name = reader_name(best[0]["reader_id"])
    if best[0]["macro_rho"] is None:
        yield "No reader ranks the bots in every trait, because some estimates never vary."
        return
    yield fill(
        "From one session of each of {bots_read} new bots, {reader_id!r} ranks them at ρ = "
        "{macro_rho:.3f} with the truth, averaged over the traits "
        "(95% confidence interval {macro_rho_lo:.3f} to {macro_rho_hi:.3f}).",
        best[0],
    )
    tied = [reader_name(row["reader_id"]) for row in leads if row["verdict"] == "not distinguished"]
    if tied:
        yield f"That is the highest score, but {name} is not distinguished from {listed(tied)}."
    elif leads:
        yield f"The best reader is {name}: its lead over each of the others is clear."
    else:
        yield f"No other reader is ranked on the same bots as {name}."
    if len(best) > 1:
        lowest, highest = min(best, key=_rho), max(best, key=_rho)
        yield (
            f"Its ρ runs from {fill('{rho} for {trait}', lowest)} "
            f"to {fill('{rho} for {trait}', highest)}."
        )


def _rho(row: Row) -> float:
    """For sorting. An undefined ρ counts as the worst."""
    return -1.0 if row["rho"] is None else row["rho"]


def _of_widest_interval(results: GameResults, best: Row) -> str:
    """If the best reader gives no intervals, another's show what one session can tell."""
    widest = results.workspace.rows(f"""
        FROM _interval_widths WHERE run_id = {literal(best["run_id"])}
        ORDER BY reader_id = {literal(best["reader_id"])} DESC, width_share DESC, trait LIMIT 1""")
    if not widest:
        return ""
    return fill(
        "One session leaves some doubt: for {trait}, the 90% credible interval of {reader_id!r} "
        "spans {width_share:.0%} of the trait's range.",
        widest[0],
    )


def _answer(best: Rows, but: str) -> Answer:
    worst_first = sorted(best, key=_rho)[:MOST_CARD_ROWS]
    words = fill(
        "is the mean rank correlation between estimated and true traits, "
        "from one session of each of {bots_read} new bots.",
        best[0],
    )
    chart = Ranges(marks(worst_first, "{trait}", "rho"), span=[1], bars=True)
    return Answer(Topic.READERS, _QUESTION, fill("{macro_rho}", best[0]), words, chart, but)


def _add_estimates(results: GameResults, best: Row, section: Section) -> None:
    query = results.query(f"""
        SELECT trait, truth, estimate FROM scored_readings JOIN run_traits USING (run_id, trait)
        WHERE run_id = {literal(best["run_id"])} AND reader_id = {literal(best["reader_id"])} AND split = 'test'
        ORDER BY position, session_id""")
    section.add_figure(
        f"Estimates against true values, by {reader_name(best['reader_id'])}",
        f"Each dot is a bot, for up to {MOST_DOTS}. A perfect reader would put them all on the line.",
        query,
        charts=[
            estimates_against_truth(rows, trait)
            for trait, rows in grouped(query.rows, "trait").items()
        ],
    )


def _add_ranking(scores: Query, leads: Query, section: Section) -> None:
    readers = [rows[0] for rows in grouped(scores.rows, "reader_id").values()]
    charts = [
        Ranges(
            marks(rows, "{reader_id!r}", "macro_rho"),
            title="" if is_ranked else "Tested on other bots, and so not comparable",
            form=".3f",
            span=[0, 1],
        )
        for is_ranked, rows in grouped(readers, "is_ranked").items()
    ]
    section.add_figure(
        "The readers",
        "Each dot is ρ between estimate and truth, averaged over the traits, with its 95% confidence "
        "interval. Two readers can differ although their intervals overlap, if both read the same bots.",
        scores,
        charts=charts,
    )
    if leads.rows:
        section.add_figure(
            f"The lead of {reader_name(leads.rows[0]['best_id'])} over each other reader",
            "The differences in ρ are paired, and have simultaneous 95% confidence intervals.",
            leads,
            columns={
                "Other reader": "{reader_id!r}",
                "Lead in ρ": with_interval("lead", "+.3f", "simultaneous_"),
                "Verdict on the other reader": "{verdict}",
            },
        )


def _add_details(results: GameResults, scores: Query, section: Section) -> None:
    published = results.extras.published.recovery
    columns = {
        "Reader": "{reader_id!r}",
        "Learnt from": "{learnt_from}",
        "Bots read": "{bots_read}",
        "Bots unread": "{bots_unread}",
        "ρ": with_interval("macro_rho", ".3f"),
        "Mean absolute error": "{macro_mae:any}",
    }
    if published:
        columns["ρ in the paper"] = "{published}"
    readers = scores._replace(rows=[rows[0] for rows in grouped(scores.rows, "reader_id").values()])
    section.add_figure(
        "Each reader's training and error",
        "For a reader that learns from a few hundred sessions, the 95% confidence interval also allows "
        "for the luck of that sample. The error is averaged over the traits, in their own units.",
        readers.labelled(published=lambda row: published.get(row["reader"], {}).get("macro")),
        columns=columns,
        is_detail=True,
    )
    section.add_figure(
        "The readers, trait by trait",
        "Each dot is ρ between estimate and truth, with its 95% confidence interval.",
        scores,
        charts=[
            Ranges(marks(rows, "{reader_id!r}", "rho"), title=trait, span=[0, 1])
            for trait, rows in grouped(scores.rows, "trait").items()
        ],
        is_detail=True,
    )


def _add_leaderboard(results: GameResults, section: Section) -> None:
    scores = _scores(results)
    if not scores.rows:
        return
    best, leads = next(iter(grouped(scores.rows, "reader_id").values())), _leads(results)
    uncertainty = _of_widest_interval(results, best[0])
    section.findings += _in_words(best, leads.rows)
    if uncertainty:
        section.findings.append(uncertainty)
    if best[0]["macro_rho"] is not None:
        section.answers.append(_answer(best, uncertainty))
    _add_estimates(results, best[0], section)
    _add_ranking(scores, leads, section)
    _add_details(results, scores, section)


def _add_probe(results: GameResults, section: Section) -> None:
    run, published = results.in_run("probe"), results.extras.published.probe
    query = results.query(f"""
        SELECT trait, 'signature' AS reader_id, n, rho FROM signature_recovery WHERE {run}
        UNION ALL SELECT trait, reader_id, n, rho FROM recovery WHERE {run}
        ORDER BY rho DESC NULLS LAST, reader_id""")
    section.add_figure(
        "The readers on a probe",
        "Each session was read after training on the others. The row `signature` is the trait's "
        "signature itself, with no reader.",
        query.labelled(published=lambda row: published.get(row["reader_id"])),
        columns={
            "Reader": "{reader_id!r}",
            "Trait": "{trait}",
            "ρ": "{rho}",
            "ρ in the paper": "{published}",
        },
        is_detail=True,
    )
    if query.rows and not section.findings:
        section.findings.append(
            fill("On its probe, the highest ρ with the truth for {trait} is {rho}.", query.rows[0])
        )


def readers_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "recovery" in results.runs:
        _add_leaderboard(results, section)
    if "probe" in results.runs:
        _add_probe(results, section)
    return section
