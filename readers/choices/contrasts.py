"""The quantities that are reported, as linear contrasts of the random effects.

A logit identifies only differences of utility. So an option is reported against its usual rivals, and a level of a
categorical covariate against its other levels. The contrasts are those of a typical player's offers.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from readers.choices.effect_blocks import OptionPairs
from readers.choices.model import MixedLogit
from readers.choices.variational import BlockApproximation, VariationalPosterior

_ROWS_AT_ONCE = 10_000  # bounds memory, since each row takes a copy of its player's covariance
_RIDGE = 1e-6  # some effects are redundant, as the intercepts of all options together are
_LEAST_INFORMATION = 1e-9  # in place of a zero divisor, for what the choices say nothing about


class ContrastEstimates(NamedTuple):
    """Each array has a row for one contrast of one player's effects, in log odds."""

    deviation: np.ndarray  # the posterior mean, less the population's mean
    variance: (
        np.ndarray
    )  # the posterior variance, including the uncertainty of the population's mean
    # The posterior and the prior if effects were uncorrelated. A test of whether players differ in one effect
    # must not borrow from their differences in another.
    uncorrelated_deviation: np.ndarray
    uncorrelated_variance: np.ndarray
    between_players: np.ndarray
    between_sessions: np.ndarray

    def plus(self, other: "ContrastEstimates") -> "ContrastEstimates":
        """The estimates for the sum of two independent quantities."""
        return ContrastEstimates(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


class PlayerContrasts:
    """Estimates any contrast of the joint block's effects, for any player."""

    def __init__(self, joint: BlockApproximation) -> None:
        self._deviations = joint.posterior.deviations
        self._covariance = joint.posterior.marginal_covariance
        self._uncorrelated_deviations, self._uncorrelated_covariance = (
            joint.posterior.uncorrelated()
        )
        self._between_players = joint.distribution.between_players[0].diagonal()
        self._between_sessions = joint.distribution.between_sessions[0]

    def _of_rows(self, player: np.ndarray, contrast: np.ndarray) -> ContrastEstimates:
        def mean(deviations: np.ndarray) -> np.ndarray:
            return (contrast * deviations[player]).sum(axis=1)

        def variance(covariance: np.ndarray) -> np.ndarray:
            return np.einsum("ni,nij,nj->n", contrast, covariance[player], contrast)

        return ContrastEstimates(
            deviation=mean(self._deviations),
            variance=variance(self._covariance),
            uncorrelated_deviation=mean(self._uncorrelated_deviations),
            uncorrelated_variance=variance(self._uncorrelated_covariance),
            between_players=contrast**2 @ self._between_players,
            between_sessions=contrast**2 @ self._between_sessions,
        )

    def estimates(
        self, player: np.ndarray, contrasts: np.ndarray, which: np.ndarray
    ) -> ContrastEstimates:
        """Row i is for the contrast `contrasts[which[i]]` and the player `player[i]`."""
        fields = np.empty((len(ContrastEstimates._fields), len(player)))
        for start in range(0, len(player), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            fields[:, rows] = self._of_rows(player[rows], contrasts[which[rows]])
        return ContrastEstimates(*fields)


def option_block_estimates(by_option: BlockApproximation, option: np.ndarray) -> ContrastEstimates:
    """The option block's intercepts, which are contrasts already. `option` is that of each of its pairs."""
    uncorrelated_deviations, uncorrelated_covariance = by_option.posterior.uncorrelated()
    return ContrastEstimates(
        deviation=by_option.posterior.deviations.ravel(),
        variance=by_option.posterior.marginal_covariance.ravel(),
        uncorrelated_deviation=uncorrelated_deviations.ravel(),
        uncorrelated_variance=uncorrelated_covariance.ravel(),
        between_players=by_option.distribution.between_players[option].ravel(),
        between_sessions=by_option.distribution.between_sessions[option].ravel(),
    )


def option_contrasts(model: MixedLogit) -> np.ndarray:
    """Options × effects: the derivative of each option's log odds, averaged over its offers by their information."""
    offers = model.fitted.offers
    block = model.fitted.joint_block
    probabilities = offers.probabilities(model.fitted.typical_utility())
    rows = len(probabilities)
    by_row = sparse.csr_array(
        (probabilities, (offers.option, np.arange(rows))), (model.options, rows)
    )
    by_decision = sparse.csr_array(
        (probabilities, (offers.option, offers.decision)), (model.options, len(offers.starts))
    )
    # The derivative of an option's expected number of choices, over its derivative in the option's own log odds.
    by_effect = by_row @ block.covariates - by_decision @ block.expected(probabilities)
    by_log_odds = np.bincount(offers.option, probabilities * (1 - probabilities), model.options)
    return by_effect.toarray() / by_log_odds.clip(_LEAST_INFORMATION)[:, None]


class SlopeContrasts(NamedTuple):
    contrasts: np.ndarray  # effects × effects, with a row for each slope that can be reported
    typical: np.ndarray  # each row's value for a typical player


def slope_contrasts(model: MixedLogit) -> SlopeContrasts:
    """Each effect is reported together with what the other effects of the same covariate do in its direction.

    The fixed effects may be curves. The typical slopes are the straight lines that best describe them, by weighted
    least squares.
    """
    offers = model.fitted.offers
    utility = model.fitted.typical_utility()
    probabilities = offers.probabilities(utility)
    centred = utility - offers.decision_totals(probabilities * utility)
    # With these in place of residuals, the information and the score are the two sides of the normal equations.
    by_session = model.fitted.joint_block.derivatives(
        probabilities, probabilities * centred, np.ones(len(offers.starts))
    )
    information = by_session.information.sum(axis=0)
    score = by_session.score.sum(axis=0)
    best_lines = np.linalg.solve(information + _RIDGE * np.eye(len(score)), score)

    sources = [(effect.covariate, effect.extreme) for effect in model.parameters.effects]
    source = np.array([sources.index(one) for one in sources])
    within_source = np.where(source[:, None] == source, information, 0.0)
    contrasts = within_source / information.diagonal().clip(_LEAST_INFORMATION)[:, None]
    return SlopeContrasts(contrasts, contrasts @ best_lines)


def rivals_curvature(
    model: MixedLogit, posterior: VariationalPosterior, pairs: OptionPairs
) -> np.ndarray:
    """How much a linear contrast overstates each pair's log odds.

    The contrast subtracts the mean of the player's intercepts for the option's rivals. The exact log odds subtract
    the log of the mean of their exponentials, which is larger.
    """
    player, option = pairs.owner, pairs.option
    if posterior.by_option:
        deviations = posterior.by_option.posterior.deviations[:, 0]
        intercepts = deviations * model.parameters.loading[option]
    else:
        intercepts = posterior.joint.posterior.deviations[player, option]

    def mean_over_rivals(values: np.ndarray) -> np.ndarray:
        by_player = sparse.csr_array((values, (player, option)), (player[-1] + 1, model.options))
        return (by_player @ model.rival_shares.T).tocsr()[player, option]

    # expm1 and log1p keep the matrices sparse: a rival that the player never met has an intercept of zero.
    return np.log1p(mean_over_rivals(np.expm1(intercepts))) - mean_over_rivals(intercepts)
