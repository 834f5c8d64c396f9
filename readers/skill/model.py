"""The parameters of the skill model, and the state-space form that they give to some attempts.

The log odds of a win are

    ability + (discrimination - 1) * (ability - usual ability at the level) + fixed effects + knack - difficulty

`ability` is the sum of a player's random effects, which `PARTS` lists. The *knack* is one more, which belongs to
one player at one level, so that a streak of retries counts for less than as many different levels would.
"""

from typing import NamedTuple, Self

import numpy as np

from readers.skill.experience import NO_TOPIC, Attempts, Experience

# The first is the one that may jump. In the state, the last is repeated for each topic that is remembered.
PARTS = ("lasting", "growth", "slow passing", "quick passing", "knack", "topic")
LASTING, GROWTH, SLOW, QUICK, KNACK, TOPIC = range(len(PARTS))
# Each part has one variance. The lasting part also drifts, as a random walk with a variance for each attempt.
VARIANCES = (*PARTS, "drift")
DRIFT = len(PARTS)
# Each multiplies the logarithm of one plus a count in `Experience`.
FIXED_EFFECTS = ("practice", "topic practice", "earlier losses", "earlier wins")
PRACTICE, TOPIC_PRACTICE, EARLIER_LOSSES, EARLIER_WINS = range(len(FIXED_EFFECTS))
OF_PRACTICE = [PRACTICE, TOPIC_PRACTICE]
# In attempts. A mixture of two autoregressive processes stands for any half-life between these.
_HALF_LIVES = {SLOW: 50, QUICK: 5}
JUMP_VARIANCE = 1.5**2  # a typical jump takes a chance of one half to about 0.8, or to 0.2


class LevelParameters(NamedTuple):
    """One entry for each level.

    Attributes:
        difficulty: Its posterior mean.
        variance: Its posterior variance, given the abilities of those who played it.
        shared_variance: The further variance that it shares with those abilities, and with its neighbours.
        usual_ability: The mean ability of those who played it, at which its discrimination has no effect.
    """

    difficulty: np.ndarray
    variance: np.ndarray
    shared_variance: np.ndarray
    discrimination: np.ndarray
    usual_ability: np.ndarray

    def take(self, levels: np.ndarray) -> Self:
        return type(self)(*(column[levels] for column in self))

    def with_unknown_level(self) -> Self:
        """These levels and one more, which is known only to be one like them."""
        unknown = LevelParameters(
            difficulty=self.difficulty.mean(),
            variance=self.difficulty.var() + self.variance.mean(),
            shared_variance=self.shared_variance.mean(),
            discrimination=np.ones(1),
            usual_ability=np.zeros(1),
        )
        return type(self)(*map(np.append, self, unknown))


class SkillPopulation(NamedTuple):
    """The parameters that all players share. A newcomer's mean skill is 0, which anchors the scale."""

    variances: np.ndarray  # in the order of `VARIANCES`
    fixed_effects: np.ndarray  # in the order of `FIXED_EFFECTS`
    topic_slots: int
    jump_rate: float = 0.0  # the probability of a jump at each attempt, over and above the drift


class StateSpace(NamedTuple):
    """A row for each row of the attempts, and a column for each part of the state.

    Before each row the state is multiplied by `decay`, and gains Gaussian noise whose variance is `noise`. The
    log odds are then `offset` plus the state's dot product with `design`. A decay of 0 starts a part anew.
    """

    decay: np.ndarray
    noise: np.ndarray
    design: np.ndarray
    offset: np.ndarray


def covariates_of(experience: Experience) -> np.ndarray:
    """A column for each of `FIXED_EFFECTS`."""
    counts = experience.practice, experience.topic_practice, experience.losses, experience.wins
    return np.log1p(np.column_stack(counts), dtype=float)


def shared_growth(experience: Experience, population: SkillPopulation) -> np.ndarray:
    """What the typical player gains from this much practice, in a topic that has had its even share of it."""
    in_topic = experience.practice / np.maximum(experience.topics, 1) * (experience.topics > 0)
    of_practice, of_topic_practice = population.fixed_effects[OF_PRACTICE]
    return of_practice * np.log1p(experience.practice) + of_topic_practice * np.log1p(in_topic)


def decay_of(attempts: Attempts, experience: Experience, topic_slots: int) -> np.ndarray:
    decay = np.ones((len(attempts.player), TOPIC + topic_slots))
    for part, half_life in _HALF_LIVES.items():
        decay[:, part] = np.exp2(-experience.elapsed / half_life) * ~attempts.starts_session
    decay[experience.starts_streak, KNACK] = 0
    decay[experience.elapsed == 0] = 0
    decay[experience.starts_topic, TOPIC + experience.topic_slot[experience.starts_topic]] = 0
    return decay


def state_space(
    attempts: Attempts, experience: Experience, population: SkillPopulation, level: LevelParameters
) -> StateSpace:
    """`level` has an entry for each row. The uncertainty of a level's difficulty is added to the knack's."""
    covariates, variances = covariates_of(experience), population.variances
    decay = decay_of(attempts, experience, population.topic_slots)
    part_of_column = np.minimum(np.arange(decay.shape[1]), TOPIC)
    noise = (1 - decay**2) * variances[part_of_column]
    noise[:, LASTING] += variances[DRIFT] * experience.elapsed
    noise[:, KNACK] += level.variance * experience.starts_streak

    design = np.zeros_like(decay)
    design[:, [LASTING, SLOW, QUICK]] = level.discrimination[:, None]
    design[:, GROWTH] = level.discrimination * covariates[:, PRACTICE]
    design[:, KNACK] = 1
    has_topic = experience.topic_slot != NO_TOPIC
    design[has_topic, TOPIC + experience.topic_slot[has_topic]] = level.discrimination[has_topic]

    offset = covariates @ population.fixed_effects - level.difficulty
    offset -= (level.discrimination - 1) * level.usual_ability
    return StateSpace(decay, noise, design, offset)
