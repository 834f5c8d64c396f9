"""Charts as SVG images. An image runs no script, whatever its labels hold."""

import base64
import contextlib
import io
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes

from warehouse.report.parts import Rows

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


def chart(draw: Callable[[Axes], None], width: float = 6.0, height: float = 3.2) -> str:
    with _figure(width, height) as figure:
        draw(figure.add_subplot())
        return _data_url(figure)


def panels(groups: Mapping[Any, Rows], draw: Callable[[Axes, Rows], None]) -> str:
    """One small chart for each group, titled with its key."""
    across, down = min(len(groups), _ACROSS), math.ceil(len(groups) / _ACROSS)
    with _figure(max(2.5 * across, 4.0), 2.5 * down) as figure:
        for place, (title, rows) in enumerate(groups.items(), 1):
            draw(figure.add_subplot(down, across, place, title=str(title)), rows)
        return _data_url(figure)
