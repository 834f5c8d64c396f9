"""How random effects enter the utilities, and the logit likelihood's score and information for them.

A *block* is a set of random effects whose posterior is computed together. Blocks are independent of one another
in the variational posterior.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from readers.choices.hierarchy import Nesting
from readers.choices.offers import Offers
from readers.choices.random_effects import RandomEffect


class Derivatives(NamedTuple):
    """Of each session's log-likelihood, with respect to that session's effects."""

    information: np.ndarray  # minus the Hessian, as sessions × effects × effects
    score: np.ndarray  # the gradient, as sessions × effects


class OptionPairs(NamedTuple):
    """The distinct pairs of an owner, who is a player or a session, and an option that they were offered."""

    owner: np.ndarray  # of each pair
    option: np.ndarray  # of each pair
    of_row: np.ndarray  # the pair of each row of the offers
    first_row: np.ndarray  # of each pair

    @classmethod
    def of(cls, owner: np.ndarray, option: np.ndarray) -> Self:
        """From the owner and the option of each row."""
        option_count = option.max() + 1
        keys, first_row, of_row = np.unique(
            owner * option_count + option, return_index=True, return_inverse=True
        )
        return cls(keys // option_count, keys % option_count, of_row, first_row)

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over each pair's rows."""
        return np.bincount(self.of_row, values, len(self.owner))


def _spread_by_session(
    values: sparse.csr_array, session: np.ndarray, sessions: int
) -> sparse.csr_array:
    """Move each row's values, which have a column for each effect, into the columns of that row's session."""
    rows, effects = values.shape
    columns = values.indices + effects * np.repeat(session, np.diff(values.indptr))
    return sparse.csr_array((values.data, columns, values.indptr), (rows, sessions * effects))


class JointBlock:
    """A few random effects that every player has, and that may be correlated between players.

    Attributes:
        covariates: What each effect multiplies, as rows × effects.
        matrix: The same as rows × (sessions × effects), which maps all sessions' effects to utilities.
    """

    def __init__(self, offers: Offers, effects: Sequence[RandomEffect]) -> None:
        self._offers = offers
        columns = [sparse.csc_array(effect.values(offers)[:, None]) for effect in effects]
        self.covariates = sparse.hstack(columns).tocsr()
        session_starts = np.flatnonzero(np.diff(offers.session, prepend=-1))
        self._sessions = len(session_starts)
        self.matrix = _spread_by_session(self.covariates, offers.session, self._sessions)
        self.nesting = Nesting(
            player=offers.player[session_starts], population=np.zeros(offers.player[-1] + 1, int)
        )

    def expected(self, probabilities: np.ndarray) -> sparse.csr_array:
        """The expected covariates of each decision's choice, as decisions × effects."""
        rows = len(probabilities)
        bounds = np.r_[self._offers.starts, rows]
        return sparse.csr_array((probabilities, np.arange(rows), bounds)) @ self.covariates

    def derivatives(
        self, probabilities: np.ndarray, residuals: np.ndarray, weights: np.ndarray
    ) -> Derivatives:
        """A decision's information is the covariance of the covariates under its probabilities.

        Args:
            probabilities: Of each row.
            residuals: Whether each row was chosen, less its probability.
            weights: Multiply each decision's information.
        """
        offers = self._offers
        effects = self.covariates.shape[1]
        means = self.expected(probabilities * np.sqrt(weights)[offers.decision])
        means_by_session = _spread_by_session(means, offers.session[offers.starts], self._sessions)
        row_weights = sparse.diags_array(probabilities * weights[offers.decision])
        second_moments = self.matrix.T @ (row_weights @ self.covariates)
        information = second_moments.toarray() - (means_by_session.T @ means).toarray()
        score = self.matrix.T @ residuals
        return Derivatives(information.reshape(-1, effects, effects), score.reshape(-1, effects))


class OptionBlock:
    """Random intercepts for many options. Each option is a population of its own, with one effect.

    Each intercept is in log odds against the option's usual rivals, whose own intercepts mirror part of it.
    `loading` is the part that is left to the option itself: a half if it has one rival, and nearly all if it has many.
    """

    def __init__(self, offers: Offers, loading: np.ndarray) -> None:
        self._decision = offers.decision
        self._sessions = OptionPairs.of(offers.session, offers.option)
        players = OptionPairs.of(offers.player, offers.option)
        one_entry_a_row = np.arange(len(offers.option) + 1)
        self.matrix = sparse.csr_array(
            (loading[offers.option], self._sessions.of_row, one_entry_a_row)
        )
        self.nesting = Nesting(
            player=players.of_row[self._sessions.first_row], population=players.option
        )

    def derivatives(
        self, probabilities: np.ndarray, residuals: np.ndarray, weights: np.ndarray
    ) -> Derivatives:
        """Those of a binary logit for each option. The arguments are as for `JointBlock.derivatives`."""
        variances = probabilities * (1 - probabilities)
        information = self._sessions.total(variances * weights[self._decision])
        return Derivatives(information[:, None, None], self._sessions.total(residuals)[:, None])
