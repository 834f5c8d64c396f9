"""What parameter recovery and test-retest reliability found."""

from collections.abc import Iterator

from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import listed, reader_name


def _of_shortfall(row: Row) -> str:
    """Why a trait is not rated recoverable."""
    if row["rho"] is None:
        template = "The trait {trait} is not recoverable: its estimates do not vary."
    elif row["confused_with"]:
        template = (
            "The trait {trait} is confused with {confused_with} (ρ = {rho}): "
            "their estimates move together, so neither can be read alone."
        )
    elif row["verdict"] == "weak":
        template = "The trait {trait} is only weakly recoverable (ρ = {rho})."
        if row["decisions_needed"]:
            template += (
                " To reach 0.7, each player would need about {decisions_needed} decisions, "
                "and they have {decisions:,.0f}."
            )
    else:
        template = "The trait {trait} is not recoverable (ρ = {rho}), so do not use its estimates."
    return fill(template, row)


def of_recovery(rows: Rows) -> Iterator[str]:
    """From rows of `_recovery_verdicts`."""
    by_reader = grouped(rows, "reader_id")
    for reader_id, own in by_reader.items():
        good = [row for row in own if row["verdict"] == "recoverable"]
        whom = "like these people" if own[0]["split"] == "imported" else "drawn from the priors"
        found = listed([fill("{trait} (ρ = {rho})", row) for row in good]) or "no trait well"
        # The plug-in's first model is the only one that its reader's id does not name.
        is_ambiguous = reader_id == "likelihood" and len(by_reader) > 1
        model = ", which uses the plug-in's first model," if is_ambiguous else ""
        yield (
            f"In parameter recovery on {own[0]['n']:,} simulated players {whom}, "
            f"the reader {reader_name(reader_id)}{model} recovers {found}."
        )
        yield from (_of_shortfall(row) for row in own if row not in good)
        borderline = [fill("{trait} ({rho_lo} to {rho_hi})", r) for r in own if r["is_borderline"]]
        if borderline:
            yield (
                f"The verdict is borderline for {listed(borderline)}, "
                "where the 95% confidence interval of ρ includes the threshold of 0.7."
            )
        narrow = [fill("{trait} ({coverage:.0%})", row) for row in own if row["too_narrow"]]
        if narrow:
            yield (
                f"The 90% credible intervals of {reader_name(reader_id)} are too narrow. "
                f"They hold the true value too seldom for {listed(narrow)}."
            )


def of_retest(rows: Rows) -> Iterator[str]:
    """From rows of `test_retest`."""
    measured = [row for row in rows if row["reliability"] is not None]
    for reader_id, own in grouped(measured, "reader_id").items():
        observed = [fill(with_interval("reliability") + " for {trait}", row) for row in own]
        yield (
            f"From one session to another, the test-retest reliability of {reader_name(reader_id)} "
            f"is {listed(observed)}."
        )
        latent = [
            fill(with_interval("latent_reliability", ends="latent_") + " for {trait}", row)
            for row in own
            if row["latent_reliability"] is not None
        ]
        if latent:
            yield (f"Without measurement error, it would be {listed(latent)}.")
