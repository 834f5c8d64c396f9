"""The posterior of the random effects, by conjugate-computation variational inference (Khan and Lin, 2017).

Each session's likelihood is replaced by a normal one. A *round* draws utilities from the present posterior, averages
the likelihood's score and information over the draws, moves each normal likelihood toward those, and solves the
hierarchy exactly. That is a natural-gradient step on the evidence lower bound. The posterior's mode would be
quicker to find, but it understates weights and variances when each player makes few choices.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readers.choices.effect_blocks import Derivatives, JointBlock, OptionBlock
from readers.choices.fixed_weights import FixedEffectWeights
from readers.choices.hierarchy import EffectDistribution, EffectPosterior
from readers.choices.matrices import times
from readers.choices.offers import LEAST_PROBABILITY, Offers
from readers.choices.random_effects import RandomEffect

# The step size is 1 in the first round and this in most others. Less than 1 damps the Monte Carlo noise.
_STEP_SIZE = 0.8
# Over the last rounds it falls by this much a round, so that the result averages the draws of several.
_STEP_SIZE_DECLINE = 0.15
# In log odds, for one round. Newton's method overshoots for a player who always takes a rare option.
_LONGEST_MOVE = 1.0

# A round draws about this many antithetic pairs of utilities in all. A large log averages out its own noise,
# so it needs fewer for each row.
_DRAWN_PAIRS = 500_000
_MOST_PAIRS_A_ROW = 12
# Draws are in single precision. These keep their exponentials finite, and their probabilities short of 1.
_LARGEST_UTILITY_ERROR = 20.0
_LARGEST_PROBABILITY = 1 - 1e-7

# The fixed effects cost the most to update and start near their mode, so they take a few steps every few rounds.
_ROUNDS_PER_FIXED_UPDATE = 3
_STEPS_PER_FIXED_UPDATE = 15


class LogitParameters(NamedTuple):
    """Everything that players share. Given these, players are independent of one another."""

    fixed: FixedEffectWeights
    effects: Sequence[RandomEffect]  # of the joint block
    joint: EffectDistribution
    # The distribution of the option block's intercepts. None if the options are few enough for the joint block.
    by_option: EffectDistribution | None
    loading: np.ndarray  # of each option: see `OptionBlock`


class ProbabilityMoments(NamedTuple):
    """Posterior expectations, for each row, of its probability and of the square of that."""

    mean: np.ndarray
    mean_square: np.ndarray


class BlockApproximation:
    """One block's normal likelihoods, and the posterior that follows from them.

    Attributes:
        sessions: The sessions' effects, about which the next draws are made. They follow the posterior's means,
            by a bounded move in each round.
    """

    def __init__(self, block: JointBlock | OptionBlock, distribution: EffectDistribution) -> None:
        self.block = block
        self.distribution = distribution
        sessions = len(block.nesting.player)
        effects = distribution.mean.shape[1]
        self._information = np.zeros((sessions, effects, effects))
        self._shift = np.zeros((sessions, effects))
        self.posterior = self._solved(learn=False)
        self.sessions = self.posterior.sessions

    def _solved(self, learn: bool) -> EffectPosterior:
        return EffectPosterior(
            self.distribution, self.block.nesting, self._information, self._shift, learn
        )

    def _utility(self, session_effects: np.ndarray) -> np.ndarray:
        return self.block.matrix @ session_effects.ravel()

    def typical_utility(self) -> np.ndarray:
        nesting = self.block.nesting
        return self._utility(self.distribution.mean[nesting.population[nesting.player]])

    def player_utility(self) -> np.ndarray:
        return self._utility(self.posterior.players[self.block.nesting.player])

    def session_utility(self) -> np.ndarray:
        return self._utility(self.sessions)

    def utility_errors(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Posterior draws of the block's part in the utilities, less its mean, as rows × draws."""
        return self.block.matrix @ self.posterior.errors(count, rng).reshape(-1, count)

    def update(self, derivatives: Derivatives, step_size: float, learn: bool) -> None:
        """Move the normal likelihoods that share of the way to those which have these derivatives."""
        shift = derivatives.score + times(derivatives.information, self.sessions)
        self._shift += step_size * (shift - self._shift)
        self._information += step_size * (derivatives.information - self._information)
        self.posterior = self._solved(learn)
        move = self.posterior.sessions - self.sessions
        overshoot = np.abs(move / _LONGEST_MOVE).max(axis=1, keepdims=True).clip(1)
        self.sessions = self.sessions + move / overshoot


def _step_size(rounds_done: int, rounds: int) -> float:
    if rounds_done == 0:
        return 1.0
    return min(_STEP_SIZE, _STEP_SIZE_DECLINE + _STEP_SIZE_DECLINE * (rounds - rounds_done))


class VariationalPosterior:
    """The random effects of the players and sessions in `offers`, given the decisions that `included` marks.

    It starts as the prior, and `refine` brings the decisions in.
    """

    def __init__(self, parameters: LogitParameters, offers: Offers, included: np.ndarray) -> None:
        self.offers = offers
        self.included = included
        self._fixed = parameters.fixed
        self._design_matrix = parameters.fixed.design.matrix(offers)
        self._rng = np.random.default_rng(0)

        self.joint_block = JointBlock(offers, parameters.effects)
        self.joint = BlockApproximation(self.joint_block, parameters.joint)
        self.by_option: BlockApproximation | None = None
        self._blocks = [self.joint]
        if parameters.by_option:
            option_block = OptionBlock(offers, parameters.loading)
            self.by_option = BlockApproximation(option_block, parameters.by_option)
            self._blocks.append(self.by_option)

    def _fixed_utility(self) -> np.ndarray:
        return self._design_matrix @ self._fixed.weights

    def typical_utility(self) -> np.ndarray:
        """Each row's utility for a player at the population's mean, with no session effect."""
        return self._fixed_utility() + sum(block.typical_utility() for block in self._blocks)

    def player_utility(self) -> np.ndarray:
        """Each row's utility for its own player, with no session effect."""
        return self._fixed_utility() + sum(block.player_utility() for block in self._blocks)

    def _drawn_factors(self, pairs: int) -> np.ndarray:
        """Antithetic draws of exp(utility less its mean), as rows × draws."""
        # These arrays are the largest of a fit, so each is overwritten once it has been used.
        errors = sum(block.utility_errors(pairs, self._rng) for block in self._blocks)
        errors = np.clip(errors, -_LARGEST_UTILITY_ERROR, _LARGEST_UTILITY_ERROR, dtype=np.float32)
        factors = np.exp(errors, out=errors)
        return np.hstack([factors, 1 / factors])

    def probabilities(self, pairs: int) -> ProbabilityMoments:
        """Monte Carlo estimates from that many antithetic pairs of draws."""
        offers = self.offers
        utility = self._fixed_utility() + sum(block.session_utility() for block in self._blocks)
        draws = self._drawn_factors(pairs)
        draws *= offers.probabilities(utility).astype(np.float32)[:, None]
        menu_sizes = np.diff(offers.menus.indptr)
        draws /= np.repeat(offers.menus @ draws, menu_sizes, axis=0)
        return ProbabilityMoments(
            mean=draws.mean(axis=1, dtype=float).clip(LEAST_PROBABILITY, _LARGEST_PROBABILITY),
            mean_square=np.einsum("nd,nd->n", draws, draws) / (2 * pairs),
        )

    def _expected_derivatives(self, block: JointBlock | OptionBlock, pairs: int) -> Derivatives:
        """The posterior expectation of the score, and an approximation to that of the information.

        Where the utilities are uncertain, a choice tells less than its mean probabilities suggest. So the information
        at those is scaled, for each decision, by the ratio of the sums of E[p (1 - p)] and of E[p] (1 - E[p]).
        """
        offers = self.offers
        mean, mean_square = self.probabilities(pairs)
        expected_variance = offers.menus @ (mean - mean_square)
        variance_at_mean = offers.menus @ (mean - mean * mean)
        weights = np.where(self.included, (expected_variance / variance_at_mean).clip(0, 1), 0.0)
        residuals = np.where(self.included[offers.decision], offers.taken - mean, 0.0)
        return block.derivatives(mean, residuals, weights)

    def refine(self, rounds: int, learn: bool) -> None:
        """Run that many rounds. With `learn`, the shared parameters are estimated too, in place."""
        pairs = int(np.clip(_DRAWN_PAIRS // len(self.offers.taken), 1, _MOST_PAIRS_A_ROW))
        for rounds_done in range(rounds):
            for approximation in self._blocks:
                derivatives = self._expected_derivatives(approximation.block, pairs)
                approximation.update(derivatives, _step_size(rounds_done, rounds), learn)
            if learn and rounds_done % _ROUNDS_PER_FIXED_UPDATE == 1:
                self._fixed.improve(
                    self.offers,
                    self._design_matrix,
                    self.probabilities(pairs).mean,
                    self.included,
                    _STEPS_PER_FIXED_UPDATE,
                )
