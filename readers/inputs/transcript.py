"""A session as plain text: what was offered, chosen and counted, and no computed statistic."""

import bisect
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from readers.inputs import leakage
from readers.inputs.records import MAX_DECISIONS, SessionRecord, load_records
from readers.interface import Style
from warehouse import Workspace
from warehouse.games.description import IMPORTED, Game, Gauge

_CHUNK = 200  # sessions in memory at once
_MOST_TOTALS = 200
_TAG = re.compile(r"<(?=\s*/?\s*session)", re.IGNORECASE)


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


def _decisions(game: Game, record: SessionRecord) -> Iterator[tuple[float, str]]:
    for number, (t_s, kind, offered, chosen, state) in enumerate(record.decisions, 1):
        if not game.shows_offers and chosen in game.wording.declines:
            continue
        choice = f"offered {offered}, chose {chosen}" if game.shows_offers else chosen
        line = f"{f'#{number}' if t_s is None else f'{t_s:.1f}s'} {kind}: {choice}"
        yield math.inf if t_s is None else t_s, f"{line} ({state})" if state else line


def _events(game: Game, record: SessionRecord) -> Iterator[tuple[float, str]]:
    for t_s, kind, value in record.events:
        wording = game.wording.events.get(kind, kind)
        yield (
            t_s,
            f"{t_s:.1f}s {wording.replace('{value}', '' if value is None else _shown(value))}",
        )


def _windows(game: Game, record: SessionRecord, style: Style) -> Iterator[tuple[float, str]]:
    for start, duration, values in record.windows:
        span = f"{start:.0f}-{math.ceil(start + duration)}s"
        yield start + duration, f"{span} summary: {', '.join(_counts(game, values, 'windows'))}"
        if gauges := [_gauge(gauge, values, style) for gauge in game.wording.gauges]:
            yield start + duration, f"{span} {', '.join(gauges)}"


def _choices(game: Game, record: SessionRecord) -> list[str]:
    """The totals of a game that labels no measures."""
    return [
        f"{kind} {option} taken {taken}" + (f" of {offered} offers" if game.shows_offers else "")
        for kind, option, offered, taken in record.choices[:_MOST_TOTALS]
        if taken or game.shows_offers
    ]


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
    made = sum(taken for *_, taken in record.choices)
    header = [f"level {record.level}" if record.level else f"{made} decisions"]
    header += [] if record.duration_s is None else [f"duration {record.duration_s:.1f}s"]
    header += [f"outcome {record.outcome}"] if record.outcome else []
    timeline = list(_windows(game, record, style))
    if style == "totals":
        gauges = [_gauge(gauge, record.measures, style) for gauge in game.wording.gauges]
        timeline = [(0, f"On average: {', '.join(gauges)}")] * bool(gauges)
    elif style != "compact":
        timeline += [*_decisions(game, record), *_events(game, record)]
    lines = [
        f"Session: {', '.join(header + _counts(game, record.measures, 'header'))}",
        *(line for _, line in sorted(timeline, key=lambda timed: timed[0])),
        *(
            [f"Only the first {MAX_DECISIONS} decisions are listed."]
            if made > MAX_DECISIONS and style != "totals"
            else []
        ),
        f"Totals: {', '.join(_counts(game, record.measures, 'windows', 'totals') or _choices(game, record))}",
    ]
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
