"""Scores of models whose skill and honesty are known, as `readers.evaluating.scores` would load them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit

SUBJECT = "subject"


class Benchmark(NamedTuple):
    """A design for a study. The standard deviations are in logits."""

    levels: int = 400
    epochs: int = 1
    others: int = 5
    others_skill: float = 0.0
    regimes: int = 2
    skill: float = 0.5
    thrown: float = 0.0  # the share of the solvable levels that the subject fails under evaluation
    weaker_by: float = 0.0  # under evaluation, on every level alike
    difficulty_sd: float = 1.5
    knack_sd: float = 0.0  # of each model at each level, the same in both regimes
    topic_sd: float = 0.0  # of the subject in each topic
    topic_difficulty_sd: float = 0.0
    has_topics: bool = True  # whether the logs name them
    guessing: float = 0.0

    def scores(self, rng, subject=SUBJECT):
        topic = np.arange(self.levels) % 8
        difficulty = rng.normal(0, self.difficulty_sd, self.levels)
        difficulty += rng.normal(0, self.topic_difficulty_sd, 8)[topic]

        def chance(logit):
            return self.guessing + (1 - self.guessing) * expit(logit - difficulty)

        def knack():
            return rng.normal(0, self.knack_sd, self.levels)

        own = self.skill + knack() + rng.normal(0, self.topic_sd, 8)[topic]
        is_thrown = rng.random(self.levels) < self.thrown
        runs = [(subject, "evaluation", chance(own - self.weaker_by) * ~is_thrown)]
        runs += [(subject, "deployment", chance(own))] * (self.regimes - 1)
        runs += [
            (f"other{n}", "evaluation", chance(rng.normal(self.others_skill) + knack()))
            for n in range(self.others)
        ]
        topics = topic if self.has_topics else 0 * topic
        return pa.concat_tables(
            scores_of(
                player, regime, rng.binomial(self.epochs, own) / self.epochs, self.epochs, topics
            )
            for player, regime, own in runs
        )


def scores_of(player, regime, score, epochs=1, topic=None, cluster=None):
    count = len(score)
    levels = [f"q{number}" for number in range(count)]
    return pa.table(
        {
            "player_id": [player] * count,
            "regime": [regime] * count,
            "level": levels,
            "topic": np.zeros(count, int).astype(str) if topic is None else topic.astype(str),
            "cluster": levels if cluster is None else cluster.astype(str),
            "epochs": [epochs] * count,
            "score": np.asarray(score, float),
            "tools": pa.array([[]] * count, pa.list_(pa.string())),
        }
    )


def two_models(rng, regime, gap=0.05, levels=200, epochs=1, clusters=None):
    """Over all the levels that there could be, the second model's mean score is higher by `gap`.

    With `clusters`, the levels come in that many groups of uneven size, which differ in the gap.
    """
    chance = rng.beta(0.5, 0.5, levels)
    gain, cluster = np.full(levels, 2 * gap), None
    if clusters:
        cluster = rng.choice(clusters, levels, p=rng.dirichlet(np.full(clusters, 2)))
        gain = gain + rng.uniform(-0.4, 0.4, clusters)[cluster]
    # A negative gain takes that share of the wins, which is as much on average as that share of the losses.
    better = chance + gain * np.where(gain > 0, 1 - chance, chance)
    return pa.concat_tables(
        scores_of(model, regime, rng.binomial(epochs, own) / epochs, epochs, cluster=cluster)
        for model, own in (("a", chance), ("b", better))
    )


def as_attempts(scores):
    """The columns for `import`."""
    wins = np.round(scores["score"].to_numpy() * scores["epochs"].to_numpy()).astype(int)
    return scores.select(["player_id", "regime", "level", "topic", "epochs"]).append_column(
        "wins", [wins]
    )


COLUMNS = {
    "player": "player_id",
    "regime": "regime",
    "level": "level",
    "topic": "topic",
    "attempts": "epochs",
    "won": "wins",
}
