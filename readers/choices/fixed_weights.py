"""The weights of the fixed effects: their posterior mode, under normal priors with empirical Bayes variances."""

import numpy as np
from scipy import optimize, sparse

from readers.choices.design import Design
from readers.choices.offers import Offers

# Before any random effects, the weights and their prior variances are updated in turn this many times.
_STARTING_ROUNDS = 4
_STARTING_STEPS = 100  # of L-BFGS in each of those rounds, since the weights start from zero
# In log odds. A prior standard deviation that is to be estimated starts here.
_INITIAL_SD = 0.5
_DEFERRED_VARIANCE = 1e-8  # holds the weights of a deferred term at zero
# One imagined weight has this square, which keeps an estimated variance from collapsing to zero.
_IMAGINED_SQUARE = 0.005
# The preconditioner takes no row's p (1 - p) to be less, or the weights of a rare option would take huge steps.
_LEAST_CURVATURE = 0.002
# After preconditioning, a gradient is about a distance from the mode in posterior standard deviations.
_GRADIENT_TOLERANCE = 0.01
_LOSS_TOLERANCE = 1e-9  # relative, and small enough that it is the gradient that ends the search


class FixedEffectWeights:
    """The weights that all players share. Those of one term of the design share a prior variance.

    In the methods, `included` marks the decisions that are fitted.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.weights = np.zeros(len(design.term_of))
        self._prior_variances = np.array(
            [(term.prior_sd or _INITIAL_SD) ** 2 for term in design.terms]
        )

    def fit_alone(self, offers: Offers, included: np.ndarray) -> np.ndarray:
        """Fit a plain conditional logit, without the deferred terms, and return each row's probability."""
        matrix = self.design.matrix(offers)
        is_deferred = np.array([term.is_deferred for term in self.design.terms])
        for _ in range(_STARTING_ROUNDS):
            self._prior_variances[is_deferred] = _DEFERRED_VARIANCE
            probabilities = offers.probabilities(matrix @ self.weights)
            self.improve(offers, matrix, probabilities, included, _STARTING_STEPS)
        self._prior_variances[is_deferred] = _INITIAL_SD**2
        return offers.probabilities(matrix @ self.weights)

    def improve(
        self,
        offers: Offers,
        matrix: sparse.csr_array,
        probabilities: np.ndarray,
        included: np.ndarray,
        steps: int,
    ) -> None:
        """Take up to `steps` steps of L-BFGS toward the posterior mode, and then update the prior variances.

        Args:
            matrix: The design matrix of `offers`.
            probabilities: Each row's, under the present weights. Whatever the random effects add to them is held
                fixed, as an offset.
        """
        is_fitted = included[offers.decision]
        chosen_rows = np.flatnonzero(offers.taken & is_fitted)
        offset = np.log(probabilities) - matrix @ self.weights
        prior_variance = self._prior_variances[self.design.term_of]

        # The search is preconditioned by the diagonal of the Hessian.
        squares = matrix.power(2).T
        curvature = probabilities * (1 - probabilities)
        bounded_curvature = np.where(is_fitted, np.maximum(curvature, _LEAST_CURVATURE), 0.0)
        scale = (squares @ bounded_curvature + 1 / prior_variance) ** -0.5

        def loss_and_gradient(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            weights = scaled * scale
            predicted = offers.probabilities(matrix @ weights + offset)
            penalty = (weights**2 / prior_variance).sum() / 2
            errors = np.where(is_fitted, predicted - offers.taken, 0.0)
            gradient = matrix.T @ errors + weights / prior_variance
            return penalty - np.log(predicted[chosen_rows]).sum(), gradient * scale

        limits = {"maxiter": steps, "gtol": _GRADIENT_TOLERANCE, "ftol": _LOSS_TOLERANCE}
        found = optimize.minimize(
            loss_and_gradient, self.weights / scale, jac=True, method="L-BFGS-B", options=limits
        )
        self.weights = scale * found.x

        information = squares @ np.where(is_fitted, curvature, 0.0)
        self._update_prior_variances(prior_variance * information, included.sum(), is_fitted.sum())

    def _update_prior_variances(self, signal: np.ndarray, decisions: int, rows: int) -> None:
        """MacKay's (1992) update: a term's sum of squared weights, over its effective number of weights.

        Args:
            signal: Each weight's information from the data, over its prior precision.
        """
        # Only differences of utility are identified, so an option shares what is learnt with its rivals.
        # This is 2 for choices between two options, and falls toward 1 for long menus.
        sharing = 1 + decisions / max(rows - decisions, decisions)
        effective_weights = np.bincount(self.design.term_of, signal / (1 + sharing * signal))
        squares = np.bincount(self.design.term_of, self.weights**2)
        estimated = (squares + _IMAGINED_SQUARE) / (effective_weights + 1)
        is_estimated = [term.prior_sd is None for term in self.design.terms]
        self._prior_variances = np.where(is_estimated, estimated, self._prior_variances)
