"""Running a candidate's code on a panel, for all people and many parameter values at once.

In a written plug-in a parameter is an array of candidate values, a memory has a row for each option, and
`taken` is one row's number. Here every array has one more axis, for the sessions, and `taken` is an index that
picks each session's own row. The same lines of code suit both.

*Points* are people × values × parameters, on the link scale.
"""

import types
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from readers.discovery.candidates import Candidate
from readers.discovery.fitting.panel import ChoicePanel, SessionBatch
from readers.discovery.library.component import AFTER_CHOICE, AFTER_RESULT, BEFORE_CHOICE
from readers.sampling.likelihood import RULED_OUT

# These are numbers of array cells. They keep the arrays in the processor's cache, yet large enough that Python's
# own overhead is small.
_CELLS_PER_STEP = 100_000
_CELLS_PER_BLOCK = 250_000


class ProbabilityBlock(NamedTuple):
    """Successive steps of a batch of sessions."""

    batch: SessionBatch
    log_probabilities: np.ndarray  # steps × slots × sessions × values

    def of_responses(self, panel: ChoicePanel) -> np.ndarray:
        """The log-probabilities of what was chosen, as steps × sessions × values."""
        steps = np.arange(len(self.batch.decisions))[:, None]
        sessions = np.arange(len(self.batch.people))
        return self.log_probabilities[steps, panel.responses[self.batch.decisions], sessions]


def _compiled(model: Candidate, stages: Sequence[str]) -> types.CodeType:
    return compile("\n".join(code for _, code in model.code(stages)), "<components>", "exec")


class _VectorisedPlayer:
    """What a plug-in's `Player` is to one session, for a batch of them."""

    def __init__(
        self, model: Candidate, panel: ChoicePanel, batch: SessionBatch, points: np.ndarray
    ) -> None:
        self._before_choice = _compiled(model, BEFORE_CHOICE)
        self._after_choice = _compiled(model, AFTER_CHOICE)
        self._after_result = _compiled(model, AFTER_RESULT)

        def by_step(values: np.ndarray) -> np.ndarray:
            """Steps × sessions, or steps × slots × sessions."""
            return np.ascontiguousarray(np.moveaxis(values[batch.decisions], 1, -1))

        inputs = {one: by_step(panel.inputs[one.expression])[..., None] for one in model.inputs}
        self._offers = {one.name: v for one, v in inputs.items() if one.per != "result"}
        self._results = {one.name: v for one, v in inputs.items() if one.per == "result"}
        has_result = np.zeros(len(panel.chosen), bool)
        for result in model.result_columns:
            has_result |= panel.has_result[result]
        self._has_result = by_step(has_result)
        self._is_empty = ~by_step(panel.is_offered)
        self._rows = by_step(panel.rows[model.keys]).astype(np.intp)
        chosen = by_step(panel.chosen)
        self._taken_rows = np.take_along_axis(self._rows, chosen[:, None], axis=1)[:, 0]
        self._places = chosen.astype(np.float32)[..., None]
        self._sessions = np.arange(len(batch.people))

        self._self = types.SimpleNamespace()
        self._parameter_names = set(model.parameter_names)
        for column, parameter in enumerate(model.parameters):
            values = parameter.link.to_units(points[batch.people, :, column])
            setattr(self._self, parameter.name, values.astype(np.float32))
        shape = self._rows.max() + 1, len(batch.people), points.shape[1]
        for name, start in model.memories.items():
            setattr(self._self, name, np.full(shape, eval(start, self._names()), np.float32))
        exec(_compiled(model, ["start"]), self._names())

    def _names(self, **more: Any) -> dict[str, Any]:
        return {"np": np, "self": self._self, **more}

    def weigh(self, step: int, out: np.ndarray) -> None:
        """Put the log-weights in `out`, which is slots × sessions × values."""
        is_empty = self._is_empty[step]
        out[:] = 0
        out[is_empty] = -np.inf
        names = self._names(weight=out, on_offer=(self._rows[step], self._sessions))
        names |= {name: values[step] for name, values in self._offers.items()}
        exec(self._before_choice, names)
        if names["weight"] is not out:
            out[:] = names["weight"]
        out[is_empty] = -np.inf

    def learn(self, step: int) -> None:
        names = self._names(
            on_offer=(self._rows[step], self._sessions),
            taken=(self._taken_rows[step], self._sessions),
            place=self._places[step],
        )
        exec(self._after_choice, names)
        has_result = self._has_result[step]
        if not has_result.any():
            return
        names |= {name: values[step] for name, values in self._results.items()}
        if has_result.all():
            exec(self._after_result, names)
            return
        # The code runs for every session, and is then undone for those that had no result.
        learnt = vars(self._self).keys() - self._parameter_names
        before = {name: np.array(getattr(self._self, name), np.float32) for name in learnt}
        exec(self._after_result, names)
        for name, old in before.items():
            setattr(self._self, name, np.where(has_result[:, None], getattr(self._self, name), old))


def _log_softmax(weights: np.ndarray) -> np.ndarray:
    """Over the second axis, in place. A weight that is not a number rules out every option."""
    weights -= weights.max(axis=1, keepdims=True)
    weights -= np.log(np.exp(weights).sum(axis=1, keepdims=True))
    return np.fmax(weights, RULED_OUT, out=weights)


def probability_blocks(
    model: Candidate, panel: ChoicePanel, points: np.ndarray
) -> Iterator[ProbabilityBlock]:
    """The log-probability of every option at every decision. It is 0 at the steps that pad a session."""
    slots, values = panel.is_offered.shape[1], points.shape[1]
    for batch in panel.batches(max(_CELLS_PER_STEP // (slots * values), 1)):
        player = _VectorisedPlayer(model, panel, batch, points)
        steps, sessions = batch.decisions.shape
        block_steps = max(_CELLS_PER_BLOCK // (slots * sessions * values), 1)
        for first in range(0, steps, block_steps):
            last = min(first + block_steps, steps)
            weights = np.empty((last - first, slots, sessions, values), np.float32)
            with np.errstate(all="ignore"):
                for step in range(first, last):
                    player.weigh(step, weights[step - first])
                    player.learn(step)
                log_probabilities = _log_softmax(weights)
            part = SessionBatch(
                batch.people, batch.decisions[first:last], batch.is_real[first:last]
            )
            log_probabilities.swapaxes(1, 2)[~part.is_real] = 0
            yield ProbabilityBlock(part, log_probabilities)


def log_likelihoods(model: Candidate, panel: ChoicePanel, points: np.ndarray) -> np.ndarray:
    """Of each person's whole record, as people × values."""
    totals = np.zeros(points.shape[:2])
    for block in probability_blocks(model, panel, points):
        np.add.at(totals, block.batch.people, block.of_responses(panel).sum(axis=0, dtype=float))
    return totals


def choice_probabilities(model: Candidate, panel: ChoicePanel, people: np.ndarray) -> np.ndarray:
    """Decisions × slots, for parameters that are people × parameters."""
    probabilities = np.zeros(panel.is_offered.shape)
    for batch, log_probabilities in probability_blocks(model, panel, people[:, None]):
        by_decision = log_probabilities[..., 0].swapaxes(1, 2)[batch.is_real]
        probabilities[batch.decisions[batch.is_real]] = np.exp(by_decision)
    return probabilities
