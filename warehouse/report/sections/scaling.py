"""The report's section on sweeps."""

from warehouse.report.charts import Plot, Ranges, marks, series
from warehouse.report.findings import grouped
from warehouse.report.parts import Section, Subject
from warehouse.report.wording import said


def _add_speed(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"FROM scaling WHERE {run} ORDER BY players, batch_size, workers")
    if not query.rows:
        return
    fastest = max(query.rows, key=lambda row: row["sessions_a_second"])
    part.findings.append(
        said(
            "At best, {sessions_a_second:,.0f} sessions landed a second. Workers: {workers}.",
            fastest,
        )
    )
    chart = Ranges(
        marks(
            query.rows,
            "{players} players, batches of {batch_size}, on {workers}",
            "sessions_a_second",
        ),
        form=",.0f",
        bars=True,
    )
    part.add("Sessions a second", "For each size of job and number of workers.", query, [chart])
    columns = {
        "Players": "{players}",
        "Batch": "{batch_size}",
        "Workers": "{workers}",
        "Against the game alone": "{efficiency:.0%}",
    }
    columns |= {"Memory, MB": "{memory_mb:,.0f}", "Bytes a session": "{bytes_a_session:,.0f}"}
    part.add(
        "Efficiency and cost",
        "Memory is that of the driver and the workers together.",
        query,
        columns=columns,
        detail=True,
    )
    projected = subject.query(f"FROM scaling_projection WHERE {run} ORDER BY batch_size")
    columns = {"Batch": "{batch_size}", "Most workers measured": "{largest_measured}"}
    columns |= {
        "Sessions a second": "{projected_sessions_a_second:,.0f}",
        "Workers that would help": "{projected_workers:,.0f}",
    }
    caption = "Projected from the measured cost at the driver, with no allowance for a network."
    part.add("A projection: where scaling stops", caption, projected, columns=columns, detail=True)


def _add_accuracy(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"""
        SELECT reader, coalesce(seconds::INT || ' s', 'whole sessions') AS length, train, rho
        FROM accuracy_by_data WHERE {run} ORDER BY reader, seconds, train""")
    charts = (
        Plot(
            [
                series(own, "train", "rho", length)
                for length, own in grouped(rows, "length").items()
            ],
            "training sessions",
            "ρ with the truth",
            f"`{reader}`",
        )
        for reader, rows in grouped(query.rows, "reader").items()
    )
    if scored := [row for row in query.rows if row["rho"] is not None]:
        best = max(scored, key=lambda row: row["rho"])
        part.findings.append(
            said(
                "Reading is best, at ρ = {rho}, after training on {train} sessions ({length}).",
                best,
            )
        )
    part.add(
        "Accuracy against data", "Trained and tested on sessions of each length.", query, charts
    )


def section(subject: Subject) -> Section:
    part = Section("How does it scale?")
    if run := subject.of("scaling"):
        _add_speed(subject, run, part)
    if run := subject.of("data"):
        _add_accuracy(subject, run, part)
    return part
