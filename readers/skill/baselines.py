"""What the skill model must beat: each level's win rate, and an Elo rating that is tuned on the same players."""

import math

import numpy as np
from scipy import optimize
from scipy.special import logit

from infra.compiling import entry
from readers.skill.binomial import logistic
from readers.skill.experience import Attempts

_PRIOR_ATTEMPTS = 4  # at the overall rate, which keep a rare level's rate from 0 and 1
# Elo's step after n attempts is a / (1 + b n) + c, as in Pelánek (2016). These are a, b and c for players, and
# then a and b for levels, from which the tuning starts.
_STEPS_AT_START = np.array([0.6, 0.1, 0.05, 0.8, 0.05])
_MOST_TRIALS = 150
_TUNED_ENOUGH = 1e-4  # in log loss


def win_rates(seen: Attempts, unseen: Attempts, level_count: int) -> np.ndarray:
    """The chance of each unseen row, from how often its level was won in the seen ones."""
    overall = _overall_rate(seen)
    wins = np.bincount(seen.level, seen.wins, level_count) + _PRIOR_ATTEMPTS * overall
    tries = np.bincount(seen.level, seen.tries, level_count) + _PRIOR_ATTEMPTS
    return (wins / tries)[unseen.level]


def _overall_rate(attempts: Attempts) -> float:
    return (attempts.wins.sum() + 1) / (attempts.tries.sum() + 2)


@entry
def _rate(
    attempts: Attempts, steps: np.ndarray, ratings: np.ndarray, met: np.ndarray, chances: np.ndarray
) -> float:
    """Predict each row and then learn from it. It updates the levels' `ratings`, and gives the mean log loss."""
    rating = loss = total = practice = 0.0
    for row in range(len(chances)):
        if row and attempts.player[row] != attempts.player[row - 1]:
            rating = practice = 0.0
        level, tries, wins = attempts.level[row], attempts.tries[row], attempts.wins[row]
        p = chances[row] = logistic(rating - ratings[level])
        loss -= wins * math.log(p) + (tries - wins) * math.log(1 - p)
        total += tries
        step = steps[0] / (1 + steps[1] * practice) + steps[2]
        level_step = steps[3] / (1 + steps[4] * met[level])
        # A row of many attempts must not carry the ratings past its own win rate.
        surplus = (wins - tries * p) / (1 + (tries - 1) * p * (1 - p) * (step + level_step))
        rating += step * surplus
        ratings[level] -= level_step * surplus
        practice += tries
        met[level] += tries
    return loss / total


def elo_chances(seen: Attempts, sample: Attempts, unseen: Attempts, level_count: int) -> np.ndarray:
    """Tune the steps on a sample of the seen players, rate the levels on them all, and predict the unseen."""

    def rate_levels(attempts: Attempts, log_steps: np.ndarray) -> tuple[float, np.ndarray]:
        ratings = np.full(level_count, -logit(_overall_rate(attempts)))
        chances = np.empty(len(attempts.level))
        return _rate(attempts, np.exp(log_steps), ratings, np.zeros(level_count), chances), ratings

    start = np.log(_STEPS_AT_START)
    simplex = np.vstack([start, start + np.eye(len(start))])
    tuned = optimize.minimize(
        lambda log_steps: rate_levels(sample, log_steps)[0],
        start,
        method="Nelder-Mead",
        options={
            "initial_simplex": simplex,
            "maxfev": _MOST_TRIALS,
            "fatol": _TUNED_ENOUGH,
            "xatol": np.inf,
        },
    ).x
    _, ratings = rate_levels(seen, tuned)
    of_players_alone = np.exp(tuned) * [1, 1, 1, 0, 0]
    chances = np.empty(len(unseen.level))
    _rate(unseen, of_players_alone, ratings, np.zeros(level_count), chances)
    return chances
