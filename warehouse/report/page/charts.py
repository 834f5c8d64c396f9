"""The two kinds of chart. Their words are HTML, so that they wrap, print and follow the page's colours."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from warehouse.report.rows import Rows
from warehouse.report.wording.numbers import POINTS, fill, number

MOST_DOTS = 600  # in one series. More would hide each other, and only make the file larger.
_STEPS_BETWEEN_TICKS = 4  # at the most, before the ends are rounded outward
_ROUND_STEPS = (1, 2, 2.5, 5, 10)
_ROUNDING_ERROR = 1e-9  # which must not add a tick
_LINE_SPACING = 1.2  # in percent of the width, so that equal lines do not hide each other

Tone: TypeAlias = Literal["plain", "warn", "quiet"]


class Tick(NamedTuple):
    at: float  # in percent of the axis
    label: str


class Axis:
    """A linear map from values to percentages of a length, with round ticks at both ends."""

    def __init__(self, values: Iterable[float | None], form: str = "") -> None:
        known = [value for value in values if value is not None] or [0.0]
        low, high = min(known), max(known)
        rough_step = (high - low or abs(high) or 1) / _STEPS_BETWEEN_TICKS
        unit = 10 ** math.floor(math.log10(rough_step))
        step = unit * next(s for s in _ROUND_STEPS if s >= rough_step / unit - _ROUNDING_ERROR)
        first = math.floor(low / step + _ROUNDING_ERROR)
        last = max(math.ceil(high / step - _ROUNDING_ERROR), first + 1)
        self._low, self._high = step * first, step * last
        marked = [step * n for n in range(first, last + 1)]
        self.ticks = [Tick(self.at(value), _tick_label(value, form)) for value in marked]

    def at(self, value: float) -> float:
        return round(100 * (value - self._low) / (self._high - self._low), 1)


def _tick_label(value: float, form: str) -> str:
    if form.endswith("%"):
        return f"{number(100 * value, 'g')}%"
    if form.endswith(POINTS):
        return number(100 * value, "g")
    return number(value, ",g")


class Mark(NamedTuple):
    """One row of a `Ranges` chart."""

    label: str
    value: float | None
    lo: float | None = None
    hi: float | None = None
    text: str | None = None  # shown in place of the value
    tone: Tone = "plain"


def marks(
    rows: Rows,
    label: str,
    value: str,
    *,
    ends: str | None = None,
    warn: str = "",
    text: str = "",
) -> list[Mark]:
    """A mark for each row.

    Args:
        rows: The rows.
        label: A template for the mark's name.
        value: The column that places it.
        ends: How the names of its interval's columns start, before `lo` and `hi`.
            By default they are named after `value`.
        warn: A column that is true where the mark should be orange.
        text: A template to show in place of the value.
    """
    ends = f"{value}_" if ends is None else ends
    return [
        Mark(
            label=fill(label, row),
            value=row[value],
            lo=row.get(f"{ends}lo"),
            hi=row.get(f"{ends}hi"),
            text=fill(text, row) if text else None,
            tone="warn" if row.get(warn) else "plain",
        )
        for row in rows
    ]


@dataclass
class Ranges:
    """A dot plot or a bar chart: a row for each thing, with its value and its interval."""

    kind: ClassVar = "ranges"

    marks: Sequence[Mark]
    _: KW_ONLY
    title: str = ""
    form: str = ""  # the format of its values
    span: Sequence[float] = ()  # values that the axis must include
    reference: float | None = None  # where to draw an upright line
    bars: bool = False
    has_long_text: bool = False  # its marks' texts need a wider column

    @property
    def axis(self) -> Axis:
        values = [value for mark in self.marks for value in (mark.value, mark.lo, mark.hi)]
        if self.bars:
            values.append(0)
        return Axis([*values, *self.span, self.reference], self.form)

    @property
    def text(self) -> str:
        return "\n".join([self.title, *(f"{one.label}\n{one.text or ''}" for one in self.marks)])


class Point(NamedTuple):
    x: float
    y: float


class Series(NamedTuple):
    """One line, set of dots or shaded area of a `Plot`. An area's points go round its edge."""

    points: Sequence[Point]
    name: str = ""
    style: Literal["line", "dots", "area"] = "line"


def series(
    rows: Rows, x: str, y: str, name: str = "", style: Literal["line", "dots"] = "line"
) -> Series:
    """The column `y` against the column `x`, evenly thinned if there are too many points."""
    points = [Point(row[x], row[y]) for row in rows if None not in (row[x], row[y])]
    stride = math.ceil(len(points) / MOST_DOTS) or 1
    return Series(points[::stride], name, style)


def area(rows: Rows, x: str, lo: str | None, hi: str, name: str = "") -> Series:
    """The area between the columns `lo` and `hi`, or between zero and `hi`."""
    rows = [row for row in rows if row[hi] is not None]
    upper_edge = [Point(row[x], row[hi]) for row in rows]
    lower_edge = [Point(row[x], row[lo] if lo else 0) for row in reversed(rows)]
    return Series([*upper_edge, *lower_edge], name, "area")


class SvgPaths(NamedTuple):
    outline: str
    dots: str


@dataclass
class Plot:
    """Lines, dots or areas on two axes."""

    kind: ClassVar = "plot"

    series: Sequence[Series]
    _: KW_ONLY
    x: str  # the axes' labels
    y: str
    title: str = ""
    y_form: str = ""
    y_span: Sequence[float] = ()  # values that the upright axis must include
    diagonal: bool = False  # both axes are the same, and the line y = x is drawn

    def __post_init__(self) -> None:
        xs = [point.x for one in self.series for point in one.points]
        ys = [point.y for one in self.series for point in one.points]
        if self.diagonal:
            self.across = self.up = Axis([*xs, *ys])
        else:
            self.across, self.up = Axis(xs), Axis([*ys, *self.y_span], self.y_form)

    def paths(self, drawn: Series) -> SvgPaths:
        lines = [one for one in self.series if one.style == "line"]
        aside = 0.0
        if drawn in lines:
            aside = _LINE_SPACING * (lines.index(drawn) - (len(lines) - 1) / 2)
        places = [
            f"{self.across.at(point.x) + aside:.1f} {100 - self.up.at(point.y):.1f}"
            for point in drawn.points
        ]
        outline = "M" + "L".join(places) if places and drawn.style != "dots" else ""
        dots = "" if drawn.style == "area" else "".join(f"M{place}h.01" for place in places)
        return SvgPaths(outline, dots)

    @property
    def text(self) -> str:
        return "\n".join([self.title, self.x, self.y, *(one.name for one in self.series)])


def estimates_against_truth(rows: Rows, title: str) -> Plot:
    """A scatter plot of the columns `estimate` and `truth`."""
    dots = series(rows, "truth", "estimate", style="dots")
    return Plot([dots], x="true value", y="estimate", title=title, diagonal=True)


Chart: TypeAlias = Ranges | Plot
