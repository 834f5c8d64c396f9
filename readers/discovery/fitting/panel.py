"""Many people's decisions as arrays, with every input that a library's components read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from infra.errors import PlaytellError
from readers.discovery.candidates import OWN_NAMES
from readers.discovery.library.component import Component, ComponentInput
from readers.discovery.library.helpers import HELPERS
from readers.sampling.likelihood import PlayerRecord
from warehouse.query.decisions import Decision

# Sessions run together while none is shorter than this share of the longest, which bounds the padding.
_SHORTEST_SHARE = 0.5


class SessionBatch(NamedTuple):
    """Sessions that are stepped through together. One that has ended repeats its last decision."""

    people: np.ndarray  # whose each session is
    decisions: np.ndarray  # steps × sessions, as rows of the panel
    is_real: np.ndarray  # steps × sessions


def _function_of(expression: str) -> Callable[[Decision], Any]:
    function = eval(f"lambda kind, offered, state, result: ({expression})", {"np": np, **HELPERS})
    return lambda decision: function(
        decision.kind, decision.offered, decision.state, decision.result
    )


def _input_values(
    wanted: ComponentInput, decisions: Sequence[Decision], is_offered: np.ndarray
) -> np.ndarray:
    function = _function_of(wanted.expression)
    if wanted.per == "option":
        values = np.zeros(is_offered.shape, np.float32)
        values[is_offered] = [value for decision in decisions for value in function(decision)]
        return values
    if wanted.per == "result":
        return np.array([function(one) if one.result else 0 for one in decisions], np.float32)
    return np.array([function(decision) for decision in decisions], np.float32)


def _memory_rows(
    keys: str, sessions: Sequence[Sequence[Decision]], is_offered: np.ndarray
) -> np.ndarray:
    """Each session numbers its keys from 1, in the order met. Row 0 takes what is written to an empty slot."""
    function = _function_of(keys)
    numbers: list[int] = []
    for session in sessions:
        met: dict[object, int] = {}
        for decision in session:
            numbers += [met.setdefault(key, len(met) + 1) for key in function(decision)]
    rows = np.zeros(is_offered.shape, np.int32)
    rows[is_offered] = numbers
    return rows


@dataclass(frozen=True)
class ChoicePanel:
    """Arrays have a row for each decision, and those about options a *slot* for each in the widest offer.

    Attributes:
        lengths: Each session's number of decisions.
        owners: Each session's person. A person's sessions are in the order played.
        chosen: The slot that was chosen, and that a model learns from.
        responses: The slot whose probability is scored. It differs from `chosen` only in a simulation.
        inputs: By their expressions.
        rows: By the expression of the keys, each slot's row in a model's memories.
        has_result: By the column of results.
    """

    people: int
    lengths: np.ndarray
    owners: np.ndarray
    is_offered: np.ndarray
    chosen: np.ndarray
    responses: np.ndarray
    inputs: dict[str, np.ndarray]
    rows: dict[str, np.ndarray]
    has_result: dict[str, np.ndarray]

    @classmethod
    def of(cls, records: Sequence[PlayerRecord], components: Iterable[Component]) -> Self:
        sessions = [session for record in records for session in record.sessions]
        decisions = [decision for session in sessions for decision in session]
        counts = np.array([len(decision.offered) for decision in decisions])
        is_offered = np.arange(counts.max()) < counts[:, None]
        chosen = np.array([decision.offered.index(decision.chosen) for decision in decisions])
        panel = cls(
            people=len(records),
            lengths=np.array([len(session) for session in sessions]),
            owners=np.repeat(np.arange(len(records)), [len(one.sessions) for one in records]),
            is_offered=is_offered,
            chosen=chosen,
            responses=chosen,
            inputs={},
            rows={OWN_NAMES: _memory_rows(OWN_NAMES, sessions, is_offered)},
            has_result={},
        )
        for component in components:
            try:
                panel._add_inputs(component, sessions, decisions)
            except Exception as error:
                raise PlaytellError(
                    f"An input of the component {component.name!r} raised {error!r}."
                ) from None
        return panel

    def _add_inputs(
        self,
        component: Component,
        sessions: Sequence[Sequence[Decision]],
        decisions: Sequence[Decision],
    ) -> None:
        if component.keys:
            self.rows[component.keys] = _memory_rows(component.keys, sessions, self.is_offered)
        for wanted in component.inputs:
            if wanted.expression not in self.inputs:
                self.inputs[wanted.expression] = _input_values(wanted, decisions, self.is_offered)
            if wanted.column and wanted.column not in self.has_result:
                has_it = [wanted.column in decision.result for decision in decisions]
                self.has_result[wanted.column] = np.array(has_it)

    @property
    def decision_owners(self) -> np.ndarray:
        return np.repeat(self.owners, self.lengths)

    def by_person(self, values: np.ndarray) -> np.ndarray:
        """Each person's total of a value that each decision has."""
        return np.bincount(self.decision_owners, values, self.people)

    def batches(self, most_sessions: int) -> Iterator[SessionBatch]:
        starts = np.cumsum(self.lengths) - self.lengths
        waiting = np.argsort(-self.lengths, kind="stable")
        while len(waiting):
            longest = self.lengths[waiting[0]]
            alike = int((self.lengths[waiting] >= _SHORTEST_SHARE * longest).sum())
            sessions, waiting = np.split(waiting, [min(alike, most_sessions)])
            steps, lengths = np.arange(longest)[:, None], self.lengths[sessions]
            decisions = starts[sessions] + np.minimum(steps, lengths - 1)
            yield SessionBatch(self.owners[sessions], decisions, steps < lengths)
