"""Counting what people did, such as repeating a choice after a loss, beside what a model expects."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import entr, softmax

from readers.likelihood.fitting import NEVER, Person
from readers.likelihood.reader import PlayerLikelihood
from readers.situations.arrays import Situations
from readers.situations.behaviours import Behaviour, behaviours
from readers.situations.vocabulary import Vocabulary
from warehouse.query.decisions import Decision

# A simulated record in the place of a real session: from the traits, the real one's length and a seed.
Replicate: TypeAlias = Callable[[Mapping[str, float], int, int], list[list[Decision]]]


class Tally(NamedTuple):
    """The columns of `behaviour_counts`, for one behaviour."""

    chances: float = 0.0
    done: float = 0.0
    expected: float = 0.0
    variance: float = 0.0


def summed(tallies: Iterable[tuple[str, Tally]]) -> dict[str, Tally]:
    totals: dict[str, Tally] = defaultdict(Tally)
    for statistic, tally in tallies:
        totals[statistic] = Tally(*np.add(totals[statistic], tally))
    return dict(totals)


def _behaviours(
    vocabulary: Vocabulary, session: Sequence[Decision]
) -> Iterator[tuple[str, Situations, Behaviour]]:
    for name, kind in vocabulary.kinds.items():
        if len(seen := Situations(session, name, kind)):
            for act in behaviours(seen):
                yield (act.name if len(vocabulary.kinds) == 1 else f"{name}: {act.name}"), seen, act


def _counted(seen: Situations, act: Behaviour) -> Tally:
    return Tally(act.possible.sum(), act.counts[seen.taken][act.possible].sum())


def counts(vocabulary: Vocabulary, sessions: Iterable[Sequence[Decision]]) -> dict[str, Tally]:
    """How often each behaviour was possible, and how often it was done."""
    return summed(
        (statistic, _counted(seen, act))
        for session in sessions
        for statistic, seen, act in _behaviours(vocabulary, session)
    )


def situations(vocabulary: Vocabulary, sessions: Iterable[Sequence[Decision]]) -> dict[str, Tally]:
    """Totals that describe what was on offer, and in what state. `done` has each total."""
    found = []
    for session in sessions:
        for name, kind in vocabulary.kinds.items():
            if len(seen := Situations(session, name, kind)):
                offered = [(seen.options == code).any(axis=1) for code in range(len(kind.options))]
                terms = [*seen.state, *(values[seen.on_offer] for values in seen.attributes)]
                for number, values in enumerate([*offered, *terms, *map(np.square, terms)]):
                    found.append((f"{name} {number}", Tally(len(values), np.nansum(values))))
    return summed(found)


class OneStepAhead(NamedTuple):
    """What a model expects of each decision, given the person's own history."""

    tallies: dict[str, Tally]
    log_loss: Tally  # `done` is the loss that the person's choices gave


def one_step_ahead(
    model: PlayerLikelihood, vocabulary: Vocabulary, person: Person, scores: np.ndarray
) -> OneStepAhead:
    """`scores` has a row for each session."""
    tallies, loss = [], np.zeros(4)
    for session, whose, own in zip(person.sessions, person.names, scores, strict=True):
        if not session:
            continue
        weights = np.concatenate(list(model.weights(own[None], session, whose)))[..., 0]
        probabilities = softmax(weights.astype(float), axis=1)
        for statistic, seen, act in _behaviours(vocabulary, session):
            offered = probabilities[seen.rows, : seen.taken.shape[1]]
            p = (offered * act.counts).sum(axis=1)[act.possible]
            expected = _counted(seen, act)._replace(expected=p.sum(), variance=p @ (1 - p))
            tallies.append((statistic, expected))
        losses = -np.log(probabilities.clip(np.exp(NEVER)))
        entropy = entr(probabilities).sum(axis=1)
        taken = losses[np.arange(len(session)), [d.offered.index(d.chosen) for d in session]]
        variance = (probabilities * losses**2).sum(axis=1) - entropy**2
        loss += len(session), taken.sum(), entropy.sum(), variance.sum()
    return OneStepAhead(summed(tallies), Tally(*loss))


def posterior_predictive(
    observed: Sequence[Mapping[str, Tally]], replicated: Sequence[Sequence[Mapping[str, Tally]]]
) -> dict[str, Tally]:
    """The mean and variance of each behaviour's share in replicated studies, as counts on people's own chances.

    `replicated` has the same number of replicates, at least two, of each person. People are independent given
    their traits, so the variance is a sum over people, by the delta method for a ratio.
    """
    found = {}
    for statistic, people in summed(item for one in observed for item in one.items()).items():
        table = np.array([[one.get(statistic, Tally()) for one in own] for own in replicated])
        chances, done, replicates = table[..., 0], table[..., 1], table.shape[1]
        if chances.any():
            share = done.sum() / chances.sum()
            scatter = (done - share * chances).var(axis=1, ddof=1).sum()
            # The replicates' own mean is uncertain too.
            variance = scatter * (1 + 1 / replicates) / (chances.sum() / replicates) ** 2
            found[statistic] = people._replace(
                expected=share * people.chances, variance=variance * people.chances**2
            )
    return found
