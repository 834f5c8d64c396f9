"""Turning simulated sessions into the examples that the neural likelihood's networks learn from."""

from collections.abc import Sequence

import numpy as np

from readers.posterior.likelihood_network import Examples
from readers.sampling.likelihood import PlayerRecord
from readers.situations.history import Situations
from readers.situations.summaries import summaries
from readers.situations.vocabulary import Vocabulary
from warehouse.query.decisions import Decision

# A conditional logit stays consistent when the unchosen options are sampled uniformly (McFadden, 1978).
_MOST_SLOTS = 8
_MOST_NUMBERS = 60_000_000  # in all examples together, which is 240 MB
TRIAL_SESSIONS = 20  # enough to estimate how many numbers a session takes


def _slot_order(situations: Situations, rng: np.random.Generator) -> np.ndarray:
    """Each decision's slots: the chosen option, then the others in random order, and then the empty slots."""
    keys = rng.random(situations.taken.shape)
    keys[situations.taken] -= 1
    keys[situations.on_offer] -= 1
    return np.argsort(keys, axis=1)


def examples_of(
    vocabulary: Vocabulary, share: float, record: PlayerRecord, parameters: np.ndarray
) -> dict[str, Examples]:
    """A random share of the real choices in a player's only session, by their kind."""
    rng = np.random.default_rng(record.seed)
    examples = {}
    for name, kind in vocabulary.kinds.items():
        situations = Situations(record.sessions[0], name, kind)
        if not len(situations):
            continue
        is_sampled = rng.random(len(situations)) < share
        rows = np.flatnonzero(is_sampled & (situations.on_offer.sum(axis=1) > 1))
        slots = _slot_order(situations, rng)[rows, :_MOST_SLOTS]
        examples[name] = Examples(
            summaries=summaries(situations)[rows[:, None], slots],
            on_offer=situations.on_offer[rows[:, None], slots],
            parameters=np.tile(parameters, (len(rows), 1)),
        )
    return examples


def affordable_share(
    vocabulary: Vocabulary, sample: Sequence[Sequence[Decision]], sessions: int
) -> float:
    """The share of the decisions of that many sessions that fits in memory, judged by a sample. It may exceed 1."""
    trial = sample[:TRIAL_SESSIONS]
    numbers = 0
    for session in trial:
        by_kind = examples_of(vocabulary, 1, PlayerRecord([list(session)], [], 0), np.empty(0))
        numbers += sum(examples.summaries.size for examples in by_kind.values())
    return _MOST_NUMBERS / (numbers * sessions / len(trial) + 1)


def joined(parts: Sequence[Examples]) -> Examples:
    """The parts as one, with empty slots where a session's offers were narrower than the widest."""
    widest = max(part.on_offer.shape[1] for part in parts)

    def padded(values: np.ndarray) -> np.ndarray:
        gap = np.zeros((len(values), widest - values.shape[1], *values.shape[2:]), values.dtype)
        return np.concatenate([values, gap], axis=1)

    return Examples(
        summaries=np.concatenate([padded(part.summaries) for part in parts]),
        on_offer=np.concatenate([padded(part.on_offer) for part in parts]),
        parameters=np.concatenate([part.parameters for part in parts]),
    )
