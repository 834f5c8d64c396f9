"""The kinds, options and columns that some sessions use, and how to turn each column into numbers.

A column's *role* is `state` if it describes the situation, `attr` if it describes each option, and `result` if it
says what came of the choice. Its *key* is its role and its name, such as `attr price`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from readers.extremes import UsualRange
from warehouse.games.description import DEFAULT_KIND
from warehouse.query.decisions import Decision

# Each kind of decision costs a network, and each option and encoder widens that network's input.
_MOST_KINDS = 6
_MOST_OPTIONS = 12
_MOST_LEVELS = 4  # of one column of text
# A result has the least room, since it is summarised at many rates of forgetting.
_MOST_ENCODERS = {"state": 12, "attr": 8, "result": 3}
# A *cue* is a column of state with few values, such as a stimulus. A history is kept for each of its values.
_MOST_CUES = 2
_MOST_CUE_VALUES = 8

_FARTHEST_Z = 6.0  # so that no single extreme value dominates a sum
_INDICATOR_SD = 0.5  # the largest that an indicator can have, so that a rare level is not magnified
_ROUNDING_ERROR = (
    1e-9  # a column whose standard deviation is under this share of its mean is constant
)

Cells = dict[str, list[Any]]  # every value of each column, by the column's key


class ColumnEncoder(BaseModel):
    """Turns a column of numbers into z-scores, or one level of a column of text into a centred indicator."""

    column: str
    centre: float
    spread: float
    level: str | None = None

    def __call__(self, cells: Iterable[Any]) -> np.ndarray:
        """A missing value, or text among numbers, becomes NaN."""
        if self.level is None:
            values = [cell if isinstance(cell, float) else np.nan for cell in cells]
        else:
            values = [np.nan if cell is None else cell == self.level for cell in cells]
        z = (np.array(values, float) - self.centre) / self.spread
        return z.clip(-_FARTHEST_Z, _FARTHEST_Z)

    def in_words(self, is_high: bool) -> str:
        """What a value above zero means, or else one that is not."""
        if self.level is None:
            return "high" if is_high else "low"
        return self.level if is_high else f"not {self.level}"


def encoders_of(column: str, cells: Sequence[Any]) -> list[ColumnEncoder]:
    """There are none for a column that never varies. Extreme values have no say in the centre or the spread."""
    if all(isinstance(cell, float) for cell in cells):
        values = np.array(cells)
        usual = values[UsualRange.of(values).holds(values)]
        centre, spread = usual.mean(), usual.std()
        varies = spread > _ROUNDING_ERROR * abs(centre)
        return [ColumnEncoder(column=column, centre=centre, spread=spread)] if varies else []
    counts = Counter(cells).most_common()[:-1]  # the rarest level is the reference
    shares = {str(level): count / len(cells) for level, count in counts[:_MOST_LEVELS]}
    return [
        ColumnEncoder(column=column, level=level, centre=share, spread=_INDICATOR_SD)
        for level, share in shares.items()
    ]


def cells_by_column(decisions: Iterable[Decision]) -> Cells:
    cells: Cells = defaultdict(list)
    for decision in decisions:
        for name, value in decision.state.items():
            if isinstance(value, list):
                cells[f"attr {name}"] += [one for one in value if one is not None]
            else:
                cells[f"state {name}"].append(value)
        for name, value in decision.result.items():
            cells[f"result {name}"].append(value)
    return cells


class KindContents(NamedTuple):
    """All that some sessions hold for one kind of decision, before any limit is applied."""

    options: list[str]  # the commonest first
    cells: Cells  # of the columns that have values, in order of their keys

    @property
    def possible_cues(self) -> dict[str, list[Any]]:
        """The columns of state that have few values, with those values. Those with the most come first."""
        cues = {}
        for key, cells in self.cells.items():
            role, _, column = key.partition(" ")
            if role == "state" and 1 < len(set(cells)) <= _MOST_CUE_VALUES:
                cues[column] = sorted(set(cells), key=str)
        return dict(sorted(cues.items(), key=lambda item: -len(item[1])))


def _commonest_first(counts: Mapping[str, int]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))


def contents_by_kind(
    sessions: Sequence[Sequence[Decision]], without: Collection[str]
) -> dict[str, KindContents]:
    """Each kind that offers a real choice, the commonest first, less the columns whose keys are in `without`."""
    decisions = [decision for session in sessions for decision in session]
    all_cells = cells_by_column(decisions)
    all_results = {key: cells for key, cells in all_cells.items() if key.startswith("result ")}
    by_kind = defaultdict(list)
    for decision in decisions:
        if len(decision.offered) > 1:
            by_kind[decision.kind].append(decision)

    contents = {}
    for kind in _commonest_first({kind: len(own) for kind, own in by_kind.items()}):
        cells = cells_by_column(by_kind[kind])
        if not any(key.startswith("result ") for key in cells):
            cells |= all_results  # what comes of these choices is told at later ones
        offers = Counter(option for decision in by_kind[kind] for option in decision.offered)
        contents[kind] = KindContents(
            options=_commonest_first(offers),
            cells={key: cells[key] for key in sorted(cells) if cells[key] and key not in without},
        )
    return contents


class KindVocabulary(BaseModel):
    """What is used of one kind of decision."""

    options: list[str]  # those that are known by name, the commonest first
    state: list[ColumnEncoder]
    attr: list[ColumnEncoder]
    result: list[ColumnEncoder]
    cues: dict[str, list[float | str]]  # each cue's values

    @classmethod
    def of(cls, contents: KindContents) -> Self:
        """Where a role has too many columns, those that come first in the alphabet are kept."""
        encoders: dict[str, list[ColumnEncoder]] = {role: [] for role in _MOST_ENCODERS}
        for key, cells in contents.cells.items():
            role, _, column = key.partition(" ")
            encoders[role] += encoders_of(column, cells)
        return cls(
            options=contents.options[:_MOST_OPTIONS],
            cues=dict(list(contents.possible_cues.items())[:_MOST_CUES]),
            **{role: encoders[role][:most] for role, most in _MOST_ENCODERS.items()},
        )


class Vocabulary(BaseModel):
    kinds: dict[str, KindVocabulary]

    @classmethod
    def of(cls, sessions: Sequence[Sequence[Decision]], without: Collection[str] = ()) -> Self:
        """As much of what these sessions hold as there is room for, less the columns whose keys are in `without`."""
        commonest = list(contents_by_kind(sessions, without).items())[:_MOST_KINDS]
        return cls(kinds={kind: KindVocabulary.of(contents) for kind, contents in commonest})


def with_kinds(session: Sequence[Decision], options: dict[str, list[str]]) -> list[Decision]:
    """Where a log names no kind, a decision gets the one whose `options` cover most of its offer."""
    if DEFAULT_KIND in options or not options:
        return list(session)

    def with_kind(decision: Decision) -> Decision:
        if decision.kind != DEFAULT_KIND:
            return decision
        offered = set(decision.offered)
        best = max(options, key=lambda kind: len(offered.intersection(options[kind])))
        return decision._replace(kind=best)

    return [with_kind(decision) for decision in session]
