"""A session as plain text: what was offered, chosen and counted, and no computed statistic."""

import bisect
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from readers.inputs import leakage
from readers.inputs.records import MAX_DECISIONS, SessionRecord, load_records
from readers.interface import Style
from warehouse import Workspace
from warehouse.games.description import IMPORTED, Game, Gauge

_CHUNK = 200  # sessions in memory at once
_MOST_TOTALS = (
    200  # options in the line of totals, which bounds its length in a game that has thousands
)
_TAG = re.compile(r"<(?=\s*/?\s*session)", re.IGNORECASE)


class _Line(NamedTuple):
    t_s: float  # where it goes in the timeline
    text: str


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.6g}"
    return str(value)


def _counts(game: Game, values: Mapping[str, float], *places: str) -> list[str]:
    return [
        f"{measure.label} {_shown(values[measure.name])}"
        for measure in game.measures
        if measure.label and measure.place in places and measure.name in values
    ]


def _gauge(gauge: Gauge, values: Mapping[str, float], style: Style) -> str:
    if not values[gauge.per]:
        return f"{gauge.label} not measured"
    mean = values[gauge.total] / values[gauge.per]
    if style != "banded":
        return f"{gauge.label} {mean:.0f} {gauge.unit}"
    return f"{gauge.label} {gauge.bands[bisect.bisect(gauge.cuts, mean)]}"


def _decisions(game: Game, record: SessionRecord) -> Iterator[_Line]:
    """Decisions that have no time are numbered, and come last."""
    for number, decision in enumerate(record.decisions, 1):
        if game.shows_offers:
            choice = f"offered {decision.offered}, chose {decision.chosen}"
        elif decision.chosen in game.wording.declines:
            continue
        else:
            choice = decision.chosen
        text = f"{decision.kind}: {choice}"
        if decision.state:
            text += f" ({decision.state})"
        if decision.t_s is None:
            yield _Line(math.inf, f"#{number} {text}")
        else:
            yield _Line(decision.t_s, f"{decision.t_s:.1f}s {text}")


def _events(game: Game, record: SessionRecord) -> Iterator[_Line]:
    for t_s, kind, value in record.events:
        wording = game.wording.events.get(kind, kind)
        text = wording.replace("{value}", "" if value is None else _shown(value))
        yield _Line(t_s, f"{t_s:.1f}s {text}")


def _gauges(game: Game, values: Mapping[str, float], style: Style) -> str:
    return ", ".join(_gauge(gauge, values, style) for gauge in game.wording.gauges)


def _windows(game: Game, record: SessionRecord, style: Style) -> Iterator[_Line]:
    for window in record.windows:
        end = window.t_s + window.duration_s
        span = f"{window.t_s:.0f}-{math.ceil(end)}s"
        yield _Line(end, f"{span} summary: {', '.join(_counts(game, window.measures, 'windows'))}")
        if game.wording.gauges:
            yield _Line(end, f"{span} {_gauges(game, window.measures, style)}")


def _timeline(game: Game, record: SessionRecord, style: Style) -> list[str]:
    if style == "totals":
        return (
            [f"On average: {_gauges(game, record.measures, style)}"] if game.wording.gauges else []
        )
    lines = list(_windows(game, record, style))
    if style != "compact":
        lines += [*_decisions(game, record), *_events(game, record)]
    return [line.text for line in sorted(lines, key=lambda line: line.t_s)]


def _header(game: Game, record: SessionRecord, decisions: int) -> str:
    facts = [f"level {record.level}" if record.level else f"{decisions} decisions"]
    if record.duration_s is not None:
        facts.append(f"duration {record.duration_s:.1f}s")
    if record.outcome:
        facts.append(f"outcome {record.outcome}")
    return f"Session: {', '.join(facts + _counts(game, record.measures, 'header'))}"


def _option_totals(game: Game, record: SessionRecord) -> Iterator[str]:
    """The totals of a game that labels no measures."""
    for total in record.choices[:_MOST_TOTALS]:
        taken = f"{total.kind} {total.option} taken {total.taken}"
        if game.shows_offers:
            yield f"{taken} of {total.offered} offers"
        elif total.taken:
            yield taken


def _inert(line: str) -> str:
    """A user's text cannot start a line of its own, close a prompt's tag or drive a terminal."""
    if not line.isprintable():
        line = "".join(c if c.isprintable() else " " for c in line)
    return _TAG.sub("‹", line) if "<" in line else line


def transcript(game: Game, record: SessionRecord, style: Style = "banded") -> str:
    """The record as text, checked for leaks.

    `banded` names positions, and `exact` gives them as numbers. `compact` is `exact` without the
    lines for single decisions and events. `totals`, which the compact prompt uses, also has no summaries.
    """
    decisions = sum(total.taken for total in record.choices)
    lines = [_header(game, record, decisions), *_timeline(game, record, style)]
    if decisions > MAX_DECISIONS and style != "totals":
        lines.append(f"Only the first {MAX_DECISIONS} decisions are listed.")
    totals = _counts(game, record.measures, "windows", "totals") or _option_totals(game, record)
    lines.append(f"Totals: {', '.join(totals)}")
    if game.wording.constants:
        lines.append(f"Constants: {game.wording.constants}")
    text = "\n".join(map(_inert, lines))
    if game.version != IMPORTED:  # a log has no truth to give away
        leakage.check(text, game)
    return text


def transcripts(
    workspace: Workspace, game: Game, ids: Sequence[str], style: Style
) -> Iterator[str]:
    for start in range(0, len(ids), _CHUNK):
        for record in load_records(workspace, game, ids[start : start + _CHUNK]):
            yield transcript(game, record, style)
