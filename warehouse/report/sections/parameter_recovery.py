"""Parameter recovery: whether the readers find the traits of simulated players."""

from warehouse.query.catalog import literal
from warehouse.report.findings.recovery import of_recovery
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import MOST_CARD_ROWS, Answer, Query, Section, Topic
from warehouse.report.page.charts import Mark, Ranges, estimates_against_truth
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import with_interval
from warehouse.report.wording.phrases import listed, reader_name

_QUESTION = "Can these people's traits be recovered?"
_CAPTION = (
    "ρ is between the estimates and the true values, with its 95% confidence interval. A trait is "
    "recoverable if ρ is at least 0.7 and it is confused with no other, and weak if ρ is at least 0.3. "
    "Coverage is that of the 90% credible intervals."
)


def _latest_verdicts(results: GameResults, experiment: str, split: str, first: str) -> Query:
    """Each reader's latest rows, those of the reader `first` first. The query names their runs."""
    latest = results.workspace.rows(f"""
        SELECT DISTINCT run_id, reader_id FROM recoverability
        SEMI JOIN (FROM runs WHERE {results.in_run(experiment)}) USING (game, game_version)
        WHERE latest AND split = '{split}' ORDER BY ALL""")
    pairs = ", ".join(f"({literal(row['run_id'])}, {literal(row['reader_id'])})" for row in latest)
    return results.query(f"""
        FROM _recovery_verdicts
        SEMI JOIN (VALUES {pairs or "(NULL, NULL)"}) AS shown (run_id, reader_id) USING (run_id, reader_id)
        WHERE split = '{split}' ORDER BY reader_id <> {literal(first)}, reader_id, position""")


def _verdict_in_words(row: Row) -> str:
    return f"{row['verdict']} (borderline)" if row["is_borderline"] else row["verdict"]


def _add_verdicts(query: Query, whom: str, section: Section) -> None:
    columns = {
        "Reader": "{reader_id!r}",
        "Trait": "{trait}",
        "Verdict": "{words}",
        "ρ": with_interval("rho"),
        "Contraction": "{contraction:.0%}",
        "Coverage": "{coverage:.0%}",
    }
    if any(row["confused_with"] for row in query.rows):
        columns["Confused with"] = "{confused_with}"
    if any(row["decisions_needed"] for row in query.rows):
        columns["Decisions needed"] = "{decisions_needed}"
    section.add_figure(
        "Parameter recovery",
        f"{whom} {_CAPTION}",
        query.labelled(words=_verdict_in_words),
        columns=columns,
    )


def _add_trials(results: GameResults, verdict: Row, section: Section) -> None:
    query = results.query(f"""
        SELECT trait, truth, estimate FROM recovery_trials JOIN run_traits USING (run_id, trait)
        WHERE run_id = {literal(verdict["run_id"])} AND reader_id = {literal(verdict["reader_id"])}
        ORDER BY position, player""")
    section.add_figure(
        f"Estimates against true values, by {reader_name(verdict['reader_id'])}",
        "Each dot is a bot. A perfect reader would put them all on the line.",
        query,
        charts=[
            estimates_against_truth(rows, trait)
            for trait, rows in grouped(query.rows, "trait").items()
        ],
        is_detail=True,
    )


def _answer(verdicts: Rows) -> Answer:
    weak = [row["trait"] for row in verdicts if row["verdict"] != "recoverable"]
    unsure = [r["trait"] for r in verdicts if r["is_borderline"] and r["trait"] not in weak]
    worst_first = sorted(verdicts, key=lambda row: (row["trait"] not in weak, row["rho"] or 0))
    bars = [
        Mark(row["trait"], row["rho"], tone="warn" if row["trait"] in weak else "plain")
        for row in worst_first[:MOST_CARD_ROWS]
    ]
    doubts = []
    if weak:
        doubts.append(f"Do not rank single people by their estimates of {listed(weak)}.")
    if unsure:
        doubts.append(f"The verdict is borderline for {listed(unsure)}.")
    return Answer(
        Topic.PARAMETER_RECOVERY,
        _QUESTION,
        figure=f"{len(verdicts) - len(weak)} of {len(verdicts)}",
        words="traits pass parameter recovery, on bots like these people.",
        chart=Ranges(bars, title="Rank correlation with the true value", span=[1], bars=True),
        but=" ".join(doubts),
    )


def logs_section(results: GameResults) -> Section:
    """On simulated players whose records are like those in the logs."""
    section = Section(_QUESTION)
    fitted = results.fitted_model if "log-reading" in results.runs else None
    if not fitted:
        return section
    query = _latest_verdicts(results, "log-reading", "imported", fitted["reader_id"])
    if not query.rows:
        return section
    section.findings += of_recovery(query.rows)
    source = "the fitted population" if fitted["is_hierarchical"] else "the priors"
    whom = (
        f"Bots were drawn from {source}, played as much as these people did, "
        "and were read in the same way."
    )
    _add_verdicts(query, whom, section)
    _add_trials(results, query.rows[0], section)
    in_use = [row for row in query.rows if row["reader_id"] == fitted["reader_id"]]
    if in_use:
        section.answers.append(_answer(in_use))
    return section


def priors_section(results: GameResults) -> Section:
    """On simulated players from the priors, where the admission test has left a trait in doubt."""
    section = Section("Which traits can be recovered?")
    if "recoverability" not in results.runs:
        return section
    is_in_doubt = "admission" in results.runs and results.workspace.rows(
        f"FROM admission WHERE {results.in_run('admission')} AND verdict <> 'admitted'"
    )
    if not (results.pinned or is_in_doubt):
        return section
    best = results.workspace.rows(f"FROM leaderboard WHERE {results.in_game} AND place = 1")
    query = _latest_verdicts(
        results, "recoverability", "test", best[0]["reader_id"] if best else ""
    )
    first_reader = next(iter(grouped(query.rows, "reader_id").values()), [])
    section.findings += of_recovery(first_reader)
    _add_verdicts(query, "Bots were drawn from the priors, and read from one session.", section)
    return section
