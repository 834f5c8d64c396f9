"""The report's section on what recording the offers is worth."""

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import BLUE, GREY, panels
from warehouse.report.findings import Rows, grouped, is_clear, listed
from warehouse.report.parts import Figure, Section, Subject, column_of, shown


def _draw(axes: Axes, rows: Rows) -> None:
    traits = column_of(rows, "trait")
    axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(traits, column_of(rows, "change_lo"), column_of(rows, "change_hi"), color=BLUE)
    axes.plot(column_of(rows, "change"), traits, "o", color=BLUE)
    axes.set(xlabel="change in ρ without offers", ylim=(len(rows) - 0.5, -0.5))


def _in_words(reader: str, rows: Rows, looks: int) -> str:
    lost = [
        f"{row['trait']} (ρ {shown(row['rho_full'])} to {shown(row['rho_stripped'])})"
        for row in rows
        if is_clear(row["change"], row["change_hi"], looks) and row["change"] < 0
    ]
    effect = f"reads {listed(lost)} worse" if lost else "reads no trait measurably worse"
    return f"Without the record of what was on offer, {reader} {effect}."


def section(subject: Subject) -> Section:
    part = Section("What the offers are worth")
    if run := subject.runs.get("ablation"):
        only = f"run_id = {literal(run)}"
        like = f"(game, game_version, seed) IN (SELECT (game, game_version, seed) FROM runs WHERE {only})"
        sql, rows = subject.query(f"""
            SELECT reader_id, trait, n, rho_full, rho_stripped, change, change_lo, change_hi
            FROM ablation JOIN run_traits USING (run_id, trait)
            JOIN (FROM runs WHERE {only if run == subject.pinned else like}) USING (run_id)
            QUALIFY finished_at = max(finished_at) OVER (PARTITION BY reader_id)
            ORDER BY reader_id, position""")
        caption = (
            "The same sessions, read from the whole record and from one without choice sets, "
            "declined offers or denominators. Intervals are paired, at 95%."
        )
        if paper := subject.extras.published.ablation:
            rows = [{**row, "paper's change": paper.get(row["trait"])} for row in rows]
            caption += " The paper's figures are for its LLM reader on a different game."
        if readers := grouped(rows, "reader_id"):
            part.findings += [_in_words(reader, own, len(rows)) for reader, own in readers.items()]
            part.figures.append(Figure("Ablation", caption, sql, panels(readers, _draw), rows))
    return part
