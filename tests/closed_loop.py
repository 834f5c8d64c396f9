"""Choosing levels for players whom the skill model does not describe: by `next_level`, by Elo, and by a staircase.

The rivals are given playtell's own estimates of the difficulties, and their steps are tuned for each kind of player.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import expit, logit

from tests.planted_attempts import COLUMNS, PlantedLog

TARGET, ATTEMPTS, LEVELS = 0.65, 150, 80
AFTER_A_JUMP = 20  # attempts


class Players(NamedTuple):
    """Each array has a row for each player and a column for each attempt."""

    skill: np.ndarray
    luck: np.ndarray  # shared by all who choose levels for them
    has_just_jumped: np.ndarray
    guessing: float

    def chance(self, skill, difficulty):
        return self.guessing + (1 - self.guessing) * expit(skill - difficulty)


def players_of(kind, count, rng):
    attempt, skill = np.arange(ATTEMPTS), rng.normal(size=(count, 1)) + np.zeros(ATTEMPTS)
    has_just_jumped = np.zeros(skill.shape, bool)
    if kind == "jumps":  # once, by 1 to 2.5 logits, up or down
        at = rng.integers(30, ATTEMPTS - AFTER_A_JUMP, (count, 1))
        skill += (attempt >= at) * rng.choice([-1, 1], at.shape) * rng.uniform(1, 2.5, at.shape)
        has_just_jumped = (attempt > at) & (attempt <= at + AFTER_A_JUMP)
    if kind == "plateaus":  # two climbs of about a logit, each over 15 attempts
        for _ in range(2):
            at = rng.integers(0, ATTEMPTS, (count, 1))
            skill += rng.uniform(0.5, 1.5, at.shape) * np.clip((attempt - at) / 15, 0, 1)
    return Players(skill, rng.random(skill.shape), has_just_jumped, 0.25 * (kind == "guessing"))


def _log_of(players, difficulty, rng):
    level = rng.integers(LEVELS, size=players.skill.shape)
    won = players.luck < players.chance(players.skill, difficulty[level])
    player = np.arange(len(level)).repeat(ATTEMPTS)
    return PlantedLog(player, level.ravel(), won.ravel(), players.skill.ravel(), difficulty)


def _rival_chances(rival, steps, players, difficulty, estimates):
    """Elo moves by the surprise at the level that was given, and a staircase by the miss from the target."""
    first_step, decay, last_step = steps
    rating, chances = np.zeros(len(players.skill)), []
    for attempt in range(ATTEMPTS):
        expected = expit(rating[:, None] - estimates)
        level = np.abs(expected - TARGET).argmin(axis=1)
        chances.append(players.chance(players.skill[:, attempt], difficulty[level]))
        won = players.luck[:, attempt] < chances[-1]
        aim = expit(rating - estimates[level]) if rival == "elo" else TARGET
        rating = rating + (first_step / (1 + decay * attempt) + last_step) * (won - aim)
        if rival == "staircase":
            rating = rating.clip(*(logit(TARGET) + np.array([estimates.min(), estimates.max()])))
    return np.transpose(chances)


def _tuned(rival, players, difficulty, estimates):
    def miss(steps):
        chances = _rival_chances(rival, steps, players, difficulty, estimates)
        return np.abs(chances - TARGET).mean()

    return min(
        itertools.product((0, 0.6, 1, 1.5), (0.15, 0.3, 0.6), (0, 0.05, 0.15, 0.25, 0.35)), key=miss
    )


def _own_chances(lab, game, players, difficulty):
    names, chances = [f"L{level}" for level in range(LEVELS)], np.empty(players.skill.shape)
    for player in range(len(chances)):
        history = []
        for attempt in range(ATTEMPTS):
            name = lab.next_level(game, "newcomer", names, TARGET, history)
            chance = players.chance(players.skill[player, attempt], difficulty[int(name[1:])])
            chances[player, attempt] = chance
            history.append((name, players.luck[player, attempt] < chance))
    return chances


def contest(lab, kind, count, rng, logged=300):
    """For each period and rival, the mean distances from the target, and the paired 95% interval of our lead."""
    difficulty = rng.uniform(-4.5, 4.5, LEVELS)
    log = _log_of(players_of(kind, logged, rng), difficulty, rng)
    lab.import_logs(log.table(), game=kind, **COLUMNS)
    lab.read(game=kind, reader="skill")
    fitted = lab.sql(f"FROM level_difficulty WHERE game = '{kind}' ORDER BY level[2:]::INT")
    estimates = np.array([row["difficulty"] for row in fitted])
    for_tuning, players = players_of(kind, logged, rng), players_of(kind, count, rng)
    own = np.abs(_own_chances(lab, kind, players, difficulty) - TARGET)
    attempt = np.arange(ATTEMPTS) + np.zeros((count, 1))
    periods = {"first 10": attempt < 10, "long run": attempt >= 50}
    if kind == "jumps":
        periods["after a jump"] = players.has_just_jumped
    rows = []
    for rival in ("elo", "staircase"):
        steps = _tuned(rival, for_tuning, difficulty, estimates)
        theirs = np.abs(_rival_chances(rival, steps, players, difficulty, estimates) - TARGET)
        for period, within in periods.items():
            ours, other = (np.mean(misses, axis=1, where=within) for misses in (own, theirs))
            lo, hi = stats.ttest_rel(other, ours).confidence_interval()
            rows.append(
                {"players": kind, "period": period, "rival": rival, "steps": str(steps)}
                | {"playtell": ours.mean(), "theirs": other.mean(), "lead_lo": lo, "lead_hi": hi}
            )
    return rows
