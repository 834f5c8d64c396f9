"""One player's profile, as tables and sentences."""

import math
from typing import Any

from warehouse.query.results import Result, Table
from warehouse.report.findings import Rows, called

_BAR = 21


def _in_words(row: dict[str, Any]) -> str:
    if (seconds := row["seconds_needed"]) is None:
        return f"out of reach (an error that every session repeats leaves about ±{row['best_precision']:.2g})"
    return f"{seconds:.0f} s" if seconds else "none"


def with_evidence(rows: Rows, precision: float) -> Result:
    """Traits that were read from measures, and what further play would add."""
    shown, first = ("trait", "estimate", "lo", "hi", "sessions", "evidence"), rows[0]
    needs = (f"{row['trait']} {_in_words(row)}" for row in rows)
    unfamiliar = f"{first['unfamiliar']} of the sessions are unlike any the reader knows, and count for little."
    return Result(
        Table([{name: row[name] for name in shown} for row in rows]),
        unfamiliar * bool(first["unfamiliar"]),
        f"Further play for ±{precision:g}: {', '.join(needs)}.",
        f"The level that would tell most next is {first['next_level']}."
        * bool(first["next_level"]),
        main=Table(rows),
    )


def _bar(row: dict[str, Any]) -> str:
    """The interval and the estimate, on a line that spans everyone's."""
    if row["estimate"] is None or not (span := row["everyone_hi"] - row["everyone_lo"]):
        return ""
    values = (row["estimate"] if row[end] is None else row[end] for end in ("lo", "estimate", "hi"))
    lo, estimate, hi = (round((_BAR - 1) * (value - row["everyone_lo"]) / span) for value in values)
    return "".join("o" if i == estimate else "=" if lo <= i <= hi else "." for i in range(_BAR))


def _remark(row: dict[str, Any]) -> str:
    remarks = [
        row["above_lo"] is not None
        and f"above {row['above_lo']:.0%} to {row['above_hi']:.0%} of others",
        {"weak": "only weakly recoverable", "unrecoverable": "not recoverable"}.get(row["verdict"]),
        row["converged"] is False and "did not converge",
    ]
    return "; ".join(remark for remark in remarks if remark)


def _of_fit(fit: dict[str, Any]) -> str:
    chosen, guessed = (math.exp(-fit[name]) for name in ("log_loss", "chance_log_loss"))
    doubt = " That is no better than chance, so its traits mean little here." * fit["flagged"]
    return f"A typical choice got {chosen:.0%} from {called(fit['policy'])}, against {guessed:.0%} for a guess.{doubt}"


def among_others(traits: Rows, fits: Rows, leanings: Rows, responses: Rows) -> Result:
    """Traits that were read from choices, how well each model fits, and the player's tendencies."""
    shown = ("reader_id", "trait", "estimate", "lo", "hi", "sessions")
    placed = [
        {n: row[n] for n in shown} | {"among everyone": _bar(row), "note": _remark(row)}
        for row in traits
    ]
    return Result(
        Table(placed),
        *map(_of_fit, fits),
        Table(leanings),
        Table(responses),
        main=Table(traits or leanings),
    )
