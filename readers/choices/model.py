"""Fitting the mixed logit by variational EM, and reading players under the fit."""

import numpy as np
from scipy import sparse

from readers.choices.covariates import Covariate, covariates_of
from readers.choices.design import Design
from readers.choices.fixed_weights import FixedEffectWeights
from readers.choices.hierarchy import EffectDistribution
from readers.choices.offers import Offers
from readers.choices.random_effects import (
    MOST_JOINT_OPTIONS,
    RandomEffect,
    joint_effects,
    possible_slopes,
)
from readers.choices.variational import LogitParameters, VariationalPosterior

# Session effects can be told from player effects once this many sessions are not a player's first.
_LEAST_RETURNS = 5
# The numbers of rounds are fixed, so that the cost is known. Fitting takes more, since the variances move too.
_FITTING_ROUNDS = 30
_READING_ROUNDS = 12
_TINY = 1e-300  # in place of a zero divisor, for an option that never has a rival


def _rival_shares(offers: Offers, probabilities: np.ndarray, options: int) -> sparse.csr_array:
    """Diversion ratios: the share of each option's lost choices that goes to each other option."""
    shape = (len(offers.starts), options)
    by_decision = sparse.csr_array((probabilities, (offers.decision, offers.option)), shape)
    overlap = (by_decision.T @ by_decision).tocsr()
    overlap = overlap - sparse.diags_array(overlap.diagonal())
    return sparse.diags_array(1 / np.maximum(overlap.sum(axis=1), _TINY)) @ overlap


def _can_fit_session_effects(offers: Offers, included: np.ndarray) -> bool:
    rows = offers.starts[included]
    returns = len(np.unique(offers.session[rows])) - len(np.unique(offers.player[rows]))
    return returns >= _LEAST_RETURNS


def _all_decisions(offers: Offers) -> np.ndarray:
    return np.full(len(offers.starts), True)


class MixedLogit:
    """The model, fitted to `offers`. Given its parameters players are independent, so any number can be read.

    Args:
        options: The number of options in the whole log. Every option's code is below it.
        included: Marks the decisions to fit. The default is all of them.

    Attributes:
        possible_slopes: The random slopes that each covariate would have if there were room for all.
        can_repeat: Whether the previous choice is ever on offer again.
        rival_shares: Options × options. Each row says which others take that option's place when it is not chosen.
        fitted: The posterior of the players to whom it was fitted.
    """

    def __init__(self, offers: Offers, options: int, included: np.ndarray | None = None) -> None:
        if included is None:
            included = _all_decisions(offers)
        self.options = options
        self.covariates = list(covariates_of(offers))
        self.possible_slopes = {one.key: possible_slopes(one, offers) for one in self.covariates}
        repeating = RandomEffect(Covariate("previous", offers))
        self.can_repeat = repeating.varies(offers)
        effects = joint_effects(repeating, list(self.possible_slopes.values()), options)

        fixed = FixedEffectWeights(Design(offers, self.covariates, options))
        self.rival_shares = _rival_shares(offers, fixed.fit_alone(offers, included), options)

        has_session_effects = _can_fit_session_effects(offers, included)
        by_option = None
        if options > MOST_JOINT_OPTIONS:
            by_option = EffectDistribution.initial(options, 1, has_session_effects)
        self.parameters = LogitParameters(
            fixed=fixed,
            effects=effects,
            joint=EffectDistribution.initial(1, len(effects), has_session_effects),
            by_option=by_option,
            loading=1 / (1 + self.rival_shares.power(2).sum(axis=1)),
        )
        self.fitted = VariationalPosterior(self.parameters, offers, included)
        self.fitted.refine(_FITTING_ROUNDS, learn=True)

    def prior(self, offers: Offers) -> VariationalPosterior:
        """These players as the population alone describes them, before any of their own choices."""
        return VariationalPosterior(self.parameters, offers, np.full(len(offers.starts), False))

    def read(self, offers: Offers, included: np.ndarray | None = None) -> VariationalPosterior:
        """These players' posterior, given the decisions that `included` marks, or given all."""
        if included is None:
            included = _all_decisions(offers)
        if offers is self.fitted.offers and np.array_equal(included, self.fitted.included):
            return self.fitted
        posterior = VariationalPosterior(self.parameters, offers, included)
        posterior.refine(_READING_ROUNDS, learn=False)
        return posterior
