"""One session's decisions of one kind, as arrays of what the player could know at each."""

import copy
import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.signal import lfilter

from readers.situations.vocabulary import KindVocabulary
from warehouse.query.decisions import Decision


def delayed(values: np.ndarray, steps: int = 1, fill: float = 0.0) -> np.ndarray:
    """Each row's value as of that many decisions before."""
    before = np.full_like(values, fill)
    before[steps:] = values[: max(len(values) - steps, 0)]
    return before


def faded(values: np.ndarray, kept: float) -> np.ndarray:
    """A moving average of the rows before each, whose weights fall by the factor `kept` a step."""
    return lfilter([0, 1 - kept], [1, -kept], values, axis=0)


def _results(session: Sequence[Decision], rows: Sequence[int]) -> list[dict[str, Any]]:
    """A choice with no result of its own is credited with the next, if that comes before its like."""
    ends = [*rows[1:], len(session)]
    return [
        next((d.result for d in session[row:end] if d.result), {})
        for row, end in zip(rows, ends, strict=True)
    ]


class Situations:
    """Arrays have a row for each decision, and those about options a slot for each on offer."""

    def __init__(self, session: Sequence[Decision], name: str, kind: KindVocabulary) -> None:
        self.kind = kind
        self.rows = [seq for seq, decision in enumerate(session) if decision.kind == name]
        own = [session[seq] for seq in self.rows]
        count, widest = len(own), max((len(d.offered) for d in own), default=1)
        codes = {option: code for code, option in enumerate(kind.options)}
        listed = [codes.setdefault(option, len(codes)) for d in own for option in d.offered]
        self._known = len(codes)
        self.on_offer = np.arange(widest) < np.array([len(d.offered) for d in own], int)[:, None]
        self.options = np.full((count, widest), -1)  # positions in `kind.options`, then beyond
        self.options[self.on_offer] = listed
        self.chosen = np.array([codes[d.chosen] for d in own], int)
        self.taken = self.options == self.chosen[:, None]
        self.state = [term(d.state.get(term.column) for d in own) for term in kind.state]
        results = _results(session, self.rows) if kind.result and own else []
        self.results = [term(r.get(term.column) for r in results) for term in kind.result]
        self.cues = {
            column: np.array([[*values, seen := d.state.get(column)].index(seen) for d in own], int)
            for column, values in kind.cues.items()
        }
        self.attributes = []
        for term in kind.attr:
            cells = (c for d in own for c in d.state.get(term.column) or [None] * len(d.offered))
            self.attributes.append(values := np.full((count, widest), np.nan))
            values[self.on_offer] = term(cells)

    def __len__(self) -> int:
        return len(self.rows)

    def under(self, cue: str) -> Self:
        """The same, with each option counted as another one for each value of the cue."""
        apart, shift = copy.copy(self), self._known * self.cues[cue]
        for cached in ("_visits", "_last_visit"):
            vars(apart).pop(cached, None)
        apart.options = self.options + shift[:, None] * self.on_offer
        apart.chosen = self.chosen + shift
        apart._known *= len(self.kind.cues[cue]) + 1
        return apart

    def chosen_latest(self) -> np.ndarray:
        """Whether each option is, of those on offer, the one that was chosen most recently."""
        visits = np.where(self.on_offer, self._last_visit, -1)
        return (visits >= 0) & (visits == visits.max(axis=1, keepdims=True))

    def chosen_before(self, steps: int) -> np.ndarray:
        """Whether each option is the one that was chosen that many decisions ago."""
        return self.options == delayed(self.chosen, steps, -2)[:, None]

    @functools.cached_property
    def _visits(self) -> np.ndarray:
        return self.chosen[:, None] == np.arange(self._known)

    def _in_slots(self, by_option: np.ndarray) -> np.ndarray:
        return np.take_along_axis(by_option, self.options.clip(0), axis=1)

    def fading(self, values: np.ndarray, kept: float) -> np.ndarray:
        """For each option, the values of the earlier decisions that chose it, fading with every decision."""
        return self._in_slots(faded(self._visits * values[:, None], kept))

    @functools.cached_property
    def _last_visit(self) -> np.ndarray:
        rows = np.where(self._visits, np.arange(len(self))[:, None], -1)
        return self._in_slots(delayed(np.maximum.accumulate(rows), fill=-1))

    def remembered(self, values: np.ndarray, kept: float) -> np.ndarray:
        """The same, fading only when that option is chosen again."""
        after = np.zeros(len(self) + 1)  # the last stands for never chosen
        for option in np.unique(self.chosen):
            rows = np.flatnonzero(self.chosen == option)
            after[rows] = lfilter([1 - kept], [1, -kept], values[rows]) if kept else values[rows]
        return after[self._last_visit]
