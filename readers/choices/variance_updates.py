"""Empirical Bayes estimates of the random effects' variances, by the fixed-point update of MacKay (1992).

The update divides the sum of the squared posterior means by the *effective number* of members: the sum of the
shares of their prior variance that the data removed. It has the fixed point of EM, and reaches it in far fewer steps
when each member has little data. The first axis of every array is for the populations.
"""

import numpy as np

from readers.choices.matrices import as_diagonal, cholesky, diagonal, inverse, sandwich

# In squared log odds. One imagined member has this variance, which keeps an estimate from collapsing to zero.
USUAL_VARIANCE = 0.05
# Each population is shrunk toward the variance of all populations together, by this many members' worth.
# It steadies the estimate for an option that is seldom offered.
_BORROWED_MEMBERS = 2


def updated_variances(squares: np.ndarray, effective_members: np.ndarray) -> np.ndarray:
    """`squares` is the sum of the members' squared deviations. Both arrays are populations × effects."""
    overall = (squares.sum(axis=0) + USUAL_VARIANCE) / (effective_members.sum(axis=0) + 1)
    return (squares + _BORROWED_MEMBERS * overall) / (effective_members + _BORROWED_MEMBERS)


def updated_covariance(old: np.ndarray, scatter: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """Update the variances given the old correlations, and then update the correlations.

    The correlations are shrunk toward zero by imagined players, one for each effect, whose effects are
    uncorrelated. Like an inverse Wishart prior, they keep the matrix positive definite.

    Args:
        old: The present covariance between players.
        scatter: The sum of the outer products of the players' posterior mean deviations.
        explained: The sum of their prior less their posterior covariances, which is the expected scatter.
    """
    precision = inverse(old)
    variances = updated_variances(
        squares=(diagonal(old) * diagonal(precision @ scatter)).clip(0),
        effective_members=diagonal(precision @ explained).clip(0),
    )

    # Where `old` is the identity, the eigenvalues of `explained` are the effective players in each direction.
    root = cholesky(old)
    whitener = inverse(root)
    effective_players, directions = np.linalg.eigh(sandwich(whitener, explained))
    imagined_players = old.shape[1]
    all_players = effective_players.clip(0) + imagined_players
    per_player = sandwich(directions, as_diagonal(all_players**-0.5))
    all_scatter = scatter + imagined_players * as_diagonal(variances)
    correlated = sandwich(root @ per_player @ whitener, all_scatter)

    # Keep that matrix's correlations, and give it the variances from the first step.
    return sandwich(as_diagonal(np.sqrt(variances / diagonal(correlated))), correlated)
