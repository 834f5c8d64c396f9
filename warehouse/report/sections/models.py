"""The report's section on language models: what they cost, how they failed, and what they said."""

from warehouse.report.parts import Section, Subject, any_of
from warehouse.report.play_findings import of_model_play
from warehouse.report.wording import counted, said


def section(subject: Subject) -> Section:
    part = Section("What did language models cost, and say?")
    only = f"{subject.own} AND " + (
        any_of("run_id", [subject.pinned]) if subject.pinned else "true"
    )
    spent = subject.workspace.rows(
        f"SELECT DISTINCT run_id FROM llm_attempts SEMI JOIN (FROM runs WHERE {only}) USING (run_id) ORDER BY 1"
    )
    if not spent:
        return part
    runs, board = (
        any_of("run_id", (row["run_id"] for row in spent)),
        subject.workspace.rows(f"FROM leaderboard WHERE {only}"),
    )
    scored = any_of("run_id", (row["run_id"] for row in board))
    cost = subject.query(f"""
        SELECT model, attempts, llm_cost.answered, input_tokens, output_tokens, cost, cost_complete, median_s, p95_s
        FROM llm_cost LEFT JOIN llm_latency USING (run_id, endpoint, model) WHERE {runs} ORDER BY model, run_id""")
    tokens = sum((row["input_tokens"] or 0) + (row["output_tokens"] or 0) for row in cost.rows)
    part.findings.append(
        f"They answered {counted(sum(row['answered'] for row in cost.rows), 'request')}, for {tokens:,} tokens."
    )
    if "model-play" in subject.runs:
        part.findings += of_model_play(subject.workspace, subject.runs["model-play"])
    part.findings += [
        said("{reader_id!r} left {n_unread} sessions unread. Its score covers the rest.", row)
        for row in board
        if row["reader"] == "llm" and row["n_unread"]
    ]
    columns = {
        "Model": "{model}",
        "Answered": "{answered} of {attempts}",
        "Tokens in": "{input_tokens}",
        "Tokens out": "{output_tokens}",
    }
    columns |= {
        "Cost": "{cost}",
        "All priced": "{cost_complete}",
        "Usual wait": "{median_s} s",
        "Slowest 5%": "{p95_s} s",
    }
    part.add(
        "Cost and waiting",
        "Each run, at the prices that it was given. A stored answer is free.",
        cost,
        columns=columns,
    )
    rationales = subject.query(f"""
        SELECT reader_id, session_id, any_value(rationale) AS rationale FROM llm_scores WHERE {scored} AND repeat = 0
        GROUP BY reader_id, session_id QUALIFY row_number() OVER (PARTITION BY reader_id ORDER BY session_id) <= 3
        ORDER BY reader_id, session_id""")
    caption = "The model's own words, which may not be why it gave its scores."
    part.add(
        "Some reasons",
        caption,
        rationales,
        columns={"Reader": "{reader_id!r}", "It said": "{rationale}"},
    )
    failures = subject.query(
        f"FROM llm_failures WHERE {runs} ORDER BY model, run_id, attempts DESC, cause"
    )
    columns = {"Model": "{model}", "Cause": "{cause!w}", "Attempts": "{attempts} ({share:.0%})"}
    part.add(
        "Failures",
        "A failed attempt is tried again where that can help, and is never scored.",
        failures,
        columns=columns,
        detail=True,
    )
    agreement = subject.query(f"FROM llm_agreement WHERE {scored} ORDER BY reader_id, trait")
    columns = {
        "Reader": "{reader_id!r}",
        "Trait": "{trait}",
        "Reads of each": "{repeats}",
        "Their spread": "{within_sd}",
        "Agreement": "{icc}",
    }
    part.add(
        "Agreement between repeats",
        "How far separate reads of one session differ. 1 is perfect agreement.",
        agreement,
        columns=columns,
        detail=True,
    )
    return part
