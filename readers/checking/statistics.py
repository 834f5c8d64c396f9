"""Test statistics for predictive checks, and their mean and variance under a model.

A statistic counts a behaviour, such as repeating a choice after a loss, among the decisions that allowed it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr, softmax

from readers.sampling.likelihood import RULED_OUT, PlayerRecord
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.situations.behaviours import Behaviour, behaviours
from readers.situations.history import Situations
from readers.situations.vocabulary import Vocabulary
from warehouse.query.decisions import Decision


class Tally(NamedTuple):
    """One statistic's total over some decisions, beside what a model expects of that total.

    Tallies add up, field by field, over sessions and players. One that has yet to be compared with a model
    has only the first two fields.
    """

    opportunities: float = 0.0  # the decisions that count, such as those that follow a loss
    observed: float = 0.0  # the total over them, such as the number of repeated choices
    expected: float = 0.0  # the total's mean under the model
    variance: float = 0.0  # and its variance


Tallies = Mapping[str, Tally]  # by the statistic's name


def summed(tallies: Iterable[tuple[str, Tally]]) -> dict[str, Tally]:
    totals: dict[str, Tally] = defaultdict(Tally)
    for statistic, tally in tallies:
        totals[statistic] = Tally(*np.add(totals[statistic], tally))
    return dict(totals)


def summed_over_players(players: Iterable[Tallies]) -> dict[str, Tally]:
    return summed(item for player in players for item in player.items())


def _by_kind(
    vocabulary: Vocabulary, session: Sequence[Decision]
) -> Iterator[tuple[str, Situations]]:
    for name, kind in vocabulary.kinds.items():
        situations = Situations(session, name, kind)
        if len(situations):
            yield name, situations


def _statistics(
    vocabulary: Vocabulary, session: Sequence[Decision]
) -> Iterator[tuple[str, Situations, Behaviour]]:
    has_kinds = len(vocabulary.kinds) > 1
    for kind, situations in _by_kind(vocabulary, session):
        for behaviour in behaviours(situations):
            name = f"{kind}: {behaviour.name}" if has_kinds else behaviour.name
            yield name, situations, behaviour


def _observed(situations: Situations, behaviour: Behaviour) -> Tally:
    was_done = behaviour.counts[situations.taken]
    return Tally(behaviour.possible.sum(), was_done[behaviour.possible].sum())


def behaviour_counts(vocabulary: Vocabulary, sessions: Iterable[Sequence[Decision]]) -> Tallies:
    """How often each behaviour was possible, and how often it was done."""
    return summed(
        (name, _observed(situations, behaviour))
        for session in sessions
        for name, situations, behaviour in _statistics(vocabulary, session)
    )


def offer_totals(
    vocabulary: Vocabulary, sessions: Iterable[Sequence[Decision]], ignored: Collection[str]
) -> Tallies:
    """Totals that describe what the game offered, and not what was chosen.

    They are how often each option was offered, and the sum and the sum of squares of each column that is not `ignored`.
    """
    totals = []
    for session in sessions:
        for kind, situations in _by_kind(vocabulary, session):
            codes = range(len(situations.kind.options))
            offered = [(situations.options == code).any(axis=1) for code in codes]
            attributes = [values[situations.on_offer] for values in situations.attributes]
            encoders = [*situations.kind.state, *situations.kind.attr]
            encoded = zip(encoders, [*situations.state, *attributes], strict=True)
            columns = [values for encoder, values in encoded if encoder.column not in ignored]
            for number, values in enumerate([*offered, *columns, *map(np.square, columns)]):
                totals.append((f"{kind} {number}", Tally(len(values), np.nansum(values))))
    return summed(totals)


class OneStepAhead(NamedTuple):
    """A record beside what a model expects of each decision, given the player's own earlier ones."""

    behaviours: Tallies
    log_loss: Tally


def _log_loss(session: Sequence[Decision], probabilities: np.ndarray) -> Tally:
    """Under the model, a choice's expected log loss is the entropy of its probabilities."""
    losses = -np.log(probabilities.clip(np.exp(RULED_OUT)))
    chosen = [decision.offered.index(decision.chosen) for decision in session]
    entropies = entr(probabilities).sum(axis=1)
    variances = (probabilities * losses**2).sum(axis=1) - entropies**2
    observed = losses[np.arange(len(session)), chosen]
    return Tally(len(session), observed.sum(), entropies.sum(), variances.sum())


def one_step_ahead(
    model: PlayerLikelihood, vocabulary: Vocabulary, record: PlayerRecord, parameters: np.ndarray
) -> OneStepAhead:
    """`parameters` has a row for each session."""
    tallies = []
    log_loss = Tally()
    for session, label, own in zip(record.sessions, record.labels, parameters, strict=True):
        if not session:
            continue
        log_weights = np.concatenate(list(model.log_weights(own[None], session, label)))[..., 0]
        probabilities = softmax(log_weights.astype(float), axis=1)
        log_loss = Tally(*np.add(log_loss, _log_loss(session, probabilities)))
        for name, situations, behaviour in _statistics(vocabulary, session):
            of_options = probabilities[situations.rows, : situations.taken.shape[1]]
            p = (of_options * behaviour.counts).sum(axis=1)[behaviour.possible]
            tally = _observed(situations, behaviour)
            tallies.append((name, tally._replace(expected=p.sum(), variance=p @ (1 - p))))
    return OneStepAhead(summed(tallies), log_loss)


def posterior_predictive(
    observed: Sequence[Tallies], replicated: Sequence[Sequence[Tallies]]
) -> dict[str, Tally]:
    """Each statistic's observed total over players, with its mean and variance in replicated studies.

    A replicate has its own number of opportunities, so it is the *rates* that are compared. Their mean and
    variance are then multiplied up to the real number of opportunities.

    Args:
        observed: Each player's tallies.
        replicated: For each player, the tallies of the same number of replicates, which is at least two.
    """
    checks = {}
    for name, real in summed_over_players(observed).items():
        tallies = [[replicate.get(name, Tally()) for replicate in player] for player in replicated]
        # Both are players × replicates.
        opportunities = np.array([[tally.opportunities for tally in own] for own in tallies])
        counts = np.array([[tally.observed for tally in own] for own in tallies])
        if not opportunities.any():
            continue
        replicates = counts.shape[1]
        rate = counts.sum() / opportunities.sum()
        # Players are independent given their traits. So by the delta method for a ratio, the variance of one
        # study's rate is a sum over players. The replicates' own mean rate adds 1 / replicates as much again.
        residual_variance = (counts - rate * opportunities).var(axis=1, ddof=1).sum()
        rate_variance = residual_variance / (opportunities.sum() / replicates) ** 2
        checks[name] = real._replace(
            expected=rate * real.opportunities,
            variance=rate_variance * (1 + 1 / replicates) * real.opportunities**2,
        )
    return checks
