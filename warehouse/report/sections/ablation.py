"""The ablation: what a reader loses without the record of what was on offer."""

from warehouse.report.game_results import GameResults, any_of
from warehouse.report.page.blocks import Section
from warehouse.report.rows import Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import listed, reader_name


def _in_words(reader_id: str, rows: Rows) -> str:
    claims = []
    for verdict, own in grouped(rows, "verdict").items():
        if verdict != "not distinguished":
            traits = [
                fill("{trait} (ρ goes from {rho_full:.3f} to {rho_stripped:.3f})", r) for r in own
            ]
            claims.append(f"does {verdict} on {listed(traits)}")
    change = ", and ".join(claims) or "is not shown to do worse on any trait"
    return f"Without the record of what was on offer, {reader_name(reader_id)} {change}."


def _largest_runs(results: GameResults) -> list[str]:
    """Each reader's largest ablation among those of the same game version and seed."""
    runs = results.in_run("ablation")
    if not results.pinned:
        runs = f"(game, game_version, seed) IN (SELECT (game, game_version, seed) FROM runs WHERE {runs})"
    rows = results.workspace.rows(f"""
        SELECT arg_max(run_id, (n, finished_at)) AS run_id FROM ablation
        JOIN (FROM runs WHERE {runs}) USING (run_id) GROUP BY reader_id ORDER BY run_id""")
    return [row["run_id"] for row in rows]


def ablation_section(results: GameResults) -> Section:
    section = Section("Is it worth recording what was on offer?")
    if "ablation" not in results.runs:
        return section
    query = results.query(f"""
        SELECT a.* FROM _ablation_verdicts AS a JOIN run_traits USING (run_id, trait) JOIN run_finishes USING (run_id)
        WHERE {any_of("run_id", _largest_runs(results))}
        QUALIFY rank() OVER (PARTITION BY reader_id ORDER BY n DESC, finished_at DESC) = 1
        ORDER BY reader_id, position""")
    by_reader = grouped(query.rows, "reader_id")
    section.findings += [_in_words(reader_id, rows) for reader_id, rows in by_reader.items()]
    columns = {
        "Reader": "{reader_id!r}",
        "Trait": "{trait}",
        "ρ with the offers": "{rho_full:.3f}",
        "ρ without": "{rho_stripped:.3f}",
        "Change": with_interval("change", "+.3f", "simultaneous_"),
        "Verdict": "{verdict}",
    }
    published = results.extras.published.ablation
    if published:
        columns["Change in the paper, for a language model"] = "{published:+.2f}"
    section.add_figure(
        "Reading without the offers",
        "The same sessions were read again with no record of the offers that were declined. "
        "The changes in ρ are paired, and have simultaneous 95% confidence intervals.",
        query.labelled(published=lambda row: published.get(row["trait"])),
        columns=columns,
        is_detail=True,
    )
    return section
