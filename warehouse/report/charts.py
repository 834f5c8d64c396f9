"""Charts as SVG images. An image runs no script, whatever its labels hold."""

import base64
import contextlib
import io
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes

from warehouse.report.findings import Rows, grouped
from warehouse.report.parts import column_of

BLUE, ORANGE, GREY = "#2563a8", "#d9730d", "#8a919c"
_STYLE: Any = {
    "font.size": 9,
    "font.family": "sans-serif",
    "svg.fonttype": "none",
    "svg.hashsalt": "playtell",
    "text.parse_math": False,  # a `$` in a name is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "legend.frameon": False,
}
_ACROSS = 4


@contextlib.contextmanager
def _figure(width: float, height: float) -> Iterator[matplotlib.figure.Figure]:
    with matplotlib.rc_context(_STYLE):
        yield matplotlib.figure.Figure((width, height), layout="constrained")


def _data_url(figure: matplotlib.figure.Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _add_legend(figure: matplotlib.figure.Figure) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries.keys(), loc="outside right center")


def chart(draw: Callable[[Axes], None], width: float, height: float, legend: bool = False) -> str:
    with _figure(width, height) as figure:
        draw(figure.add_subplot())
        if legend:
            _add_legend(figure)
        return _data_url(figure)


def panels(
    groups: Mapping[Any, Rows],
    draw: Callable[[Axes, Rows], None],
    size: tuple[float, float] = (2.5, 2.5),
    legend: bool = False,
) -> str:
    """One small chart for each group, titled with its key."""
    across, down = min(len(groups), _ACROSS), math.ceil(len(groups) / _ACROSS)
    with _figure(max(size[0] * across, 4.0) + 1.6 * legend, size[1] * down) as figure:
        for place, (title, rows) in enumerate(groups.items(), 1):
            draw(figure.add_subplot(down, across, place, title=str(title)), rows)
        if legend:
            _add_legend(figure)
        return _data_url(figure)


def lines(axes: Axes, rows: Rows, by: str, x: str, y: str) -> None:
    """One line for each value of `by`, told apart by marker as well as colour."""
    for marker, (name, line) in zip(itertools.cycle("osD^vxP*"), grouped(rows, by).items()):
        axes.plot(column_of(line, x), column_of(line, y), marker=marker, markersize=4, label=name)
    axes.set(xlabel=x, ylabel="" if y == "y" else y)
