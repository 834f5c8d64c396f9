"""Sweeps: how speed grows with workers, and accuracy with data."""

from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Section
from warehouse.report.page.charts import Plot, Ranges, marks, series
from warehouse.report.rows import Rows, grouped
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.phrases import counted, reader_name


def _add_speed(results: GameResults, section: Section) -> None:
    run = results.in_run("scaling")
    query = results.query(f"FROM scaling WHERE {run} ORDER BY players, batch_size, workers")
    if not query.rows:
        return
    query = query.labelled(on=lambda row: counted(row["workers"], "worker"))
    fastest = max(query.rows, key=lambda row: row["sessions_a_second"])
    section.findings.append(
        fill(
            "The fastest job played and stored {sessions_a_second:,.0f} sessions a second, on {on}.",
            fastest,
        )
    )
    label = "{players} players, in batches of {batch_size}, on {on}"
    section.add_figure(
        "Sessions a second",
        "Each bar is one job, from the first session played to the last one stored.",
        query,
        charts=[Ranges(marks(query.rows, label, "sessions_a_second"), form=",.0f", bars=True)],
    )
    section.add_figure(
        "Efficiency and cost",
        "Efficiency is the job's speed as a share of the game's speed when nothing is stored. "
        "Memory is that of the driver and the workers together.",
        query,
        columns={
            "Players": "{players}",
            "Batch size": "{batch_size}",
            "Workers": "{workers}",
            "Efficiency": "{efficiency:.0%}",
            "Memory (MB)": "{memory_mb:,.0f}",
            "Bytes a session": "{bytes_a_session:,.0f}",
        },
        is_detail=True,
    )
    section.add_figure(
        "A projection of where scaling stops",
        "This is projected from the driver's measured cost for each session, and allows for no network.",
        results.query(f"FROM scaling_projection WHERE {run} ORDER BY batch_size"),
        columns={
            "Batch size": "{batch_size}",
            "Most workers measured": "{largest_measured}",
            "Most sessions a second": "{projected_sessions_a_second:,.0f}",
            "Most workers that would help": "{projected_workers:,.0f}",
        },
        is_detail=True,
    )


def _accuracy_plot(reader: str, rows: Rows) -> Plot:
    lines = [series(own, "train", "rho", length) for length, own in grouped(rows, "length").items()]
    return Plot(lines, x="training sessions", y="ρ with the truth", title=reader_name(reader))


def _add_accuracy(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        SELECT reader, coalesce('sessions of ' || seconds::INT || ' s', 'whole sessions') AS length, train, rho
        FROM accuracy_by_data WHERE {results.in_run("data")} ORDER BY reader, seconds, train""")
    scored = [row for row in query.rows if row["rho"] is not None]
    if scored:
        section.findings.append(
            fill(
                "The highest ρ with the truth is {rho}, for {reader!r} after training on {train} {length}.",
                max(scored, key=lambda row: row["rho"]),
            )
        )
    section.add_figure(
        "Accuracy against the amount of data",
        "Each reader was trained and tested on sessions of each length.",
        query,
        charts=[_accuracy_plot(name, rows) for name, rows in grouped(query.rows, "reader").items()],
    )


def scaling_section(results: GameResults) -> Section:
    section = Section("How does it scale?")
    if "scaling" in results.runs:
        _add_speed(results, section)
    if "data" in results.runs:
        _add_accuracy(results, section)
    return section
