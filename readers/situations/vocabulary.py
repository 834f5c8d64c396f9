"""The kinds, options and columns that some sessions use, and how to turn each column into numbers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from readers.extremes import UsualRange
from warehouse.games.description import DEFAULT_KIND
from warehouse.query.decisions import Decision

_KINDS, _OPTIONS, _LEVELS = 6, 12, 4
_MOST_TERMS = {"state": 12, "attr": 8, "result": 3}
_FARTHEST_Z = 6.0
_CUES, _CUE_VALUES = 2, 8


class ColumnEncoder(BaseModel):
    """A column of numbers as z-scores, or one value of a column of text as a centred flag."""

    column: str
    centre: float
    spread: float
    level: str | None = None

    def __call__(self, cells: Iterable[Any]) -> np.ndarray:
        """A gap, or text among numbers, is NaN."""
        if self.level is None:
            values = [cell if isinstance(cell, float) else np.nan for cell in cells]
        else:
            values = [np.nan if cell is None else cell == self.level for cell in cells]
        z = (np.array(values, float) - self.centre) / self.spread
        return z.clip(-_FARTHEST_Z, _FARTHEST_Z)

    def said(self, high: bool) -> str:
        if self.level is None:
            return "high" if high else "low"
        return self.level if high else f"not {self.level}"


def _terms(column: str, cells: Sequence[Any]) -> list[ColumnEncoder]:
    """None for a column that never varies. Extreme values have no say in the centre or the spread."""
    if all(isinstance(cell, float) for cell in cells):
        values = np.array(cells)
        usual = values[UsualRange.of(values).holds(values)]
        centre, spread = usual.mean(), usual.std()
        varies = spread > 1e-9 * abs(centre)
        return [ColumnEncoder(column=column, centre=centre, spread=spread)] if varies else []
    counts = Counter(cells).most_common()
    shares = {
        str(level): count / len(cells) for level, count in counts[: len(counts) - 1][:_LEVELS]
    }
    return [
        ColumnEncoder(column=column, level=level, centre=p, spread=0.5)
        for level, p in shares.items()
    ]


class KindVocabulary(BaseModel):
    options: list[str]  # the commonest first
    state: list[ColumnEncoder]
    attr: list[ColumnEncoder]
    result: list[ColumnEncoder]
    cues: dict[str, list[float | str]] = {}  # state that has few values, and those values


def cells_by_column(decisions: Iterable[Decision]) -> dict[str, list[Any]]:
    """Every value, under names such as `state hp`, `attr price` and `result reward`."""
    cells: dict[str, list[Any]] = defaultdict(list)
    for decision in decisions:
        for name, value in decision.state.items():
            if isinstance(value, list):
                cells[f"attr {name}"] += [one for one in value if one is not None]
            else:
                cells[f"state {name}"].append(value)
        for name, value in decision.result.items():
            cells[f"result {name}"].append(value)
    return cells


def _kind(
    own: Sequence[Decision], results: dict[str, list[Any]], without: Collection[str]
) -> KindVocabulary:
    cells = cells_by_column(own)
    if not any(column.startswith("result ") for column in cells):
        cells |= results  # what comes of these choices is told at later ones
    terms: dict[str, list[ColumnEncoder]] = {role: [] for role in _MOST_TERMS}
    for key in sorted(cells):
        if cells[key] and key not in without:
            role, _, column = key.partition(" ")
            terms[role] += _terms(column, cells[key])
    offers = Counter(option for decision in own for option in decision.offered)
    common = sorted(offers, key=lambda option: (-offers[option], option))[:_OPTIONS]
    states = {
        key.removeprefix("state "): set(cells[key])
        for key in sorted(cells)
        if key.startswith("state ") and key not in without
    }
    few = [column for column, values in states.items() if 1 < len(values) <= _CUE_VALUES]
    cues = {
        column: sorted(states[column], key=str)
        for column in sorted(few, key=lambda c: -len(states[c]))[:_CUES]
    }
    return KindVocabulary(
        options=common,
        cues=cues,
        **{role: terms[role][:most] for role, most in _MOST_TERMS.items()},
    )


class Vocabulary(BaseModel):
    kinds: dict[str, KindVocabulary]

    @classmethod
    def of(cls, sessions: Sequence[Sequence[Decision]], without: Collection[str] = ()) -> Self:
        """The commonest of what these sessions hold. It leaves out the columns in `without`."""
        decisions, by_kind = [d for session in sessions for d in session], defaultdict(list)
        for decision in decisions:
            if len(decision.offered) > 1:
                by_kind[decision.kind].append(decision)
        results = {k: v for k, v in cells_by_column(decisions).items() if k.startswith("result ")}
        common = sorted(by_kind, key=lambda kind: (-len(by_kind[kind]), kind))[:_KINDS]
        return cls(kinds={kind: _kind(by_kind[kind], results, without) for kind in common})


def with_kinds(session: Sequence[Decision], options: dict[str, list[str]]) -> list[Decision]:
    """Where a log names no kind, a decision gets the one whose `options` cover most of its offer."""
    if DEFAULT_KIND in options or not options:
        return list(session)

    def kind_of(offered: list[str]) -> str:
        return max(options, key=lambda kind: len(set(offered).intersection(options[kind])))

    return [d._replace(kind=kind_of(d.offered)) if d.kind == DEFAULT_KIND else d for d in session]
