"""Functions that an input's expression may call. A written plug-in holds the source of those that it uses."""

from collections.abc import Callable


def scaled(value: float | str | None, origin: float, unit: float) -> float:
    """A number from the log in standard units. A gap counts as 0, and an outlier stops at 8."""
    if value is None or isinstance(value, str) or value != value:
        return 0.0
    return min(max((value - origin) / unit, -8.0), 8.0)


def attribute(name: str, offered: list, state: dict) -> list:
    """An attribute's value for each option on offer."""
    return state.get(name, [None] * len(offered))


HELPERS: dict[str, Callable[..., object]] = {"scaled": scaled, "attribute": attribute}
