"""Playing one session of a plug-in, and checking all that it hands over."""

import contextlib
import math
import numbers
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from infra.errors import PlaytellError
from sim.plugin.source import Source, described, loaded
from warehouse.game import MAX_OPTIONS

MAX_ROWS = 100_000  # decisions and events in one session

Details: TypeAlias = dict[str, float | str]


def _number(value: Any, what: str) -> float:
    if not isinstance(value, numbers.Real | np.bool_) or not math.isfinite(value):
        shown = "NaN" if value != value else repr(value)[:40]
        raise PlaytellError(f"gave {shown} for {what}, which must be a finite number")
    return float(value)


def _details(values: Mapping[str, Any]) -> Details:
    return {
        name: value if isinstance(value, str) else _number(value, name)
        for name, value in values.items()
        if value is not None
    }


class Recorder:
    """The `log` that `play` is given."""

    def __init__(self) -> None:
        self.decisions: list[tuple[float, str, list[str], str, Details]] = []
        self.events: list[tuple[float, str, Details]] = []

    def _time(self, time: Any) -> float:
        if len(self.decisions) + len(self.events) >= MAX_ROWS:
            raise PlaytellError(f"logged over the limit of {MAX_ROWS:,} rows in one session")
        return _number(time, "a time")

    def decision(
        self, time: float, kind: str, offered: Iterable[Any], chosen: Any, /, **state: Any
    ) -> None:
        if isinstance(offered, str):
            raise PlaytellError(f"offered the text {offered[:40]!r}, where a list is needed")
        options = list(dict.fromkeys(map(str, offered)))
        if isinstance(offered, set | frozenset):  # their order differs between processes
            options.sort()
        if len(options) > MAX_OPTIONS:
            raise PlaytellError(f"offered over the limit of {MAX_OPTIONS:,} options at once")
        if str(chosen) not in options:
            raise PlaytellError(
                f"chose {str(chosen)[:40]!r}, which was not offered ({options[:8]})"
            )
        self.decisions.append((self._time(time), str(kind), options, str(chosen), _details(state)))

    def event(self, time: float, kind: str, /, **details: Any) -> None:
        self.events.append((self._time(time), str(kind), _details(details)))


class Played(NamedTuple):
    decisions: list[tuple[float, str, list[str], str, Details]]
    events: list[tuple[float, str, Details]]
    measures: dict[str, float | None]  # None where the session gave no chance to show it
    outcome: str | None


def fault(source: Source, what: str, traits: Mapping[str, float], seed: int) -> PlaytellError:
    return PlaytellError(
        f"{Path(source.path).name} {what}.\n"
        f"It shows with traits {dict(traits)} and seed {seed}, as in numpy.random.default_rng({seed})."
    )


def play(source: Source, traits: Mapping[str, float], seed: int) -> Played:
    log, module = Recorder(), loaded(source)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            returned = module.play(dict(traits), np.random.default_rng(seed), log)
        if not isinstance(returned, Mapping):
            raise PlaytellError(
                f"returned {type(returned).__name__}, where a dict of measures is needed"
            )
        outcome = returned.get("outcome") if isinstance(returned.get("outcome"), str) else None
        measures = {
            str(name): None if value is None else _number(value, f"the measure {name}")
            for name, value in returned.items()
            if name != "outcome" or outcome is None
        }
    except (Exception, SystemExit) as error:
        raise fault(source, described(error, source), traits, seed) from None
    return Played(log.decisions, log.events, measures, outcome)


def check_repeats(source: Source, traits: Mapping[str, float], seed: int, first: Played) -> None:
    if play(source, traits, seed) != first:
        what = "is not reproducible: two plays differed. Draw all randomness from rng, and keep no state"
        raise fault(source, what, traits, seed)
