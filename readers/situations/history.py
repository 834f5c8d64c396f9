"""One session's decisions of one kind, as arrays of what the player could know at each."""

import copy
import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.signal import lfilter

from readers.situations.vocabulary import ColumnEncoder, KindVocabulary
from warehouse.query.decisions import Decision

_EMPTY_SLOT = -1  # in place of an option's code
_NO_CHOICE = (
    -2
)  # in place of the choice before the first. It matches no slot, not even an empty one.
_NEVER = -1  # in place of the row at which an option was last chosen


def delayed(values: np.ndarray, steps: int = 1, fill: float = 0.0) -> np.ndarray:
    """Each row's value as of that many decisions before."""
    before = np.full_like(values, fill)
    before[steps:] = values[: max(len(values) - steps, 0)]
    return before


def _results(session: Sequence[Decision], rows: Sequence[int]) -> list[dict[str, Any]]:
    """A choice with no result of its own is credited with the next result, up to the next choice of its kind."""
    ends = [*rows[1:], len(session)]
    return [
        next((decision.result for decision in session[row:end] if decision.result), {})
        for row, end in zip(rows, ends, strict=True)
    ]


def _cue_codes(decisions: Sequence[Decision], cue: str, values: Sequence[Any]) -> np.ndarray:
    """Positions in `values`. Any other value, or a missing one, gets the next code."""
    seen = [decision.state.get(cue) for decision in decisions]
    return np.array([values.index(one) if one in values else len(values) for one in seen], int)


class Situations:
    """Each array has a row for each decision. Those about options also have a *slot* for each option on offer.

    Attributes:
        rows: Each decision's position in the whole session.
        on_offer: Whether each slot holds an option.
        options: The code of each slot's option: its position in `kind.options`, or a later number if it is not there.
        chosen: The code of each decision's choice.
        taken: Whether each slot holds the choice.
        state: The values of each encoder of `kind.state`. `results` and `attributes` are alike.
        cues: For each cue, the code of its value at each decision.
    """

    def __init__(self, session: Sequence[Decision], name: str, kind: KindVocabulary) -> None:
        self.kind = kind
        self.rows = [seq for seq, decision in enumerate(session) if decision.kind == name]
        decisions = [session[seq] for seq in self.rows]

        sizes = [len(decision.offered) for decision in decisions]
        self.on_offer = np.arange(max(sizes, default=1)) < np.array(sizes, int)[:, None]
        codes = {option: code for code, option in enumerate(kind.options)}
        self.options = np.full(self.on_offer.shape, _EMPTY_SLOT)
        self.options[self.on_offer] = [
            codes.setdefault(option, len(codes))
            for decision in decisions
            for option in decision.offered
        ]
        self._code_count = len(codes)
        self.chosen = np.array([codes[decision.chosen] for decision in decisions], int)
        self.taken = self.options == self.chosen[:, None]

        self.state = [
            encoder(decision.state.get(encoder.column) for decision in decisions)
            for encoder in kind.state
        ]
        results = _results(session, self.rows) if kind.result and decisions else []
        self.results = [
            encoder(result.get(encoder.column) for result in results) for encoder in kind.result
        ]
        self.attributes = [self._attribute(decisions, encoder) for encoder in kind.attr]
        self.cues = {cue: _cue_codes(decisions, cue, values) for cue, values in kind.cues.items()}

    def _attribute(self, decisions: Sequence[Decision], encoder: ColumnEncoder) -> np.ndarray:
        cells: list[Any] = []
        for decision in decisions:
            cells += decision.state.get(encoder.column) or [None] * len(decision.offered)
        values = np.full(self.on_offer.shape, np.nan)
        values[self.on_offer] = encoder(cells)
        return values

    def __len__(self) -> int:
        return len(self.rows)

    def under(self, cue: str) -> Self:
        """The same decisions, in which an option counts as a different one for each value of the cue."""
        apart = copy.copy(self)
        for cached in ("_was_chosen", "_last_chosen"):
            vars(apart).pop(cached, None)
        shift = self._code_count * self.cues[cue]
        apart.options = np.where(self.on_offer, self.options + shift[:, None], _EMPTY_SLOT)
        apart.chosen = self.chosen + shift
        apart._code_count *= len(self.kind.cues[cue]) + 1
        return apart

    @functools.cached_property
    def _was_chosen(self) -> np.ndarray:
        """Decisions × codes."""
        return self.chosen[:, None] == np.arange(self._code_count)

    def _in_slots(self, by_code: np.ndarray) -> np.ndarray:
        return np.take_along_axis(by_code, self.options.clip(0), axis=1)

    @functools.cached_property
    def _last_chosen(self) -> np.ndarray:
        """For each slot, the last earlier row at which its option was chosen."""
        rows = np.where(self._was_chosen, np.arange(len(self))[:, None], _NEVER)
        return self._in_slots(delayed(np.maximum.accumulate(rows), fill=_NEVER))

    def chosen_latest(self) -> np.ndarray:
        """Whether each option is, of those on offer, the one that was chosen most recently."""
        rows = np.where(self.on_offer, self._last_chosen, _NEVER)
        return (rows != _NEVER) & (rows == rows.max(axis=1, keepdims=True))

    def chosen_before(self, steps: int) -> np.ndarray:
        """Whether each option is the one that was chosen that many decisions ago."""
        return self.options == delayed(self.chosen, steps, _NO_CHOICE)[:, None]

    def follows_repeat(self) -> np.ndarray:
        """Whether the two choices before each decision were the same."""
        last = delayed(self.chosen, 1, _NO_CHOICE)
        return (last != _NO_CHOICE) & (last == delayed(self.chosen, 2, _NO_CHOICE))

    def trace(self, values: np.ndarray, retention: float) -> np.ndarray:
        """For each option, an exponential moving average of `values` over all earlier decisions.

        A decision at which the option was not chosen counts as zero, so the trace decays with every decision.
        """
        credited = np.where(self._was_chosen, values[:, None], 0.0)
        return self._in_slots(lfilter([0, 1 - retention], [1, -retention], credited, axis=0))

    def learnt_value(self, values: np.ndarray, retention: float) -> np.ndarray:
        """For each option, an exponential moving average of `values` over the earlier decisions that chose it.

        This is the delta rule, with a learning rate of 1 - `retention` and a starting value of zero.
        """
        after_row = np.zeros(len(self) + 1)  # `_NEVER` indexes the last, which stays zero
        for option in np.unique(self.chosen):
            rows = np.flatnonzero(self.chosen == option)
            if retention:
                after_row[rows] = lfilter([1 - retention], [1, -retention], values[rows])
            else:
                after_row[rows] = values[rows]
        return after_row[self._last_chosen]
