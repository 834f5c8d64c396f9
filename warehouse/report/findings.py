"""What the checks on a reading found, in plain words. Commands and the report say the same."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any, TypeAlias

from warehouse.query.workspace import Workspace

Rows: TypeAlias = list[dict[str, Any]]


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def grouped(rows: Rows, column: str) -> dict[Any, Rows]:
    groups: dict[Any, Rows] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


def is_clear(value: float | None, bound: float | None, looks: int, of: float = 0.0) -> bool:
    """Whether a value's 95% interval stays on its side of `of`, once widened for that many comparisons.

    `bound` is the end of the interval that faces `of`. Bonferroni's correction does the widening.
    """
    if value is None or bound is None:
        return False
    wider = NormalDist().inv_cdf(0.025 / max(looks, 1)) / NormalDist().inv_cdf(0.025)
    return (value - of) * (value - bound) >= 0 and abs(value - of) > wider * abs(value - bound)


def is_ahead(
    first: dict[str, Any], second: dict[str, Any], looks: int, figure: str = "rho"
) -> bool:
    """Whether one row's figure is clearly above another's, by their separate intervals."""
    ends = first[figure], first[f"{figure}_lo"], second[figure], second[f"{figure}_hi"]
    if None in ends:
        return ends[2] is None and is_clear(*ends[:2], looks) and ends[0] > 0
    lead = ends[0] - ends[2]
    return lead > 0 and is_clear(
        lead, lead - math.hypot(ends[0] - ends[1], ends[3] - ends[2]), looks
    )


def notes_on_admission(workspace: Workspace, run_id: str) -> list[str]:
    sql = "FROM admission_notes WHERE run_id = ? AND note <> '' ORDER BY trait"
    return [f"Of {row['trait']}: {row['note']}." for row in workspace.rows(sql, [run_id])]


def _shortfall(row: dict[str, Any]) -> str:
    trait = row["trait"]
    rho = f"ρ = {row['rho']:.2f}" if row["rho"] is not None else "no estimate varies"
    if row["confused_with"]:
        return (
            f"{trait} is confused with {row['confused_with']} ({rho}): their estimates move as one."
        )
    if row["verdict"] == "unrecoverable" and (row["rho_hi"] or 0) < 0.7:
        return f"{trait} is not recoverable ({rho}), so do not use its estimates."
    if row["rho_hi"] >= 0.7:
        spread = f"95% interval {row['rho_lo']:.2f} to {row['rho_hi']:.2f}"
        return f"{trait} may or may not be recoverable ({rho}, {spread})."
    needed = row["decisions_needed"]
    more = (
        needed
        and f" This reader would need about {needed:,} decisions a player, against {row['decisions']:,.0f}."
    )
    return f"{trait} is only weakly recoverable ({rho}).{more or ''}"


def called(policy: str) -> str:
    """A plug-in's lone `Player` has the policy `default`."""
    return "the plug-in's model" if policy == "default" else policy


def of_recoverability(rows: Rows) -> Iterator[str]:
    """From rows of `recoverability`."""
    for reader, own in grouped(rows, "reader_id").items():
        sure = [
            row
            for row in own
            if row["verdict"] == "recoverable"
            and is_clear(row["rho"], row["rho_lo"], len(own), of=0.7)
        ]
        good = [f"{row['trait']} (ρ = {row['rho']:.2f})" for row in sure]
        found = f"recovers {listed(good)}" if good else "is not shown to recover any trait well"
        whom = "like these people" if own[0]["split"] == "imported" else "drawn from the priors"
        yield f"On simulated players {whom}, {reader} {found}."
        yield from (_shortfall(row) for row in own if row not in sure)
        if narrow := [
            f"{row['trait']} ({row['coverage']:.0%})" for row in own if row["too_narrow"]
        ]:
            yield f"Its 90% intervals hold the truth too seldom for {listed(narrow)}."
