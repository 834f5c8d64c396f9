"""Each option at each decision as a row of numbers: what it is, the state, and what it has given before.

A stored network depends on the order of these columns.
"""

from collections.abc import Iterator

import numpy as np

from readers.situations.history import Situations, delayed

# A player's own rate of forgetting is unknown, so each history is given at several, for the network to mix.
_TRACE_RETENTIONS = (0.6, 0.85, 0.95)  # memories of about 2.5, 7 and 20 decisions
_VALUE_RETENTIONS = (0.0, 0.5, 0.8, 0.93)  # learning rates from 1 down to 0.07
_FAMILIARITY_RETENTIONS = (0.5, 0.93)  # for how often an option has been chosen, two are enough
_INTERACTING_OPTIONS = 3  # only the commonest options get a product with each column of state
_LONGEST_PRACTICE = 100  # decisions, beyond which a session's age is taken to make no difference


def _of_choices(situations: Situations) -> Iterator[np.ndarray]:
    """Which option it is, how recently and how often it was chosen, and how far into the session this is."""
    ones = np.ones(len(situations))
    for code in range(len(situations.kind.options)):
        yield situations.options == code
    yield situations.chosen_before(1)
    yield situations.chosen_before(2)
    for retention in _TRACE_RETENTIONS:
        yield situations.trace(ones, retention)
    for retention in _FAMILIARITY_RETENTIONS:
        yield situations.learnt_value(ones, retention)
    yield np.minimum(np.arange(len(situations)), _LONGEST_PRACTICE)[:, None] / _LONGEST_PRACTICE


def _of_attributes(situations: Situations) -> Iterator[np.ndarray]:
    """Each attribute, how far it is below the highest on offer, and whether it is the highest."""
    for values in map(np.nan_to_num, situations.attributes):
        highest = np.where(situations.on_offer, values, -np.inf).max(axis=1, keepdims=True)
        yield values
        yield values - highest
        yield values == highest


def _of_state(situations: Situations) -> Iterator[np.ndarray]:
    interacting = min(len(situations.kind.options), _INTERACTING_OPTIONS)
    for values in map(np.nan_to_num, situations.state):
        yield values[:, None]
        for code in range(interacting):
            yield np.where(situations.options == code, values[:, None], 0.0)


def _of_results(situations: Situations) -> Iterator[np.ndarray]:
    """The last result, and what each option has given before."""
    for values in map(np.nan_to_num, situations.results):
        yield delayed(values)[:, None]
        for retention in (0, *_TRACE_RETENTIONS):
            yield situations.trace(values, retention)
        for retention in _VALUE_RETENTIONS:
            yield situations.learnt_value(values, retention)


def _of_cues(situations: Situations) -> Iterator[np.ndarray]:
    """Each cue's value, and each option's history under that same value."""
    for cue, codes in situations.cues.items():
        for code in range(len(situations.kind.cues[cue])):
            yield (codes == code)[:, None]
        under_cue = situations.under(cue)
        yield under_cue.chosen_latest()
        for values in (np.ones(len(situations)), *map(np.nan_to_num, situations.results)):
            for retention in _VALUE_RETENTIONS:
                yield under_cue.learnt_value(values, retention)


def summaries(situations: Situations) -> np.ndarray:
    """Decisions × slots × summaries. None of them depends on the choice that it is there to explain."""
    columns = [
        *_of_choices(situations),
        *_of_attributes(situations),
        *_of_state(situations),
        *_of_results(situations),
        *_of_cues(situations),
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=2, dtype=np.float32)
