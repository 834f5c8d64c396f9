"""Language models: what they cost, how they failed, and what they said."""

from warehouse.query.catalog import literal
from warehouse.report.findings.model_play import of_model_play
from warehouse.report.game_results import GameResults, any_of
from warehouse.report.page.blocks import Section
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.phrases import counted

_REASONS_FOR_EACH_READER = 3


def _add_cost(results: GameResults, in_runs: str, section: Section) -> None:
    query = results.query(f"""
        SELECT model, attempts, c.answered, input_tokens, output_tokens, cost, cost_complete, median_s, p95_s,
               sum(c.answered) OVER () AS all_answered,
               sum(coalesce(input_tokens, 0) + coalesce(output_tokens, 0)) OVER () AS all_tokens
        FROM llm_cost AS c LEFT JOIN llm_latency USING (run_id, endpoint, model)
        WHERE {in_runs} ORDER BY model, run_id""")
    section.findings += [
        f"They answered {counted(row['all_answered'], 'request')}, "
        f"which used {counted(row['all_tokens'], 'token')}."
        for row in query.rows[:1]
    ]
    section.add_figure(
        "Cost and waiting",
        "Each row is one run, at the prices that it was given. An answer that was already stored is free.",
        query,
        columns={
            "Model": "{model}",
            "Attempts answered": "{answered} of {attempts}",
            "Tokens in": "{input_tokens}",
            "Tokens out": "{output_tokens}",
            "Cost": "{cost:any}",
            "Is the cost complete?": "{cost_complete}",
            "Median wait": "{median_s} s",
            "95th percentile": "{p95_s} s",
        },
    )
    section.add_figure(
        "Failures",
        "A failed attempt is tried again where that can help, and it is never scored.",
        results.query(
            f"FROM llm_failures WHERE {in_runs} ORDER BY model, run_id, attempts DESC, cause"
        ),
        columns={"Model": "{model}", "Cause": "{cause!w}", "Attempts": "{attempts} ({share:.0%})"},
        is_detail=True,
    )


def _add_readings(results: GameResults, in_runs: str, section: Section) -> None:
    reasons = results.query(f"""
        SELECT reader_id, session_id, any_value(rationale) AS rationale FROM llm_scores
        WHERE {in_runs} AND repeat = 0 GROUP BY reader_id, session_id
        QUALIFY row_number() OVER (PARTITION BY reader_id ORDER BY session_id) <= {_REASONS_FOR_EACH_READER}
        ORDER BY reader_id, session_id""")
    section.add_figure(
        "Some of the reasons given",
        "These are the model's own words, which may not be why it gave its scores.",
        reasons,
        columns={"Reader": "{reader_id!r}", "It said": "{rationale}"},
    )
    section.add_figure(
        "Agreement between repeats",
        "The same session was read several times. The intraclass correlation is 1 if the repeats "
        "agree perfectly, and 0 if they agree no better than different sessions do.",
        results.query(f"FROM llm_agreement WHERE {in_runs} ORDER BY reader_id, trait"),
        columns={
            "Reader": "{reader_id!r}",
            "Trait": "{trait}",
            "Repeats": "{repeats}",
            "Their standard deviation": "{within_sd:any}",
            "Intraclass correlation": "{icc}",
        },
        is_detail=True,
    )


def language_models_section(results: GameResults) -> Section:
    section = Section("What did language models cost, and what did they say?")
    shown = f"run_id = {literal(results.pinned)}" if results.pinned else results.in_game
    paid = results.workspace.rows(f"""
        SELECT DISTINCT run_id FROM llm_attempts SEMI JOIN (FROM runs WHERE {shown}) USING (run_id)
        ORDER BY run_id""")
    if not paid:
        return section
    _add_cost(results, any_of("run_id", (row["run_id"] for row in paid)), section)
    if "model-play" in results.runs:
        section.findings += of_model_play(results.workspace, results.runs["model-play"])
    board = results.workspace.rows(f"FROM leaderboard WHERE {shown}")
    section.findings += [
        fill(
            "The reader {reader_id!r} left {n_unread} sessions unread, and its score covers the rest.",
            row,
        )
        for row in board
        if row["reader"] == "llm" and row["n_unread"]
    ]
    _add_readings(results, any_of("run_id", (row["run_id"] for row in board)), section)
    return section
