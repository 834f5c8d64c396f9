"""The report's section on language models: what they cost, how they failed, and what they said."""

from warehouse.query.catalog import literal
from warehouse.report.parts import Figure, Section, Subject, shown


def section(subject: Subject) -> Section:
    part = Section("Language models")
    game = literal(subject.game)
    only = f" AND run_id = {literal(subject.pinned)}" if subject.pinned else ""
    runs = f"run_id IN (SELECT run_id FROM runs WHERE game = {game}{only})"
    board = f"leaderboard WHERE game = {game}{only}"
    tables = (
        (
            "Cost and latency",
            "Every run that sent requests, at the prices that it was given. A stored answer is free.",
            f"""
            SELECT model, run_id, attempts, llm_cost.answered, input_tokens, output_tokens, cost,
                   cost_complete, median_s, p95_s
            FROM llm_cost LEFT JOIN llm_latency USING (run_id, endpoint, model)
            WHERE {runs} ORDER BY model, run_id""",
        ),
        (
            "Failures",
            "A failed attempt is tried again where that can help, and is never scored.",
            f"""
            SELECT model, run_id, cause, attempts, share
            FROM llm_failures WHERE {runs} ORDER BY model, run_id, attempts DESC, cause""",
        ),
        (
            "Agreement between repeats",
            "How far independent reads of one session differ. An ICC of 1 is perfect agreement.",
            f"""
            SELECT reader_id, trait, n, repeats, within_sd, icc
            FROM llm_agreement SEMI JOIN (FROM {board}) USING (run_id, reader_id)
            ORDER BY reader_id, trait""",
        ),
        (
            "Some rationales",
            "The model's own words, which may not be why it gave its scores.",
            f"""
            SELECT reader_id, session_id, any_value(rationale) AS rationale
            FROM llm_scores SEMI JOIN (FROM {board}) USING (run_id, reader_id)
            WHERE repeat = 0 GROUP BY reader_id, session_id
            QUALIFY row_number() OVER (PARTITION BY reader_id ORDER BY session_id) <= 3
            ORDER BY reader_id, session_id""",
        ),
    )
    if not subject.workspace.rows("SELECT 1 FROM llm_attempts LIMIT 1"):
        return part
    for title, caption, query in tables:
        sql, rows = subject.query(query)
        if rows:
            part.figures.append(Figure(title, caption, sql, table=rows))
    unread = f"SELECT reader_id, n_unread FROM {board} AND reader = 'llm' AND n_unread > 0"
    part.findings += [
        f"{row['reader_id']} left {shown(row['n_unread'])} sessions unread. Its score covers the rest."
        for row in subject.query(unread).rows
    ]
    return part
