"""Each option at each decision as a row of numbers: what it is, the state, and what it has given before."""

from collections.abc import Iterator

import numpy as np

from readers.situations.history import Situations, delayed

_FADES, _MEMORIES = (0.6, 0.85, 0.95), (0.0, 0.5, 0.8, 0.93)
_OPTIONS_BY_STATE = 3


def _below_best(values: np.ndarray, on_offer: np.ndarray) -> np.ndarray:
    return values - np.where(on_offer, values, -np.inf).max(axis=1, keepdims=True)


def _columns(seen: Situations) -> Iterator[np.ndarray]:
    ones, last = np.ones(len(seen)), seen.chosen_before(1)
    options = [seen.options == code for code in range(len(seen.kind.options))]
    yield from (*options, last, seen.chosen_before(2))
    yield from (seen.fading(ones, kept) for kept in _FADES)
    yield from (seen.remembered(ones, kept) for kept in _MEMORIES[1::2])
    yield np.minimum(np.arange(len(seen)), 100)[:, None] / 100  # how far into the session
    for values in map(np.nan_to_num, seen.attributes):
        yield from (values, below := _below_best(values, seen.on_offer), below == 0)
    for values in map(np.nan_to_num, seen.state):
        yield from (lean * values[:, None] for lean in (1, *options[:_OPTIONS_BY_STATE]))
    for values in map(np.nan_to_num, seen.results):
        yield delayed(values)[:, None]
        yield from (seen.fading(values, kept) for kept in (0, *_FADES))
        yield from (seen.remembered(values, kept) for kept in _MEMORIES)
    for cue, codes in seen.cues.items():
        here, values_of_cue = seen.under(cue), range(len(seen.kind.cues[cue]))
        yield from ((codes == code)[:, None] for code in values_of_cue)
        yield from (here.chosen_latest(), *(here.remembered(ones, kept) for kept in _MEMORIES))
        for values in map(np.nan_to_num, seen.results):
            yield from (here.remembered(values, kept) for kept in _MEMORIES)


def summaries(seen: Situations) -> np.ndarray:
    """Decisions × slots × summaries. None depends on the choice that it is there to explain."""
    return np.stack(np.broadcast_arrays(*_columns(seen)), axis=2, dtype=np.float32)
