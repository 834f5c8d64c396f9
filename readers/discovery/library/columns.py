"""A log's options and columns, as inputs that components can use.

Text from the log reaches code in two ways only: as a literal that `repr` made, and as a *slug* of ASCII letters,
digits and underscores behind a prefix of ours.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from readers.discovery.library.component import ComponentInput
from readers.sampling.likelihood import PlayerRecord
from readers.situations.omissions import omissions
from readers.situations.vocabulary import (
    ColumnEncoder,
    KindVocabulary,
    Vocabulary,
    cells_by_column,
    contents_by_kind,
)
from warehouse.query.decisions import Decision

# The kind of decision is treated as one more column of state. No real column's key has spaces.
KIND_COLUMN = "kind of decision"
ONE_KIND = "decision"

_LONGEST_SLUG = 24
# Numbers are divided by two SDs, which puts them on the scale of a yes-or-no column (Gelman, 2008).
_SDS_IN_A_UNIT = 2
# Zero keeps its meaning, as curvature and losses need, unless it is more SDs than this from the mean.
_FARTHEST_ZERO = 5
_MOST_CUES = 4
_LEAST_CUE_REPEATS = 3  # how often a cue's value must come up in a session, on average

POSITION = ComponentInput(name="position", expression="range(len(offered))", per="option")
OPTION_COUNT = ComponentInput(name="option_count", expression="len(offered)")
# The search pads every offer to the widest. Code that sums over the options multiplies by this first.
PRESENT = ComponentInput(name="present", expression="[1] * len(offered)", per="option")


def as_one_kind(records: Sequence[PlayerRecord]) -> list[list[list[Decision]]]:
    """Each person's sessions, with each decision's kind moved into its state."""

    def moved(decision: Decision) -> Decision:
        return decision._replace(kind=ONE_KIND, state=decision.state | {KIND_COLUMN: decision.kind})

    return [[list(map(moved, session)) for session in record.sessions] for record in records]


def _unique_slug(text: str, taken: Collection[str]) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "_", plain)[:_LONGEST_SLUG].strip("_") or "x"
    slug, number = stem, 1
    while slug in taken:
        number += 1
        slug = f"{stem}_{number}"
    return slug


def _rounded(value: float, unit: float) -> float:
    """To the second significant digit of `unit`, which is as much as a reader of the file needs."""
    return round(float(value), 1 - int(np.floor(np.log10(unit))))


class LogOption(NamedTuple):
    text: str
    slug: str

    @property
    def input(self) -> ComponentInput:
        expression = f"[option == {self.text!r} for option in offered]"
        return ComponentInput(name=f"is_{self.slug}", expression=expression, per="option")


class LogColumn(NamedTuple):
    """A column of numbers, or one `level` of a column of text."""

    name: str
    level: str | None
    slug: str
    mean: float
    unit: float
    values: np.ndarray  # the distinct ones, if it holds numbers

    @property
    def words(self) -> str:
        return self.name if self.level is None else f"{self.name} = {self.level}"

    @property
    def is_amount(self) -> bool:
        """Whether it has several values, and a zero that may mean something."""
        return len(self.values) > 2 and self.origin == 0

    @property
    def has_losses(self) -> bool:
        return self.is_amount and self.values[0] < 0 < self.values[-1]

    @property
    def origin(self) -> float:
        is_near = abs(self.mean) <= _FARTHEST_ZERO * self.unit / _SDS_IN_A_UNIT
        return 0.0 if is_near else self.mean

    def code(self, cell: str, is_centred: bool = False) -> str:
        """The expression that turns the expression `cell` into a number of standard units."""
        if self.level is None:
            return f"scaled({cell}, {self.mean if is_centred else self.origin!r}, {self.unit!r})"
        flag = f"float({cell} == {self.level!r})"
        return f"{flag} - {self.mean!r}" if is_centred else flag

    @property
    def as_state(self) -> ComponentInput:
        """It is centred, so that its effect is not confounded with a bias."""
        expression = self.code(_state_cell(self.name), is_centred=True)
        return ComponentInput(name=f"state_{self.slug}", expression=expression)

    @property
    def as_attribute(self) -> ComponentInput:
        expression = f"[{self.code('x')} for x in attribute({self.name!r}, offered, state)]"
        return ComponentInput(name=f"attr_{self.slug}", expression=expression, per="option")

    def as_result(self, name: str, form: str = "{}", is_centred: bool = False) -> ComponentInput:
        """`form` wraps the expression, as `-{}` does."""
        expression = form.format(self.code(f"result.get({self.name!r})", is_centred))
        return ComponentInput(name=name, expression=expression, per="result", column=self.name)


def _state_cell(column: str) -> str:
    return "kind" if column == KIND_COLUMN else f"state.get({column!r})"


class LogCue(NamedTuple):
    """A column of state whose values recur within a session, as a stimulus or a block's number does."""

    name: str

    @property
    def keys(self) -> str:
        return f"[({_state_cell(self.name)}, option) for option in offered]"


def _column(encoder: ColumnEncoder, cells: Sequence[object], slug: str) -> LogColumn:
    if encoder.level is not None:
        share = _rounded(encoder.centre, 0.1)
        return LogColumn(encoder.column, encoder.level, slug, share, 1.0, np.empty(0))
    values = np.unique(np.array(cells, float))
    unit = values[1] - values[0] if len(values) == 2 else _SDS_IN_A_UNIT * encoder.spread
    mean = _rounded(encoder.centre, unit / 10)
    return LogColumn(encoder.column, None, slug, mean, _rounded(unit, unit), values)


def _distinct_states(groups: Sequence[Sequence[Decision]]) -> dict[str, float]:
    """For each column of state, the mean number of values that it takes in a group that has it."""
    counts = defaultdict(list)
    for group in groups:
        for key, cells in cells_by_column(group).items():
            if key.startswith("state "):
                counts[key.removeprefix("state ")].append(len(set(cells)))
    return {column: float(np.mean(own)) for column, own in counts.items()}


def _cues(sessions: Sequence[Sequence[Decision]]) -> list[LogCue]:
    most_values = np.mean([len(session) for session in sessions]) / _LEAST_CUE_REPEATS
    distinct = _distinct_states(sessions)
    recurring = [column for column, count in distinct.items() if 1 < count <= most_values]
    # A column that takes more values in a session is likelier to name a stimulus.
    recurring.sort(key=lambda column: (-distinct[column], column))
    return [LogCue(column) for column in recurring[:_MOST_CUES]]


class LogContents:
    """What some people's records hold. Only the commonest options and columns are used.

    Attributes:
        omissions: Sentences about what is left out.
        fixed_states: The columns of state that never change within a person, such as their age.
        has_moving_options: Whether a position in the offer says something that an option's name does not.
    """

    def __init__(self, records: Sequence[PlayerRecord]) -> None:
        people = as_one_kind(records)
        sessions = [session for own in people for session in own]
        decisions = [decision for session in sessions for decision in session]
        contents = contents_by_kind(sessions, without=())[ONE_KIND]
        self.vocabulary = KindVocabulary.of(contents)
        # Cues are chosen here and not by the vocabulary, so its limit on them leaves nothing out.
        as_used = self.vocabulary.model_copy(update={"cues": contents.possible_cues})
        self.omissions = omissions(Vocabulary(kinds={ONE_KIND: as_used}), sessions)
        self.cues = _cues(sessions)
        self.session_length = len(decisions) / len(sessions)
        self._cells = cells_by_column(decisions)

        self.options: list[LogOption] = []
        for text in self.vocabulary.options:
            self.options.append(LogOption(text, _unique_slug(text, [o.slug for o in self.options])))
        self.states = self._columns("state", self.vocabulary.state)
        self.attributes = self._columns("attr", self.vocabulary.attr)
        self.results = self._columns("result", self.vocabulary.result)

        by_person = [[decision for session in own for decision in session] for own in people]
        self.fixed_states = {name for name, n in _distinct_states(by_person).items() if n == 1}
        offers = {tuple(decision.offered) for decision in decisions if len(decision.offered) > 1}
        self.widest_offer = max(map(len, offers))
        self.has_moving_options = len({offer[0] for offer in offers}) > 1
        self.has_varying_offers = len(set(map(frozenset, offers))) > 1

    def _columns(self, role: str, encoders: Sequence[ColumnEncoder]) -> list[LogColumn]:
        columns: list[LogColumn] = []
        for encoder in encoders:
            text = f"{encoder.column} {encoder.level or ''}"
            slug = _unique_slug(text, [column.slug for column in columns])
            columns.append(_column(encoder, self._cells[f"{role} {encoder.column}"], slug))
        return columns

    @property
    def contrasted_options(self) -> list[LogOption]:
        """Of two options, a bias for one is a bias against the other."""
        return self.options[1:] if len(self.options) == 2 else self.options
