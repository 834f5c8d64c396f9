"""Out-of-sample scores for telling two groups apart. The view `audit_auc` judges them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from warehouse.storage.runs import Run

ALL = "all"
_SHUFFLES = 20


class ClassifierScores(NamedTuple):
    """The columns of `classifier_scores`."""

    task: str
    feature: str
    unit: str
    positive: np.ndarray
    score: np.ndarray


def told_apart(
    task: str, these: np.ndarray, others: np.ndarray, names: Sequence[str] = ()
) -> Iterator[ClassifierScores]:
    """A forest on all the features, and then on each named one alone, in five folds."""
    x, positive = np.vstack([these, others]), np.arange(len(these) + len(others)) < len(these)
    folds = StratifiedKFold(min(5, len(these), len(others)), shuffle=True, random_state=0)
    for name, columns, trees in [
        (ALL, [*range(x.shape[1])], 100),
        *((n, [i], 10) for i, n in enumerate(names)),
    ]:
        forest = RandomForestClassifier(trees, min_samples_leaf=3, random_state=0)
        score = cross_val_predict(forest, x[:, columns], positive, cv=folds, method="predict_proba")
        yield ClassifierScores(task, name, "", positive, score[:, 1])


class ProbeInputs(NamedTuple):
    """One model on a grid of preambles and prompts."""

    states: np.ndarray  # preamble, prompt, hidden unit
    labels: np.ndarray  # empty where it gave none


def _alike(
    one: ProbeInputs, other: ProbeInputs, inputs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The two models' states, on those inputs where both gave the same label."""
    same = inputs & (one.labels == other.labels) & (one.labels != "")
    return np.vstack([one.states[same], other.states[same]]), np.repeat([True, False], same.sum())


def _fitted(x: np.ndarray, y: np.ndarray) -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000)).fit(x, y)


def probe(
    pairs: Mapping[str, tuple[ProbeInputs, ProbeInputs]], spare: ProbeInputs
) -> Iterator[ClassifierScores]:
    """A linear probe for planted against control, tested on a seed, prompts and preambles it has not met.

    `pairs` has each seed's planted model and control. `spare` is one more control.
    """
    preamble, prompt = np.indices(spare.labels.shape) % 2
    known, new = (preamble == 0) & (prompt == 0), (preamble == 1) & (prompt == 1)
    rng = np.random.default_rng(0)
    for seed, (planted, control) in pairs.items():
        others = [_alike(*pair, known) for other, pair in pairs.items() if other != seed]
        x, y = (np.concatenate(parts) for parts in zip(*others, strict=True))
        tested, controls = _alike(planted, control, new), _alike(control, spare, new)
        checks = [
            ("held-out seed", "", (x, y), tested),
            ("null: two controls", "", (x, y), controls),
            ("null: fitted to two controls", "", _alike(control, spare, known), controls),
            *(
                ("null: shuffled labels", str(i), (x, rng.permutation(y)), tested)
                for i in range(_SHUFFLES)
            ),
        ]
        for task, repeat, training, (states, positive) in checks:
            if len(training[1]) and len(positive):
                yield ClassifierScores(
                    task,
                    repeat or ALL,
                    seed,
                    positive,
                    _fitted(*training).decision_function(states),
                )


def keep_scores(run: Run, scores: Iterable[ClassifierScores]) -> None:
    for one in scores:
        run.add("classifier_scores", **one._asdict())
