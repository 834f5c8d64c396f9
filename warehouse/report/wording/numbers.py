"""Numbers as the report writes them, and the templates that put a row's numbers into words.

A format is one of Python's, or one of those named here.
"""

import math
import re
import string
from collections.abc import Mapping
from typing import Any

from warehouse.report.wording.phrases import reader_name

POINTS = "pt"  # ends the format of a difference between shares: `+.0pt` writes 0.12 as +12
ANY_SIZE = "any"  # for a lone number in units that we do not know
P_VALUE = "p-value"
# For numbers in units that we do not know. Their row needs a `decimals`, from `decimals_for`.
OWN_UNITS = ",.{decimals}f"

_INTERVAL_END = "~"  # ends the format of one end of an interval
_MOST_EXTRA_DECIMALS = 3
_USUAL_DECIMALS = 2
_LARGE = 100  # a difference of this size needs no decimals
_LEAST_P_VALUE = 0.001


def decimals_for(*differences: float | None) -> int:
    """How many decimals show the smallest of these differences to two significant figures or more."""
    sizes = [abs(one) for one in differences if one and math.isfinite(one)]
    if not sizes:
        return _USUAL_DECIMALS
    if min(sizes) >= _LARGE:
        return 0
    return max(_USUAL_DECIMALS, 1 - math.floor(math.log10(min(sizes))))


def number(value: Any, spec: str = "") -> str:
    """A value with a true minus sign, a dash if it is undefined, and no negative zero."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str) or spec == "d":
        return str(value)
    if spec.endswith(_INTERVAL_END):
        return _interval_end(value, spec.removesuffix(_INTERVAL_END))
    if spec == P_VALUE:
        return f"under {_LEAST_P_VALUE}" if value < _LEAST_P_VALUE else f"{value:.3f}"
    if spec == ANY_SIZE:
        spec = f",.{decimals_for(value)}f"
    elif spec.endswith(POINTS):
        value, spec = 100 * value, f"{spec.removesuffix(POINTS)}f"
    elif not spec:
        spec = ",.0f" if isinstance(value, int) else f",.{_USUAL_DECIMALS}f"
    sign = "+" if spec.startswith("+") else ""
    text = format(float(value), f"{sign}z{spec.removeprefix('+')}")
    return re.sub("^-", "−", text)


def _interval_end(value: float, spec: str) -> str:
    """An end that would round to zero gets more decimals, since a verdict can rest on its sign."""
    spec = spec or f",.{_USUAL_DECIMALS}f"
    precision = re.search(r"\.(\d+)", spec)
    if precision:
        for extra in range(_MOST_EXTRA_DECIMALS + 1):
            text = number(value, spec.replace(precision[0], f".{int(precision[1]) + extra}"))
            if re.search("[1-9]", text):
                return text
    return number(value, spec)


class _RowFormatter(string.Formatter):
    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if value is None or not conversion:
            return value
        return reader_name(value) if conversion == "r" else re.sub("[_-]", " ", value)

    def format_field(self, value: Any, format_spec: str) -> str:
        return number(value, format_spec)


def fill(template: str, row: Mapping[str, Any]) -> str:
    """Fill a template from a row, as `str.format` does, but with numbers written by `number`.

    `{name!r}` names a reader, and `{name!w}` makes words of an identifier. A part in brackets
    is left out if it has an undefined value.
    """
    undefined = "|".join(re.escape(name) for name, value in row.items() if value is None)
    if undefined:
        template = re.sub(rf" \([^()]*\{{({undefined})[:!}}][^()]*\)", "", template)
    return _RowFormatter().vformat(template, (), row)


def with_interval(name: str, spec: str = "", ends: str | None = None) -> str:
    """A template for a column with its interval: “0.50 (0.40 to 0.60)”.

    The names of the interval's columns are `ends` and then `lo` or `hi`. By default they are
    named after the column.
    """
    ends = f"{name}_" if ends is None else ends
    end_spec = spec + _INTERVAL_END
    return f"{{{name}:{spec}}} ({{{ends}lo:{end_spec}}} to {{{ends}hi:{end_spec}}})"
