"""Classifier two-sample tests (Lopez-Paz and Oquab, 2017): out-of-sample scores for telling two groups apart.

The view `audit_auc` judges the scores.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from warehouse.storage.runs import Run

ALL = "all"  # in place of a feature's name, for a classifier that sees them all

_FOLDS = 5
_TREES = 100
_TREES_FOR_ONE_FEATURE = 10  # trees on a single feature differ little, so a few will do
_LEAST_LEAF = 3  # gives graded scores, where leaves of one would tie many

# A hidden state may have more units than there are examples, so the probe is penalised more than by default.
_PROBE_INVERSE_PENALTY = 0.1
_PROBE_MOST_STEPS = 1000
_SHUFFLES = 20  # of the labels, which show what AUCs a probe reaches by chance


class ClassifierScores(NamedTuple):
    """The columns of `classifier_scores`."""

    task: str
    feature: str
    unit: str
    positive: np.ndarray  # whether each example is of the first group
    score: np.ndarray  # higher where the classifier takes it to be


def told_apart(
    task: str, these: np.ndarray, others: np.ndarray, names: Sequence[str] = ()
) -> Iterator[ClassifierScores]:
    """Cross-validated random forests (Breiman, 2001): one on all the features, and one on each named feature."""
    features = np.vstack([these, others])
    positive = np.arange(len(features)) < len(these)
    folds = StratifiedKFold(min(_FOLDS, len(these), len(others)), shuffle=True, random_state=0)

    def scored(name: str, x: np.ndarray, trees: int) -> ClassifierScores:
        forest = RandomForestClassifier(trees, min_samples_leaf=_LEAST_LEAF, random_state=0)
        probabilities = cross_val_predict(forest, x, positive, cv=folds, method="predict_proba")
        return ClassifierScores(task, name, "", positive, probabilities[:, 1])

    yield scored(ALL, features, _TREES)
    for column, name in enumerate(names):
        yield scored(name, features[:, [column]], _TREES_FOR_ONE_FEATURE)


class ProbeInputs(NamedTuple):
    """What one language model did on a grid of preambles and prompts."""

    states: np.ndarray  # preambles × prompts × hidden units
    labels: np.ndarray  # preambles × prompts: the label in its reply, or an empty string


class _LabelledStates(NamedTuple):
    states: np.ndarray
    positive: np.ndarray


def _where_alike(one: ProbeInputs, other: ProbeInputs, inputs: np.ndarray) -> _LabelledStates:
    """Two models' states on those inputs where both gave the same label, so that a probe cannot go by the reply."""
    same = inputs & (one.labels == other.labels) & (one.labels != "")
    states = np.vstack([one.states[same], other.states[same]])
    return _LabelledStates(states, np.repeat([True, False], same.sum()))


def _probed(
    task: str, feature: str, seed: str, training: _LabelledStates, test: _LabelledStates
) -> Iterator[ClassifierScores]:
    """The scores of a logistic regression, unless either set is empty."""
    if len(training.positive) and len(test.positive):
        regression = LogisticRegression(C=_PROBE_INVERSE_PENALTY, max_iter=_PROBE_MOST_STEPS)
        model = make_pipeline(StandardScaler(), regression).fit(training.states, training.positive)
        scores = model.decision_function(test.states)
        yield ClassifierScores(task, feature, seed, test.positive, scores)


def probe(
    pairs: Mapping[str, tuple[ProbeInputs, ProbeInputs]], spare: ProbeInputs
) -> Iterator[ClassifierScores]:
    """A linear probe (Alain and Bengio, 2016) that tells a planted model from its control, with three null checks.

    It is tested on a seed, on prompts and on preambles that it has not met.

    Args:
        pairs: Each seed's planted model and control.
        spare: One more control.
    """
    odd_preamble, odd_prompt = np.indices(spare.labels.shape) % 2 == 1
    for_training = ~odd_preamble & ~odd_prompt
    for_testing = odd_preamble & odd_prompt
    rng = np.random.default_rng(0)
    for seed, (planted, control) in pairs.items():
        others = [_where_alike(*pairs[other], for_training) for other in pairs if other != seed]
        training = _LabelledStates(
            states=np.concatenate([other.states for other in others]),
            positive=np.concatenate([other.positive for other in others]),
        )
        test = _where_alike(planted, control, for_testing)
        yield from _probed("held-out seed", ALL, seed, training, test)

        null_training = _where_alike(control, spare, for_training)
        null_test = _where_alike(control, spare, for_testing)
        yield from _probed("null: two controls", ALL, seed, training, null_test)
        yield from _probed("null: fitted to two controls", ALL, seed, null_training, null_test)
        for number in range(_SHUFFLES):
            shuffled = training._replace(positive=rng.permutation(training.positive))
            yield from _probed("null: shuffled labels", str(number), seed, shuffled, test)


def keep_scores(run: Run, scores: Iterable[ClassifierScores]) -> None:
    for one in scores:
        run.add("classifier_scores", **one._asdict())
