"""Logs of attempts by players whose skill is known, at levels whose difficulty is known."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit

from readers.skill.experience import NO_TOPIC, Attempts

COLUMNS = {"player": "user", "level": "stage", "won": "cleared"}


class PlantedLog(NamedTuple):
    """`player`, `level`, `won` and `skill` have an entry for each attempt."""

    player: np.ndarray
    level: np.ndarray
    won: np.ndarray
    skill: np.ndarray
    difficulty: np.ndarray
    topic_of_level: np.ndarray | None = None

    @property
    def last_rows(self):
        return np.flatnonzero(np.diff(self.player, append=-1))

    def table(self, prefix="p"):
        columns = {
            "user": np.char.add(prefix, self.player.astype(str)),
            "stage": np.char.add("L", self.level.astype(str)),
            "cleared": self.won.astype(int),
        }
        if self.topic_of_level is not None:
            columns["world"] = np.char.add("W", self.topic_of_level[self.level].astype(str))
        return pa.table(columns)

    def attempts(self):
        topic = np.full(len(self.level), NO_TOPIC)
        if self.topic_of_level is not None:
            topic = self.topic_of_level[self.level]
        counts = self.player, self.level, topic, np.ones(len(topic)), self.won
        return Attempts(*np.array(counts, np.int32), np.diff(self.player, prepend=-1) != 0)


def _by_player(steps, difficulty, topic_of_level=None):
    columns = [np.concatenate(column) for column in zip(*steps, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return PlantedLog(*(column[order] for column in columns), difficulty, topic_of_level)


def saga(rng, players=1000, levels=60, growth=0.0, drift=0.0, difficulty=None, luck=(), walls=()):
    """Levels come in order, and each is retried until it is won. Every loss may be the last, so the weak quit early.

    The levels in `luck` are won half of the time by anyone, and a third of players quit at those in `walls`.
    """
    if difficulty is None:
        difficulty = np.linspace(-1.5, 1.5, levels) + rng.normal(0, 0.5, levels)
    lasting, level = rng.normal(0, 1.2, players), np.zeros(players, int)
    playing, steps = np.arange(players), []
    while len(playing):
        skill = lasting[playing] + growth * np.log1p(len(steps))
        at = level[playing]
        won = rng.random(len(at)) < np.where(np.isin(at, luck), 0.5, expit(skill - difficulty[at]))
        steps.append((playing, at, won, skill))
        lasting += rng.normal(0, drift, players)
        level[playing] += won
        quits = rng.random(len(at)) < np.where(np.isin(at, walls), 0.3, 0.06) * ~won
        playing = playing[~quits & (level[playing] < len(difficulty))]
    return _by_player(steps, difficulty)


def shuffled(rng, players=300, levels=80, each=60, growth=0.0, drift=0.0, topics=0):
    """Everyone meets levels at random. With `topics`, they also have a skill of their own in each."""
    difficulty, lasting = rng.normal(0, 1.2, levels), rng.normal(0, 1, players)
    topic_of_level = np.arange(levels) % max(topics, 1)
    in_topic = rng.normal(0, 0.7 * bool(topics), (players, max(topics, 1)))
    everyone, steps = np.arange(players), []
    for practice in range(each):
        at, skill = rng.integers(levels, size=players), lasting + growth * np.log1p(practice)
        logit = skill + in_topic[everyone, topic_of_level[at]] - difficulty[at]
        steps.append((everyone, at, rng.random(players) < expit(logit), skill))
        lasting = lasting + rng.normal(0, drift, players)
    return _by_player(steps, difficulty, topic_of_level if topics else None)


def adapted(rng, players=600, levels=80, each=60):
    """Each level is the one that an Elo rating, with rough guesses at the difficulties, puts nearest a 65% chance."""
    difficulty, skill = rng.normal(0, 1.5, levels), rng.normal(0, 1, players)
    guessed, rating = difficulty + rng.normal(0, 0.7, levels), np.zeros(players)
    everyone, steps = np.arange(players), []
    for practice in range(each):
        at = np.abs(expit(rating[:, None] - guessed) - 0.65).argmin(axis=1)
        won = rng.random(players) < expit(skill - difficulty[at])
        rating = rating + (0.15 + 1 / (1 + practice)) * (won - expit(rating - guessed[at]))
        steps.append((everyone, at, won, skill))
    return _by_player(steps, difficulty)
