"""The report's section on which traits are measurable."""

import numpy as np
from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import BLUE, chart, panels
from warehouse.report.findings import Rows, grouped, listed, notes_on_admission
from warehouse.report.parts import Figure, Section, Subject, column_of, shown


def _verdicts(subject: Subject, run: str, title: str) -> Figure:
    sql, rows = subject.query(f"""
        SELECT trait, verdict, sureness, signature, rho, rival_rho, effective_levels AS levels, f, eta_squared,
               flagged, reason
        FROM admission WHERE run_id = {literal(run)} ORDER BY position""")
    caption = (
        "A trait is admitted if its signature follows it (C1), if no other trait or signature is "
        "tangled up with it (C2), and if at least three of its six levels can be told apart (C3). "
        "Sureness is the share of bootstrap resamples with the same verdict."
    )
    return Figure(title, caption, sql, table=rows)


def _in_words(rows: Rows) -> list[str]:
    rows = [row for row in rows if row["verdict"] != "not tested"]
    admitted = [row["trait"] for row in rows if row["verdict"] == "admitted"]
    unsure = [row["trait"] for row in rows if (row["sureness"] or 1) < 0.9]
    findings = [
        f"{len(admitted)} of {len(rows)} traits can be measured from play"
        + (f": {listed(admitted)}." if admitted else ".")
        + f" The verdict is borderline for {listed(unsure)}." * bool(unsure)
    ]
    findings += [
        f"{row['trait']} is {row['verdict']} ({row['reason']})."
        for row in rows
        if row["verdict"] != "admitted"
    ]
    flagged = [row["trait"] for row in rows if row["flagged"]]
    findings.append(
        f"Changing {listed(flagged)} also moves another trait's signature: read those with care."
        if flagged
        else "No trait disturbs another's signature enough to be flagged as cross-talk."
    )
    return findings


def _curves(subject: Subject, run: str) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        settings = column_of(rows, "setting")
        axes.fill_between(settings, column_of(rows, "q10"), column_of(rows, "q90"), alpha=0.2, lw=0)
        axes.plot(settings, column_of(rows, "mean"), "o-", color=BLUE, markersize=4)
        axes.set(xlabel="trait value", ylabel=rows[0]["signature"])

    sql, rows = subject.query(f"""
        SELECT trait, signature, setting, n, mean, q10, q90
        FROM sweep_curves JOIN run_traits USING (run_id, trait)
        WHERE run_id = {literal(run)} ORDER BY position, setting""")
    caption = (
        "Each trait's signature as that trait is swept and the others stay at their medians. The line is the "
        "mean, and the band holds the middle 80% of sessions."
    )
    image = panels(grouped(rows, "trait"), draw) if rows else None
    return Figure("Sweep curves", caption, sql, image=image)


def _heat_map(subject: Subject, run: str, traits: list[str]) -> Figure:
    def draw(axes: Axes) -> None:
        matrix = np.full((len(traits), len(traits)), np.nan)
        for row in rows:
            y, x = traits.index(row["swept_trait"]), traits.index(row["signature_of"])
            matrix[y, x] = np.nan if row["rho"] is None else row["rho"]
            colour = "white" if abs(matrix[y, x]) > 0.6 else "black"
            label = shown(row["rho"]) + (" !" if row["flagged"] else "")
            axes.text(x, y, label, ha="center", va="center", color=colour)
        axes.imshow(matrix, cmap="RdBu", vmin=-1, vmax=1, aspect="auto")
        axes.set_xticks(range(len(traits)), traits)
        axes.set_yticks(range(len(traits)), traits)
        axes.set(xlabel="signature of", ylabel="swept trait")

    sql, rows = subject.query(f"""
        SELECT swept_trait, signature_of, rho, flagged
        FROM crosstalk WHERE run_id = {literal(run)} ORDER BY swept_trait, signature_of""")
    caption = (
        "Spearman's ρ between each swept trait and every signature. Only the diagonal should be "
        "strong. Any other cell beyond ±0.5 is flagged with “!”."
    )
    size = 1.4 + len(traits), 0.8 + 0.55 * len(traits)
    return Figure("Cross-talk", caption, sql, image=chart(draw, *size))


def _collisions(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(f"""
        SELECT trait, n, neighbour_gap, random_gap, ratio
        FROM collision JOIN run_traits USING (run_id, trait)
        WHERE run_id = {literal(run)} ORDER BY position""")
    if paper := subject.extras.published.collision:
        rows = [{**row, "paper's ratio": paper.get(row["trait"])} for row in rows]
    caption = (
        "How far apart in a trait two players who look alike are, against two taken at random. "
        "A ratio near 1 would mean that the features do not identify the trait."
    )
    return Figure("Collisions", caption, sql, table=rows)


def section(subject: Subject) -> Section:
    part = Section("Which traits are measurable")
    verdicts = _verdicts(subject, run := subject.runs.get("admission", ""), "Verdicts")
    if any(row["signature"] for row in verdicts.table or ()):
        rows = verdicts.table or []
        part.findings += [*_in_words(rows), *notes_on_admission(subject.workspace, run)]
        traits = column_of(rows, "trait")
        part.figures += [verdicts, _curves(subject, run), _heat_map(subject, run, traits)]
    for experiment, run in subject.runs.items():
        if experiment.startswith("admission-"):
            family = experiment.removeprefix("admission-")
            part.figures.append(_verdicts(subject, run, f"Verdicts for the {family} bots"))
            part.findings.append(
                f"With {family} bots, {_in_words(part.figures[-1].table or [])[0]}"
            )
    if run := subject.runs.get("collision", ""):
        part.figures.append(_collisions(subject, run))
    return part
