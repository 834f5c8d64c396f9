"""The two kinds of chart. Their words are HTML, so that they wrap, print and follow the page's colours."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from warehouse.report.findings import Rows
from warehouse.report.wording import number, said

_MOST_DOTS = 600


class Scale:
    """From values to percentages of a length, with round ticks that include both ends."""

    def __init__(self, values: Iterable[float | None], form: str = "") -> None:
        known = [value for value in values if value is not None] or [0.0]
        low, high = min(known), max(known)
        rough = (high - low or abs(high) or 1) / 4
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * size for size in (1, 2, 2.5, 5, 10) if unit * size >= rough * 0.999)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        values = [step * n for n in range(first, max(last, first + 1) + 1)]
        self._low, self._high = values[0], values[-1]
        shown = (
            f"{number(100 * v, 'g')}%" if form.endswith("%") else number(round(v, 12), ",g")
            for v in values
        )
        self.ticks = list(zip(map(self.at, values), shown, strict=True))

    def at(self, value: float) -> float:
        return round(100 * (value - self._low) / (self._high - self._low), 1)


class Mark(NamedTuple):
    label: str
    value: float | None
    lo: float | None = None
    hi: float | None = None
    text: str | None = None  # in place of the value
    tone: str = ""  # `warn`, `quiet`, or none


@dataclass
class Ranges:
    """A row for each thing: its value, and its interval or a bar from zero."""

    marks: Sequence[Mark]
    title: str = ""
    form: str = ""
    span: Sequence[float] = ()  # values that the scale must include
    reference: float | None = None
    bars: bool = False
    kind = "ranges"

    @property
    def scale(self) -> Scale:
        values = (value for mark in self.marks for value in mark[1:4])
        return Scale([*values, *self.span, self.reference, *[0] * self.bars], self.form)


def marks(
    rows: Rows, label: str, value: str, ends: str | None = None, warn: str = "", text: str = ""
) -> list[Mark]:
    """`label` and `text` are templates. `ends` starts the names of `lo` and `hi`, and `warn` names a flag."""
    ends = f"{value}_" if ends is None else ends
    return [
        Mark(
            said(label, row),
            row[value],
            row.get(f"{ends}lo"),
            row.get(f"{ends}hi"),
            said(text, row) if text else None,
            "warn" * bool(row.get(warn)),
        )
        for row in rows
    ]


class Series(NamedTuple):
    points: Sequence[tuple[float, float]]
    name: str = ""
    style: Literal["line", "dots", "area"] = "line"  # an area's points go round it


def series(
    rows: Rows, x: str, y: str, name: str = "", style: Literal["line", "dots"] = "line"
) -> Series:
    points = [(row[x], row[y]) for row in rows if None not in (row[x], row[y])]
    return Series(points[:: math.ceil(len(points) / _MOST_DOTS) or 1], name, style)


def area(rows: Rows, x: str, lo: str | None, hi: str, name: str = "") -> Series:
    rows = [row for row in rows if row[hi] is not None]
    under = [(row[x], row[lo] if lo else 0) for row in reversed(rows)]
    return Series([*((row[x], row[hi]) for row in rows), *under], name, "area")


@dataclass
class Plot:
    """Lines, dots or areas on two axes."""

    series: Sequence[Series]
    x: str
    y: str
    title: str = ""
    y_form: str = ""
    y_span: Sequence[float] = ()
    diagonal: bool = False
    kind = "plot"

    def __post_init__(self) -> None:
        xs, ys = ([point[axis] for one in self.series for point in one.points] for axis in (0, 1))
        self.across = Scale([*xs, *ys] if self.diagonal else xs)
        self.up = self.across if self.diagonal else Scale([*ys, *self.y_span], self.y_form)

    def paths(self, one: Series) -> tuple[str, str]:
        """Its outline and its dots. Lines are set a little apart, so that equal ones do not hide each other."""
        lines = [other for other in self.series if other.style == "line"]
        aside = 1.2 * (lines.index(one) - (len(lines) - 1) / 2) if one in lines else 0
        points = [
            f"{self.across.at(x) + aside:.1f} {100 - self.up.at(y):.1f}" for x, y in one.points
        ]
        outline = "M" + "L".join(points) if points and one.style != "dots" else ""
        return outline, "".join(f"M{point}h.01" for point in points if one.style != "area")


Chart = Ranges | Plot
