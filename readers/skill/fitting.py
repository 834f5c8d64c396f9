"""Fitting the skill model by expectation propagation, with variances that maximise the evidence.

Each iteration smooths every player's record under the current levels, and then updates the levels from what the
players said of them. That alone would be slow to move all levels together, since the players' abilities follow
any such move. So each iteration also takes a Newton step in those few *shared directions*, with the abilities
integrated out. The curvature there is also the uncertainty that levels and players have in common.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from readers.skill import levels, model
from readers.skill.averaging import SLAB_SD, averaged
from readers.skill.evidence import Directions, PassTotals, PlayerGroup
from readers.skill.experience import MOST_TOPICS_REMEMBERED, Attempts
from readers.skill.levels import DifficultyTrend, LevelEvidence
from readers.skill.model import LevelParameters, SkillPopulation
from readers.skill.newton import GaussianPrior

# The log-normal prior on each of `model.VARIANCES`. Only the lasting part is taken to matter until the log shows more.
_PRIOR_MEDIANS = np.array([1.0, 0.002, 0.02, 0.02, 0.02, 0.1, 0.0001])
_PRIOR_LOG_SDS = np.array([0.7, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5])
# A model does not learn or tire from one task to the next, so for it these variances and the fixed effects are nil.
_OF_CHANGE = [model.GROWTH, model.SLOW, model.QUICK, model.DRIFT]
_NIL_VARIANCE, _NIL_SD = 1e-9, 1e-3
_INDICATOR_SD = 2.0  # of the prior on a side's effect, in logits
_NEWTON_SHARE = 0.5  # of the shared step, since the levels' own updates go part of the same way
_LONGEST_LOG_STEP = 1.0  # of a variance, since far from the mode its curvature is a poor guide
# For this many iterations the trend follows the players' abilities, and all levels discriminate alike.
_ITERATIONS_OF_TREND = 8
# Discriminations are then updated this many times, and held. Where each level is given to a narrow range of
# players they can stand in for the scale itself, and further updates would let that run away.
_UPDATES_OF_DISCRIMINATION = 3
# The fit has settled when an iteration moves the estimates by less than this share of their standard errors. In a
# huge log those are smaller than anything that matters, so `_NEGLIGIBLE` logits are added to each.
_SETTLED = 0.05
_NEGLIGIBLE = 0.1
_MOST_ITERATIONS = 60


class _SharedStep(NamedTuple):
    in_directions: np.ndarray
    in_log_variances: np.ndarray
    covariance: np.ndarray  # of the directions
    log_variance_errors: np.ndarray


class SkillFit:
    """A fit that can be given more players, and taken further.

    Attributes:
        position: For each level, the mean number of other levels that players met before it.
        fixed_effect_errors: Their posterior standard deviations.
        free_effect_errors: The same if every effect is taken to be there. They say what the log could have shown.
        is_settled: Whether the last call of `settle` converged.
    """

    def __init__(
        self, level_count: int, topic_count: int, indicator_count: int = 0, is_static: bool = False
    ) -> None:
        """Each indicator, such as that of a side in a comparison, has a fixed effect after the model's own.

        If the fit `is_static`, no player's skill changes.
        """
        slots = min(topic_count, MOST_TOPICS_REMEMBERED)
        counts = len(model.FIXED_EFFECTS), indicator_count
        self._effect_sds = np.repeat([_NIL_SD if is_static else SLAB_SD, _INDICATOR_SD], counts)
        self._prior_medians = _PRIOR_MEDIANS.copy()
        if is_static:
            self._prior_medians[_OF_CHANGE] = _NIL_VARIANCE
        effects = np.zeros(len(self._effect_sds))
        zeros, ones = np.zeros(level_count), np.ones(level_count)
        self.population = SkillPopulation(self._prior_medians, effects, slots)
        self.levels = LevelParameters(zeros, ones, zeros, ones, zeros)
        self.fixed_effect_errors = self.free_effect_errors = self._effect_sds
        self.is_settled = False
        self._groups: list[PlayerGroup] = []
        self._difficulty_variance = levels.DIFFICULTY_VARIANCE_AT_START
        self._before_shared_step = zeros
        self._selected_ability = zeros
        self._moves_effects = True
        self._has_trend = False

    def add(self, attempts: Attempts, indicators: np.ndarray | None = None) -> None:
        """Include players who are not in the fit yet. `indicators` has a row for each of their rows."""
        count, slots = len(self.levels.difficulty), self.population.topic_slots
        if indicators is None:
            indicators = np.empty((len(attempts.level), 0), bool)
        self._groups += [
            PlayerGroup(attempts.take(rows), indicators[rows], count, slots)
            for rows in attempts.rows_of_parts()
        ]
        sums = sum(group.level_sums() for group in self._groups)
        self._players, met_before, rows, *covariates = np.asarray(sums)
        self.position = met_before / np.maximum(self._players, 1)
        self._mean_covariates = np.transpose(covariates / np.maximum(rows, 1))
        self._has_counts = any(group.attempts.tries.max() > 1 for group in self._groups)

    def _trend(self) -> DifficultyTrend:
        """With the levels' mean covariates in the trend, their effects are estimated within levels (Mundlak, 1978)."""
        practice = self._mean_covariates[:, model.OF_PRACTICE]
        indicators = self._mean_covariates[:, len(model.FIXED_EFFECTS) :]
        covariates = np.column_stack([practice, indicators, self._selected_ability])
        # A level's place is a mean over its players. With only one, it could belong anywhere on the trend.
        of_trend = max(self.levels.difficulty.var() - self._difficulty_variance, 0)
        return DifficultyTrend(self.position, covariates, of_trend / np.maximum(self._players, 1))

    def _directions(self, trend: DifficultyTrend) -> Directions:
        """List the moves that the players' own estimates would resist, and that are therefore taken as a whole.

        The levels may all shift along a column of the trend, or all stretch. The players' abilities then follow.
        Or a fixed effect may grow while each level gets harder by its mean covariate, which leaves its win rate as
        it was. A level with few attempts takes less of that move, since its prior holds it.
        """
        prior_variance = self._difficulty_variance + trend.misplacement
        reliability = np.maximum(1 - self.levels.variance / prior_variance, 0)
        effects = np.eye(len(self._effect_sds))
        moved = effects if self._moves_effects else effects[:, :0]
        absorbed = reliability[:, None] * self._mean_covariates @ moved
        of_levels = np.column_stack([trend.basis, self.levels.difficulty])
        return Directions(
            difficulty=np.column_stack([of_levels, absorbed]),
            usual_ability=np.column_stack([of_levels, np.zeros_like(absorbed)]),
            fixed_effects=np.column_stack([np.zeros((len(effects), of_levels.shape[1])), moved]),
        )

    def _shared_prior(self, trend: DifficultyTrend, directions: Directions) -> GaussianPrior:
        of_levels = trend.prior_precision_times(directions.difficulty, self._difficulty_variance)
        of_effects = directions.fixed_effects / self._effect_sds[:, None] ** 2
        information = of_levels.T @ directions.difficulty + of_effects.T @ directions.fixed_effects
        score = -self.levels.difficulty @ of_levels - self.population.fixed_effects @ of_effects
        of_variances = np.log(self._prior_medians / self.population.variances) / _PRIOR_LOG_SDS**2
        return GaussianPrior(
            np.append(score, of_variances), block_diag(information, np.diag(_PRIOR_LOG_SDS**-2))
        )

    def _shared_step(self, totals: PassTotals, prior: GaussianPrior) -> _SharedStep:
        step, covariance = totals.shared.newton_step(prior)
        count = len(step) - len(model.VARIANCES)
        step *= _NEWTON_SHARE
        step /= max(np.abs(step[count:]).max() / _LONGEST_LOG_STEP, 1)
        errors = np.sqrt(np.diag(covariance)[count:])
        return _SharedStep(step[:count], step[count:], covariance[:count, :count], errors)

    def _update_levels(
        self, totals: PassTotals, trend: DifficultyTrend, directions: Directions, step: _SharedStep
    ) -> None:
        usual_ability = totals.usual_ability
        # Changing the ability at which a level is described must not change its predictions.
        moved = (self.levels.discrimination - 1) * (usual_ability - self.levels.usual_ability)
        precision, weighted_difficulty = totals.difficulty
        difficulty = trend.difficulties(
            LevelEvidence(precision, weighted_difficulty - precision * moved),
            self._difficulty_variance,
        )
        self.levels = LevelParameters(
            difficulty=difficulty.mean + directions.difficulty @ step.in_directions,
            variance=difficulty.variance,
            shared_variance=levels.shared_variance(
                directions.difficulty, step.covariance, difficulty.variance
            ),
            discrimination=self.levels.discrimination,
            usual_ability=usual_ability + directions.usual_ability @ step.in_directions,
        )
        self._before_shared_step = difficulty.mean + moved
        self._difficulty_variance = difficulty.prior_variance

    def _update_population(self, directions: Directions, step: _SharedStep) -> None:
        of_effects = directions.fixed_effects
        self.population = self.population._replace(
            variances=self.population.variances * np.exp(step.in_log_variances),
            fixed_effects=self.population.fixed_effects + of_effects @ step.in_directions,
        )
        self._effects_covariance = of_effects @ step.covariance @ of_effects.T
        self._with_effects = directions.difficulty @ step.covariance @ of_effects.T

    def _iterate(self) -> PassTotals:
        trend, before = self._trend(), self.levels.difficulty
        directions = self._directions(trend)
        totals = PassTotals.blank(directions)
        for group in self._groups:
            cavity = group.cavities(self.levels, self._before_shared_step)
            group.add_evidence(totals, self.population, cavity, directions, self._has_counts)
        step = self._shared_step(totals, self._shared_prior(trend, directions))
        self._update_levels(totals, trend, directions, step)
        self._update_population(directions, step)
        variance = self.levels.variance + self.levels.shared_variance + _NEGLIGIBLE**2
        of_levels = np.sqrt(np.mean((self.levels.difficulty - before) ** 2 / variance))
        of_variances = np.abs(step.in_log_variances) / (step.log_variance_errors + _NEGLIGIBLE)
        self.is_settled = max(of_levels, of_variances.max()) < _SETTLED
        return totals

    def _find_trend(self) -> None:
        for _ in range(_ITERATIONS_OF_TREND):
            totals = self._iterate()
            self._selected_ability = levels.selected_ability(
                totals.mean_ability, totals.ability_variance, self._players
            )
        self._has_trend = True

    def _find_discriminations(self) -> None:
        self._iterate()  # so that any new players have sites, and their levels difficulties
        for _ in range(_UPDATES_OF_DISCRIMINATION):
            evidence = LevelEvidence(*self._iterate().discrimination)
            self.levels = self.levels._replace(discrimination=levels.discriminations(evidence))

    def _converge(self) -> None:
        for _ in range(_MOST_ITERATIONS):
            self._iterate()
            if self.is_settled:
                return

    def free_effects(self) -> tuple[np.ndarray, np.ndarray]:
        """Iterate to convergence with every fixed effect free, and give their posterior mean and covariance."""
        self._moves_effects = True
        if not self._has_trend:
            self._find_trend()
        self._find_discriminations()
        self._converge()
        self.free_effect_errors = np.sqrt(np.diag(self._effects_covariance))
        return self.population.fixed_effects, self._effects_covariance

    def settle(self) -> None:
        """Converge with the fixed effects free. Then hold them at their model average, and converge again."""
        estimates, free_covariance = self.free_effects()
        effects, covariance = averaged(estimates, free_covariance)
        # How far each difficulty follows each effect.
        slopes = np.linalg.solve(free_covariance, self._with_effects.T).T
        difficulty = self.levels.difficulty + slopes @ (effects - estimates)
        self.levels = self.levels._replace(difficulty=difficulty)
        self.population = self.population._replace(fixed_effects=effects)
        self.fixed_effect_errors = np.sqrt(np.abs(np.diag(covariance)))

        self._moves_effects = False
        self._converge()
        from_effects = np.einsum("ij,ij->i", slopes @ covariance, slopes)
        self.levels = self.levels._replace(
            shared_variance=self.levels.shared_variance + from_effects
        )
