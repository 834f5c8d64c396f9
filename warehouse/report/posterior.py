"""The report's section on whether the posterior reader knows what it does not know."""

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import BLUE, GREY, chart, lines, panels
from warehouse.report.findings import Rows, grouped
from warehouse.report.parts import Figure, Section, Subject, column_of, shown


def _coverage(subject: Subject, held_out: str, part: Section) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        names = [f"{row['subset']} (±{row['width'] / 2:.2f})" for row in rows]
        axes.axvline(0.9, color=GREY, linewidth=1)
        axes.hlines(
            names, column_of(rows, "coverage_lo"), column_of(rows, "coverage_hi"), color=BLUE
        )
        axes.plot(column_of(rows, "coverage"), names, "o", markersize=3, color=BLUE)
        axes.set(xlabel="coverage", ylim=(len(rows) - 0.5, -0.5))

    sql, rows = subject.query(f"""
        SELECT trait, grouped_by, subset, n, coverage, coverage_lo, coverage_hi, width
        FROM coverage WHERE {held_out} ORDER BY trait, grouped_by, try_cast(subset[:-3] AS DOUBLE), subset""")
    overall = [row["coverage"] for row in rows if row["grouped_by"] == "all"]
    part.findings.append(
        f"The posterior reader's 90% intervals hold the truth {min(overall):.0%} to {max(overall):.0%} "
        "of the time, on new players and levels."
    )
    caption = "How often the 90% interval holds the truth in each group, with its mean half-width."
    return Figure("Coverage", caption, sql, panels(grouped(rows, "trait"), draw, size=(2.7, 3.4)))


def _ranks(subject: Subject, held_out: str) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        axes.axhspan(rows[0]["usual_lo"], rows[0]["usual_hi"], color=GREY, alpha=0.3, lw=0)
        axes.bar(column_of(rows, "rank"), column_of(rows, "share"), color=BLUE, alpha=0.7)
        axes.set(xlabel="deciles below the truth", ylabel="share")

    sql, rows = subject.query(f"FROM rank_calibration WHERE {held_out} ORDER BY trait, rank")
    caption = (
        "Flat if calibrated, and mostly inside the grey band. A U is overconfident, a hill timid."
    )
    return Figure(
        "Rank calibration", caption, sql, panels(grouped(rows, "trait"), draw, size=(2.5, 2.0))
    )


def _contraction(subject: Subject, held_out: str) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        x, y = column_of(rows, "contraction"), column_of(rows, "z")
        axes.scatter(x, y, s=4, color=BLUE, alpha=0.3, lw=0, rasterized=True)
        axes.set(xlabel="contraction", ylabel="z-score", xlim=(0, 1), ylim=(-5, 5))

    sql, rows = subject.query(
        f"SELECT trait, contraction, z FROM posterior_checks WHERE {held_out} ORDER BY ALL"
    )
    caption = "The share of the prior's variance that a session removes, against its error in SDs."
    return Figure(
        "Contraction", caption, sql, panels(grouped(rows, "trait"), draw, size=(2.5, 2.0))
    )


def _alarms(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(
        f"SELECT split, n, rang, rang_lo, rang_hi FROM alarms WHERE run_id = {run} ORDER BY 1"
    )
    caption = "It should ring for an idle ship and random controls, and seldom for `held-out` bots."
    return Figure("The alarm", caption, sql, table=rows)


def _transfer(subject: Subject, run: str) -> list[Figure]:
    sql, rows = subject.query(f"""
        SELECT reader_id, split, rho, mae FROM recovery_macro WHERE run_id = {run}
        ORDER BY split <> 'test', split, rho DESC NULLS LAST""")
    cells = [
        {
            "reader": reader,
            **{r["split"]: f"{shown(r['rho'])} ({shown(r['mae'])})" for r in results},
        }
        for reader, results in grouped(rows, "reader_id").items()
    ]
    caption = (
        "Macro ρ, with the mean absolute error in brackets. `test` is the standard level. `featreg-large` "
        "trains on the posterior's sessions, and `level-only` sees no play, so it should score near 0."
    )
    paired_sql, paired = subject.query(f"""
        SELECT split, baseline_id, rho_change, rho_change_lo AS rho_lo, rho_change_hi AS rho_hi,
               mae_change, mae_change_lo AS mae_lo, mae_change_hi AS mae_hi
        FROM recovery_differences WHERE run_id = {run} AND trait IS NULL ORDER BY ALL""")
    return [
        Figure("Transfer", caption, sql, table=cells),
        Figure(
            "The posterior less other readers",
            "Paired, with 95% intervals.",
            paired_sql,
            table=paired,
            digits=3,
        ),
    ]


def _probing(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(f"""
        SELECT arm, seconds, error FROM probing WHERE run_id = {run} ORDER BY arm <> 'chosen', arm, round""")
    caption = "The profile's error as short probes add up: chosen for each player, or one repeated."
    image = chart(lambda axes: lines(axes, rows, "arm", "seconds", "error"), 6.5, 3.2, legend=True)
    return Figure("Asking the right question next", caption, sql, image)


def section(subject: Subject) -> Section:
    part, runs = Section("How sure the reader is"), {k: literal(v) for k, v in subject.runs.items()}
    if run := runs.get("diagnostics"):
        held_out = f"run_id = {run} AND split = 'held-out'"
        part.figures += [_coverage(subject, held_out, part), _ranks(subject, held_out)]
        part.figures += [_contraction(subject, held_out), _alarms(subject, run)]
    if run := runs.get("transfer"):
        part.figures += _transfer(subject, run)
    if run := runs.get("probing"):
        part.figures.append(_probing(subject, run))
    return part
