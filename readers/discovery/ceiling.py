"""Boosted trees that predict each choice from summaries of what came before, as a yardstick for a readable model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readers.discovery.library.columns import ONE_KIND, as_one_kind
from readers.sampling.likelihood import PlayerRecord
from readers.situations.history import Situations, delayed
from readers.situations.summaries import summaries
from readers.situations.vocabulary import KindVocabulary
from warehouse.query.decisions import Decision

_LAGS = (1, 2, 3, 4)
# A person's running mean starts as if from this many decisions that showed no preference.
_PRIOR_DECISIONS = 5
_VALIDATION_EVERY = 5  # one searched person in this many decides when to stop adding trees
_MOST_TREES = 300
_LEAVES = 15
_LEAST_LEAF_ROWS = 40
_FEATURE_SHARE = 0.3  # of the features that each split may use, which are many and alike
_BINS = 32


class _OptionRows(NamedTuple):
    """A row for each option of each decision that had more than one."""

    features: np.ndarray
    is_taken: np.ndarray
    offer_sizes: np.ndarray  # for each decision


def _session_summaries(seen: Situations) -> np.ndarray:
    """The shared summaries, with each option's position and the last few decisions in full."""
    position = np.arange(seen.taken.shape[1])
    turn = (position - delayed(seen.taken.argmax(axis=1))[:, None]) % seen.on_offer.sum(axis=1)[
        :, None
    ]
    columns = [turn == 1, np.broadcast_to(position, turn.shape)]
    for lag in _LAGS:
        was_chosen = seen.chosen_before(lag)
        columns.append(was_chosen)
        columns += [was_chosen * delayed(np.nan_to_num(r), lag)[:, None] for r in seen.results]
    return np.concatenate([summaries(seen), np.stack(columns, axis=2)], axis=2, dtype=np.float32)


def _person_rows(sessions: Sequence[Sequence[Decision]], vocabulary: KindVocabulary) -> _OptionRows:
    """Each summary comes three ways: as it is, against the rest of the offer, and times the person's taste for it.

    That taste is the running mean of the contrast at the options that they took. It lets the trees adapt to a
    person, across sessions, as a hierarchical model does.
    """
    situations = [Situations(session, ONE_KIND, vocabulary) for session in sessions]
    values = np.concatenate([_session_summaries(seen)[seen.on_offer] for seen in situations])
    is_taken = np.concatenate([seen.taken[seen.on_offer] for seen in situations])
    sizes = np.concatenate([seen.on_offer.sum(axis=1) for seen in situations])

    offer_means = np.add.reduceat(values, np.cumsum(sizes) - sizes) / sizes[:, None]
    contrasts = values - offer_means.repeat(sizes, axis=0)
    seen_before = np.arange(len(sizes))[:, None] + _PRIOR_DECISIONS
    tastes = delayed(contrasts[is_taken].cumsum(axis=0)) / seen_before
    features = np.hstack(
        [values, contrasts, contrasts * tastes.repeat(sizes, axis=0)], dtype=np.float32
    )
    is_real = (sizes > 1).repeat(sizes)
    return _OptionRows(features[is_real], is_taken[is_real], sizes[sizes > 1])


def _joined(people: Sequence[_OptionRows]) -> _OptionRows:
    return _OptionRows(*map(np.concatenate, zip(*people, strict=True)))


def ceiling_log_losses(
    searched: Sequence[PlayerRecord],
    final: Sequence[PlayerRecord],
    vocabulary: KindVocabulary,
    seed: int,
) -> list[float]:
    """Each final person's total log loss, under trees that were fitted to the searched people."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    people = [_person_rows(sessions, vocabulary) for sessions in as_one_kind(searched)]
    validation = _joined(people[::_VALIDATION_EVERY])
    del people[::_VALIDATION_EVERY]
    training = _joined(people)
    del people
    trees = HistGradientBoostingClassifier(
        max_iter=_MOST_TREES,
        max_leaf_nodes=_LEAVES,
        min_samples_leaf=_LEAST_LEAF_ROWS,
        max_features=_FEATURE_SHARE,
        max_bins=_BINS,
        early_stopping=True,
        random_state=seed % 2**32,
    )
    trees.fit(
        training.features, training.is_taken, X_val=validation.features, y_val=validation.is_taken
    )

    losses = []
    for sessions in as_one_kind(final):
        rows = _person_rows(sessions, vocabulary)
        # The trees judge each option alone, so their probabilities are scaled to sum to 1 over an offer.
        alone = trees.predict_proba(rows.features)[:, 1]
        totals = np.add.reduceat(alone, np.cumsum(rows.offer_sizes) - rows.offer_sizes)
        losses.append(float(-np.log(alone[rows.is_taken] / totals).sum()))
    return losses
