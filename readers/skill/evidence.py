"""What one pass over some players' attempts says about the levels, and about all that players share."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from readers.skill import model
from readers.skill.experience import Attempts, experience_of
from readers.skill.model import LevelParameters, SkillPopulation, StateSpace
from readers.skill.newton import SharedEvidence
from readers.skill.smoothing import (
    AttemptSites,
    Filtered,
    Smoothed,
    filter_and_smooth,
    information_for,
    refine_sites,
)

_TINY = 1e-9  # keeps a divisor from rounding to zero


class Directions(NamedTuple):
    """A column for each shared direction, with how far it moves each level and each fixed effect."""

    difficulty: np.ndarray
    usual_ability: np.ndarray
    fixed_effects: np.ndarray


@dataclass
class PassTotals:
    """Sums over all players. Each array has a column for each level."""

    difficulty: np.ndarray  # the two fields of a `LevelEvidence`
    discrimination: np.ndarray  # the same
    informative_ability: (
        np.ndarray
    )  # the information of its streaks, and their abilities weighted by that
    ability: np.ndarray  # the number of its streaks, and the sums of their abilities and squares
    shared: SharedEvidence

    @classmethod
    def blank(cls, directions: Directions) -> Self:
        levels, count = directions.difficulty.shape
        shared = SharedEvidence(count, len(model.VARIANCES))
        difficulty, discrimination, informative_ability = np.zeros((3, 2, levels))
        return cls(difficulty, discrimination, informative_ability, np.zeros((3, levels)), shared)

    @property
    def usual_ability(self) -> np.ndarray:
        """Where a level's difficulty and its discrimination are estimated independently."""
        weight, total = self.informative_ability
        return total / np.maximum(weight, _TINY)

    @property
    def mean_ability(self) -> np.ndarray:
        streaks, total, _ = self.ability
        return total / np.maximum(streaks, 1)

    @property
    def ability_variance(self) -> float:
        """Over all levels together."""
        streaks, total, squares = self.ability.sum(axis=1)
        return squares / streaks - (total / streaks) ** 2


class PlayerGroup:
    """Some players' attempts, with their sites, and with what each of their streaks last said of its level."""

    def __init__(
        self, attempts: Attempts, indicators: np.ndarray, level_count: int, topic_slots: int
    ) -> None:
        self.attempts, self._experience = attempts, experience_of(attempts, topic_slots)
        self._indicators = indicators
        self._level_count = level_count
        self._starts = self._experience.starts_streak
        self._sites = AttemptSites.blank(len(attempts.player))
        streaks = np.count_nonzero(self._starts)
        self._said_precision, self._said_difficulty = np.zeros((2, streaks), np.float32)

    def _covariates(self) -> np.ndarray:
        return np.hstack([model.covariates_of(self._experience), self._indicators])

    def _by_level(self, level: np.ndarray, *values: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(level, value, self._level_count) for value in values])

    def _by_streak_level(self, *values: np.ndarray) -> np.ndarray:
        return self._by_level(self.attempts.level[self._starts], *values)

    def level_sums(self) -> np.ndarray:
        """For each level, its players, the other levels that they had met, its rows and their covariates."""
        experience = self._experience
        is_new = experience.losses + experience.wins == 0
        met = np.cumsum(is_new)
        met_before = met - np.maximum.accumulate(met * (experience.elapsed == 0))
        covariates = self._covariates().T
        return self._by_level(
            self.attempts.level, is_new, is_new * met_before, np.ones(len(met)), *covariates
        )

    def cavities(self, levels: LevelParameters, combined: np.ndarray) -> LevelParameters:
        """Each row's level, without what the row's own streak said of it.

        `combined` has the difficulties as they came from the streaks, before any shared step moved them.
        """
        level = self.attempts.level[self._starts]
        variance = 1 / np.maximum(1 / levels.variance[level] - self._said_precision, _TINY)
        pull = self._said_precision * (self._said_difficulty - combined[level])
        difficulty = levels.difficulty[level] - variance * pull
        streak = np.cumsum(self._starts) - 1
        of_rows = levels.take(self.attempts.level)
        return of_rows._replace(difficulty=difficulty[streak], variance=variance[streak])

    def _add_difficulties(
        self, totals: PassTotals, cavity: LevelParameters, smoothed: Smoothed
    ) -> None:
        """A streak's knack holds the error in its level's difficulty, so its disturbance says what that is."""
        score = smoothed.state_score[self._starts, model.KNACK]
        information = smoothed.state_information[self._starts, model.KNACK]
        precision = information / np.maximum(1 - information * cavity.variance[self._starts], _TINY)
        value = cavity.difficulty[self._starts] - score / information
        self._said_precision[:], self._said_difficulty[:] = precision, value
        totals.difficulty += self._by_streak_level(precision, precision * value)

    def _add_discriminations(
        self, totals: PassTotals, cavity: LevelParameters, filtered: Filtered
    ) -> None:
        """Regress the first outcome of each streak on the ability that was predicted for it."""
        discrimination = cavity.discrimination[self._starts]
        ability = filtered.signal[self._starts] / discrimination
        score = filtered.outcome_score[self._starts]
        weight = filtered.outcome_information[self._starts]
        deviation = ability - cavity.usual_ability[self._starts]
        precision = weight * deviation**2
        weighted_value = precision * discrimination + score * deviation
        totals.discrimination += self._by_streak_level(precision, weighted_value)
        totals.informative_ability += self._by_streak_level(weight, weight * ability)
        totals.ability += self._by_streak_level(np.ones(len(ability)), ability, ability**2)

    def _by_player(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.attempts.first_rows())

    def _by_variance(self, space: StateSpace, values: np.ndarray) -> np.ndarray:
        """For each player and variance, sum over the disturbances, each weighted by its share of that variance."""
        by_column = self._by_player((1 - space.decay**2) * values)
        of_topics = by_column[:, model.TOPIC :].sum(axis=1)
        of_drift = self._by_player(self._experience.elapsed * values[:, model.LASTING])
        return np.column_stack([by_column[:, : model.TOPIC], of_topics, of_drift])

    def _variance_terms(
        self, filtered: Filtered, smoothed: Smoothed, has_counts: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each disturbance, twice the score for its variance (Koopman and Shephard, 1992), and its information.

        A single attempt cannot tell a knack from the outcome's own randomness. The knack's variance is therefore
        estimated from retries alone, given the first outcome, unless the log's rows count several attempts.
        """
        information = smoothed.state_information.copy()
        excess = smoothed.state_score**2 - information
        if not has_counts:
            is_retried = self._starts & ~np.append(self._starts[1:], True)
            excess[:, model.KNACK] -= filtered.outcome_score**2 - filtered.outcome_information
            excess[:, model.KNACK] *= is_retried
            information[:, model.KNACK] *= is_retried
        return excess, information

    def _regressors(self, cavity: LevelParameters, directions: Directions) -> np.ndarray:
        """How far each shared direction moves each row's log odds."""
        level = self.attempts.level
        regressors = self._covariates() @ directions.fixed_effects
        regressors -= directions.difficulty[level]
        regressors -= (cavity.discrimination[:, None] - 1) * directions.usual_ability[level]
        return regressors

    def add_evidence(
        self,
        totals: PassTotals,
        population: SkillPopulation,
        cavity: LevelParameters,
        directions: Directions,
        has_counts: bool,
    ) -> None:
        """Smooth the attempts, add what they say to the totals, and refine their sites."""
        own_effects, of_indicators = np.split(population.fixed_effects, [len(model.FIXED_EFFECTS)])
        plain = population._replace(fixed_effects=own_effects)
        space = model.state_space(self.attempts, self._experience, plain, cavity)
        space = space._replace(offset=space.offset + self._indicators @ of_indicators)
        filtered, smoothed = filter_and_smooth(self.attempts, space, self._sites)
        self._add_difficulties(totals, cavity, smoothed)
        self._add_discriminations(totals, cavity, filtered)

        regressors = self._regressors(cavity, directions)
        of_directions = self._by_player(smoothed.score[:, None] * regressors)
        of_variances, bound = (
            self._by_variance(space, terms) * population.variances / 2
            for terms in self._variance_terms(filtered, smoothed, has_counts)
        )
        totals.shared.add(
            scores=np.column_stack([of_directions, of_variances]),
            of_directions=information_for(regressors, space, filtered),
            bound=bound.sum(axis=0),
        )
        refine_sites(self.attempts, smoothed, self._sites)
