"""The report's section on what recording the offers is worth."""

from warehouse.report.charts import Ranges, marks
from warehouse.report.findings import Rows, grouped, is_clear, listed
from warehouse.report.parts import Section, Subject, any_of
from warehouse.report.wording import reader_name, said


def _in_words(reader: str, rows: Rows, looks: int) -> str:
    lost = [
        said("{trait} (ρ falls from {rho_full} to {rho_stripped})", row)
        for row in rows
        if is_clear(row["change"], row["change_hi"], looks) and row["change"] < 0
    ]
    if not lost:
        return f"It is not shown to help {reader_name(reader)}, which reads every trait about as well without it."
    return f"It helps {reader_name(reader)}, which is worse without it at ranking players by {listed(lost)}."


def section(subject: Subject) -> Section:
    part = Section("Is it worth recording what was on offer?")
    if not (run := subject.of("ablation")):
        return part
    like = (
        f"(game, game_version, seed) IN (SELECT (game, game_version, seed) FROM runs WHERE {run})"
    )
    largest = subject.workspace.rows(f"""
        SELECT arg_max(run_id, (n, finished_at)) AS run_id FROM ablation
        JOIN (FROM runs WHERE {run if subject.pinned else like}) USING (run_id) GROUP BY reader_id""")
    query = subject.query(f"""
        SELECT reader_id, trait, n, rho_full, rho_stripped, change, change_lo, change_hi
        FROM ablation JOIN run_traits USING (run_id, trait) JOIN run_finishes USING (run_id)
        WHERE {any_of("run_id", sorted(row["run_id"] for row in largest))}
        QUALIFY rank() OVER (PARTITION BY reader_id ORDER BY n DESC, finished_at DESC) = 1
        ORDER BY reader_id, position""")
    paper, readers = subject.extras.published.ablation, grouped(query.rows, "reader_id")
    part.findings += [_in_words(reader, own, len(query.rows)) for reader, own in readers.items()]
    caption = "The change in ρ when the same sessions lose all record of what was declined, with its 95% interval."
    if paper:
        caption += (
            " In the paper, a language model's changed by "
            f"{listed([said('{v:+.2f} for {k}', {'k': k, 'v': v}) for k, v in paper.items()])}."
        )
    charts = (
        Ranges(marks(own, "{trait}", "change"), reader_name(reader), "+.3f", reference=0)
        for reader, own in readers.items()
    )
    part.add("Reading without the offers", caption, query, charts, detail=True)
    return part
