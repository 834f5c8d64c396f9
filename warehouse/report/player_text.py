"""One player's profile, as tables and sentences."""

import math
from statistics import NormalDist
from typing import Any

from warehouse.query.results import Result, Table
from warehouse.report.change_findings import measure_of
from warehouse.report.findings import Rows, called

_BAR, _SHOWN, _NAMED = 21, 10, 5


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
        _with_cautions([{name: row[name] for name in shown} for row in rows], rows),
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


def _standing(row: dict[str, Any]) -> str:
    if row["above_lo"] is None:
        return ""
    return f"above {row['above_lo']:.0%} to {row['above_hi']:.0%} of others"


def _of_fit(fit: dict[str, Any]) -> str:
    chosen, guessed = (math.exp(-fit[name]) for name in ("log_loss", "chance_log_loss"))
    said = f"A typical choice got {chosen:.0%} from {called(fit['policy'])}, against {guessed:.0%} for a guess."
    if fit["flagged"]:
        return f"{said} That model misfits them on “{fit['statistic']}”."
    if fit["near_even"]:
        return f"{said} That is no better than chance."
    return said


def _with_cautions(shown: Rows, rows: Rows) -> Table:
    if not any(row["caution"] for row in rows):
        return Table(shown)
    return Table(
        [one | {"caution": row["caution"] or ""} for one, row in zip(shown, rows, strict=True)]
    )


def _distance(row: dict[str, Any], value: str, ends: str) -> float:
    """How many of its standard errors an estimate lies from the typical one."""
    if None in (row[value], row["typical"]):
        return 0.0
    gap = row[value] - row["typical"]
    reach = abs(row[value] - row[f"{ends}{'lo' if gap > 0 else 'hi'}"])
    return NormalDist().inv_cdf(0.95) * abs(gap) / reach if reach else 0.0


def distinctive(leanings: Rows, responses: Rows) -> tuple[list[str], Rows, Rows]:
    """Sentences on where a player clearly differs from the typical one, and both lists with the clearest first."""
    far = {id(row): _distance(row, "adjusted", "adjusted_") for row in leanings}
    far |= {id(row): _distance(row, "weight", "") for row in responses}
    leanings, responses = (
        sorted(rows, key=lambda row: -round(far[id(row)], 6)) for rows in (leanings, responses)
    )
    enough = NormalDist().inv_cdf(1 - 0.025 / max(len(far), 1))
    said = [
        f"Stands out in {measure_of(row)}: {row['taken']:,} of {row['offered']:,} offers. On everyone's offers "
        f"that would be {row['adjusted']:.0%}, against a typical {row['typical']:.0%}."
        for row in leanings[:_NAMED]
        if far[id(row)] > enough
    ]
    said += [
        f"Stands out in the weight on {row['response']}"
        + f" for “{row['option']}”" * bool(row["option"])
        + ": "
        f"{row['weight']:+.2g}, against a typical {row['typical']:+.2g}."
        for row in responses[:2]
        if far[id(row)] > enough
    ]
    return (
        said
        or ["No tendency of theirs is shown to differ from the typical player's."] * bool(leanings),
        leanings,
        responses,
    )


def among_others(traits: Rows, fits: Rows, leanings: Rows, responses: Rows) -> Result:
    """Traits that were read from choices, how well each model fits, and the player's tendencies."""
    shown = ("reader_id", "trait", "estimate", "lo", "hi", "sessions")
    placed = [
        {n: row[n] for n in shown} | {"among everyone": _bar(row), "note": _standing(row)}
        for row in traits
    ]
    said, ranked, swayed = distinctive(leanings, responses)
    left = max(len(ranked) - _SHOWN, 0) + max(len(swayed) - _SHOWN, 0)
    return Result(
        *said,
        _with_cautions(placed, traits),
        *map(_of_fit, fits),
        Table(ranked[:_SHOWN]),
        Table(swayed[:_SHOWN]),
        f"The most distinctive come first. --format json has {left:,} more." * bool(left),
        main=Table(traits or leanings),
    )
