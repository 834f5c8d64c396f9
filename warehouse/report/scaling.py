"""The report's section on sweeps."""

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import lines, panels
from warehouse.report.findings import Rows, grouped
from warehouse.report.parts import Figure, Section, Subject

_PLOTTED = ("sessions_a_second", "efficiency", "memory_mb", "bytes_a_session")


def _speed(subject: Subject, run: str) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        lines(axes, rows, "job", "workers", "y")
        axes.set(ylim=(0, None), xticks=sorted({row["workers"] for row in rows}))

    sql, rows = subject.query(
        f"SELECT * EXCLUDE (run_id) FROM scaling WHERE run_id = {run} ORDER BY 2, 3, 1"
    )
    plotted = {
        name.replace("_", " "): [
            {**r, "y": r[name], "job": f"{r['players']:,} by {r['batch_size']}"} for r in rows
        ]
        for name in _PLOTTED
    }
    caption = (
        "Each line is a number of players and a batch size. Efficiency is against the game alone."
    )
    return Figure(
        "Throughput and cost", caption, sql, panels(plotted, draw, (2.2, 2.4), legend=True), rows
    )


def _accuracy(subject: Subject, run: str) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        lines(axes, rows, "length", "train", "rho")
        axes.set(xscale="log", xlabel="training sessions", ylabel="macro ρ")

    sql, rows = subject.query(f"""
        SELECT reader, coalesce(seconds || ' s', 'whole') AS length, train, rho
        FROM accuracy_by_data WHERE run_id = {run} ORDER BY reader, seconds, train""")
    image = panels(grouped(rows, "reader"), draw, (3.2, 2.6), legend=True)
    return Figure(
        "Accuracy against data", "Trained and tested on sessions of each length.", sql, image
    )


def section(subject: Subject) -> Section:
    part = Section("Scaling")
    if run := subject.runs.get("scaling"):
        projected = f"SELECT * EXCLUDE (run_id) FROM scaling_projection WHERE run_id = {literal(run)} ORDER BY 1"
        caption = "Projected from the measured cost at the driver, with no allowance for a network."
        part.figures += [
            _speed(subject, literal(run)),
            subject.table("A projection: where scaling stops", caption, projected),
        ]
    if run := subject.runs.get("data"):
        part.figures.append(_accuracy(subject, literal(run)))
    return part
