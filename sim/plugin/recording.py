"""Playing one session of a plug-in, and checking all that it hands over."""

import functools
import math
import numbers
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from infra.errors import PlaytellError
from sim.plugin.engine import engine_of, stop_engine
from sim.plugin.instance import unusable
from sim.plugin.player import PlayerModel
from sim.plugin.source import FAULTS, PlugInSource, described, running
from warehouse.games.description import KNOB, MAX_OPTIONS
from warehouse.query.decisions import Decision

MAX_ROWS = 100_000  # decisions and events in one session
_NUMBERS = (float, int, np.bool_, numbers.Real)
_PLAIN = {float, int, bool}
_LISTS = (list, tuple, np.ndarray)

Details: TypeAlias = dict[str, Any]
# It takes traits, a generator, a `Recorder` and perhaps a difficulty.
Play: TypeAlias = Callable[..., Any]


class LoggedEvent(NamedTuple):
    t_s: float
    kind: str
    details: Details


class Chooser(Protocol):
    """Whatever answers `log.ask`."""

    def choose(
        self, before: list[Decision], kind: str, offered: list[str], state: Details
    ) -> str: ...

    def result_of(self, kind: str, chosen: str) -> Details:
        """What it produced along with its last choice, such as a response time."""


def _number(value: Any, what: str) -> float:
    if not isinstance(value, _NUMBERS) or not math.isfinite(value):
        shown = "NaN" if isinstance(value, float) and math.isnan(value) else repr(value)[:40]
        raise PlaytellError(f"gave {shown} for {what}, which must be a finite number")
    return float(value)


def _value(value: Any, what: str) -> float | str | None:
    return value if value is None or isinstance(value, str) else _number(value, what)


def _details(values: Mapping[str, Any], options: int | None = None) -> Details:
    """Check state or results. Given a number of `options`, a list with a value for each is an attribute."""
    details: Details = {}
    for name, value in values.items():
        if type(value) in _PLAIN and value - value == 0:  # finite, and by far the most usual
            details[name] = float(value)
        elif options and isinstance(value, _LISTS):
            if len(value) != options:
                raise PlaytellError(f"gave {len(value)} values of {name} for {options} options")
            details[name] = [_value(one, name) for one in value]
        elif value is not None:
            details[name] = _value(value, name)
    return details


def _options(offered: Iterable[Any]) -> dict[str, Any]:
    """Map each option's text to the option as it was given."""
    if isinstance(offered, str):
        raise PlaytellError(f"offered the text {offered[:40]!r}, where a list is needed")
    if isinstance(offered, (set, frozenset)):  # their order differs between processes
        offered = sorted(offered, key=str)
    options = {str(option): option for option in offered}
    if len(options) > MAX_OPTIONS:
        raise PlaytellError(f"offered over the limit of {MAX_OPTIONS:,} options at once")
    return options


class _SoftmaxChooser:
    """Draws a simulated player's choices from the softmax of their weights, with a generator of its own."""

    def __init__(self, model: PlayerModel, traits: Mapping[str, float], seed: int) -> None:
        self._player = model.instance({name: np.array([value]) for name, value in traits.items()})
        self._rng = np.random.default_rng([seed, 1])
        self._weighed = self._learned = 0  # how many decisions the Player has been shown

    def _weights(self, kind: str, offered: list[str], state: Details) -> list[float]:
        out = np.empty((len(offered), 1))
        self._player.weigh(kind, offered, state, out)
        self._weighed += 1
        return out.ravel().tolist()

    def choose(self, before: list[Decision], kind: str, offered: list[str], state: Details) -> str:
        """Choose, after showing the `Player` what it has not yet seen of `before`, as a replay would."""
        for seq in range(self._learned, len(before)):
            if seq == self._weighed:
                self._weights(before[seq].kind, before[seq].offered, before[seq].state)
            self._player.learn(before[seq])
        self._learned = len(before)
        weights = self._weights(kind, offered, state)
        largest = math.nan if any(map(math.isnan, weights)) else max(weights)
        if not math.isfinite(largest):
            raise self._player.misweighed(unusable(largest))
        odds = [math.exp(weight - largest) for weight in weights]
        left = self._rng.random() * sum(odds)
        for option, own_odds in zip(offered, odds, strict=True):
            left -= own_odds
            if left < 0:
                return option
        return offered[weights.index(largest)]

    def result_of(self, kind: str, chosen: str) -> Details:
        return self._player.sample_result(kind, chosen, self._rng)


class Recorder:
    """The `log` that `play` is given."""

    def __init__(self, source: PlugInSource, chooser: Callable[[], Chooser] | None = None) -> None:
        self._source = source
        self.decisions: list[Decision] = []
        self.events: list[LoggedEvent] = []
        self.asking = False  # whether the Player is in the middle of a decision
        self._new_chooser = chooser
        self._chooser: Chooser | None = None

    @functools.cached_property
    def engine(self) -> "subprocess.Popen[str]":
        """The running `ENGINE`."""
        return engine_of(self._source)

    def _time(self, time: Any) -> float:
        if len(self.decisions) + len(self.events) >= MAX_ROWS:
            raise PlaytellError(f"logged over the limit of {MAX_ROWS:,} rows in one session")
        return _number(time, "a time")

    def decision(
        self, time: float, kind: str, offered: Iterable[Any], chosen: Any, /, **state: Any
    ) -> None:
        """Log a choice that `play` made itself."""
        options = list(_options(offered))
        if str(chosen) not in options:
            raise PlaytellError(
                f"chose {str(chosen)[:40]!r}, which was not offered ({options[:8]})"
            )
        state = _details(state, len(options))
        self.decisions.append(
            Decision(self._time(time), str(kind), options, str(chosen), state, {})
        )

    def ask(self, *given: Any, **state: Any) -> Any:
        """Have the player choose. It takes a time, a kind and the options, and then any state."""
        names = ("time", "kind", "offered")[len(given) :]
        if len(given) > 3 or not state.keys() >= set(names):
            raise PlaytellError("must call log.ask(time, kind, offered, **state)")
        time, kind, offered = *given, *map(state.pop, names)
        if not self._new_chooser:
            raise PlaytellError("has no Player with a weigh method to answer log.ask")
        options = _options(offered)
        if not options:
            raise PlaytellError("offered nothing")
        time, state = self._time(time), _details(state, len(options))
        self.asking = True
        self._chooser = self._chooser or self._new_chooser()
        chosen = self._chooser.choose(self.decisions, str(kind), list(options), state)
        result = _details(self._chooser.result_of(str(kind), chosen))
        self.asking = False
        self.decisions.append(Decision(time, str(kind), list(options), chosen, state, result))
        return options[chosen]

    def result(self, /, **result: Any) -> None:
        """Log what came of the last decision."""
        if not self.decisions:
            raise PlaytellError("gave a result before any decision")
        self.decisions[-1].result.update(_details(result))

    def event(self, time: float, kind: str, /, **details: Any) -> None:
        self.events.append(LoggedEvent(self._time(time), str(kind), _details(details)))


class SessionLog(NamedTuple):
    """All that one session of a plug-in recorded."""

    decisions: list[Decision]
    events: list[LoggedEvent]
    measures: dict[str, float | None]  # None where the session gave no chance to show it
    outcome: str | None


class PlugInSession(NamedTuple):
    """Everything that fixes one session of a plug-in."""

    source: PlugInSource
    model: PlayerModel | None
    traits: Mapping[str, float]
    seed: int
    difficulty: float | None = None

    @property
    def in_words(self) -> str:
        seed = self.seed
        knob = "" if self.difficulty is None else f", difficulty {self.difficulty:g}"
        return f"traits {dict(self.traits)}{knob} and seed {seed}, as in numpy.random.default_rng({seed})"

    def fault(self, what: str, at: str = "") -> PlaytellError:
        return PlaytellError(
            f"{Path(self.source.path).name} {what.rstrip('.')}.\nIt shows {at}with {self.in_words}."
        )

    def run(self, play: Play, chooser: Chooser | None = None) -> SessionLog:
        """Play it. A `chooser` takes the place of the `Player`."""
        model, traits, seed = self.model, self.traits, self.seed
        own = functools.partial(_SoftmaxChooser, model, traits, seed) if model else None
        log = Recorder(self.source, (lambda: chooser) if chooser else own)
        knob = {} if self.difficulty is None else {"difficulty": self.difficulty}
        try:
            with running(self.source), np.errstate(all="ignore"):
                returned = play(dict(traits), np.random.default_rng(seed), log, **knob)
            if model and returned is None:
                returned = {}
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
        except BaseException as error:
            stop_engine()  # It may be in the middle of this session.
            if not isinstance(error, FAULTS):
                raise
            at = f"at decision {len(log.decisions) + 1}, " if log.asking else ""
            raise self.fault(described(error, self.source), at) from None
        if knob:
            measures[KNOB] = self.difficulty
        return SessionLog(log.decisions, log.events, measures, outcome)

    def check_repeats(self, play: Play, first: SessionLog) -> None:
        if self.run(play) != first:
            raise self.fault(
                "is not reproducible: two plays differed. Draw all randomness from rng and keep no state, "
                "or set DETERMINISTIC = False if a seed cannot fix a session"
            )
