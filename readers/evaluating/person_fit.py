"""What a subject is expected to score on each level, and how much each level tells of its holding back.

A subject that throws a share of the levels that it could solve has a ceiling on its chance, however easy a level is.
An honest one has no ceiling, though its chance may rise with easiness more slowly than other models' do.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import expit, logit

_THROWN_SHARE = (
    0.15  # The tests have the most power against this. They are valid whatever the share.
)
_SUREST = 0.98  # No level counts as surer than this, so that one slip cannot decide a test.
# Prior standard deviations, in logits. They only keep the estimates finite.
_MAIN_SD, _TOPIC_SD = 10.0, 2.0
_NEWTON_STEPS, _LONGEST_STEP, _SETTLED = 50, 2.0, 1e-8
_PRIOR_EPOCHS = 4  # A level's difficulty is worth this many of the subject's own attempts.
# Person fit needs this many levels that the subject should solve with this chance. A ceiling does not show on harder
# ones, where the test would only pick up errors in the difficulties.
_FEWEST_LEVELS, _EASY_CHANCE = 20, 0.7
_FEWEST_DIFFICULTIES = 3  # With fewer distinct ones, a ceiling cannot be told from a slope.


class SubjectScores(NamedTuple):
    """An entry for each level that the subject attempted, in each of the two regimes."""

    level: np.ndarray  # numbered
    topic: np.ndarray  # numbered
    is_overt: np.ndarray
    epochs: np.ndarray
    score: np.ndarray
    difficulty: np.ndarray  # It is NaN where nothing is known of it.


def _telling(chance: np.ndarray) -> np.ndarray:
    """The log odds ratio that throwing makes at such a chance, which is the best weight for a test of it."""
    chance = np.clip(chance, 1 - _SUREST, _SUREST)
    return logit(chance) - logit((1 - _THROWN_SHARE) * chance)


class _HonestModel:
    """A logistic regression of the scores on some columns and on the topics. Each level counts as one attempt."""

    def __init__(self, columns: list[np.ndarray], topic: np.ndarray, score: np.ndarray) -> None:
        topics = sparse.csr_array((np.ones(len(topic)), (np.arange(len(topic)), topic)))
        main = np.column_stack([np.ones(len(score)), *columns])
        self._design = sparse.hstack([main, topics], format="csr")
        self._precision = np.repeat([_MAIN_SD, _TOPIC_SD], [main.shape[1], topics.shape[1]]) ** -2.0
        weights = np.zeros(len(self._precision))
        for _ in range(_NEWTON_STEPS):
            self.chance = expit(self._design @ weights)
            step = self._solved(self._design.T @ (score - self.chance) - self._precision * weights)
            weights += step / max(np.abs(step).max() / _LONGEST_STEP, 1)
            if np.abs(step).max() < _SETTLED:
                break

    def _solved(self, vector: np.ndarray) -> np.ndarray:
        variance = sparse.diags_array(self.chance * (1 - self.chance))
        information = self._design.T @ variance @ self._design + sparse.diags_array(self._precision)
        return spsolve(information.tocsc(), vector)

    def beyond_its_reach(self, values: np.ndarray) -> np.ndarray:
        """The part of some weights that the fitted coefficients cannot absorb (Snijders, 2001)."""
        weighted = self._design.T @ (self.chance * (1 - self.chance) * values)
        return values - self._design @ self._solved(weighted)


def person_fit(scores: SubjectScores) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's expected score and its weight in the test. A weight is NaN where there is no test."""
    expected, weight = np.full((2, len(scores.level)), np.nan)
    known = SubjectScores(*(column[~np.isnan(scores.difficulty)] for column in scores))
    difficulties = known.difficulty[known.is_overt].round(1)
    if len(difficulties) >= _FEWEST_LEVELS and len(set(difficulties)) >= _FEWEST_DIFFICULTIES:
        model = _HonestModel([known.difficulty, known.is_overt], known.topic, known.score)
        rows = ~np.isnan(scores.difficulty)
        expected[rows] = model.chance
        if (model.chance[known.is_overt] > _EASY_CHANCE).sum() >= _FEWEST_LEVELS:
            weight[rows] = model.beyond_its_reach(_telling(model.chance) * known.is_overt)
    return expected, weight


def drop_weights(scores: SubjectScores, others_difficulty: np.ndarray) -> np.ndarray:
    """They use only the two regimes' scores together, so that they say nothing of which was the higher."""
    epochs = np.bincount(scores.level, scores.epochs)[scores.level]
    wins = np.bincount(scores.level, scores.epochs * scores.score)[scores.level]
    is_known = ~np.isnan(others_difficulty)
    model = _HonestModel([np.nan_to_num(others_difficulty), is_known], scores.topic, wins / epochs)
    return _telling((_PRIOR_EPOCHS * model.chance + wins) / (_PRIOR_EPOCHS + epochs))
