"""Linear algebra on stacks of small matrices. The first axis of every array runs over the stack."""

import numpy as np
from scipy import sparse


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nj->ni", matrices, vectors)


def inverse(matrices: np.ndarray) -> np.ndarray:
    """Stacks of 1 × 1 matrices can be very long, and division is much faster for them."""
    return 1 / matrices if matrices.shape[1] == 1 else np.linalg.inv(matrices)


def cholesky(covariances: np.ndarray) -> np.ndarray:
    return np.sqrt(covariances) if covariances.shape[1] == 1 else np.linalg.cholesky(covariances)


def diagonal(matrices: np.ndarray) -> np.ndarray:
    return matrices.diagonal(axis1=1, axis2=2)


def as_diagonal(vectors: np.ndarray) -> np.ndarray:
    return vectors[:, :, None] * np.eye(vectors.shape[1])


def transposed(matrices: np.ndarray) -> np.ndarray:
    return matrices.swapaxes(1, 2)


def sandwich(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """A B A', which is the covariance of A x if B is the covariance of x."""
    return outer @ inner @ transposed(outer)


def summed_by(group: np.ndarray, groups: int, values: np.ndarray) -> np.ndarray:
    """The sum of the values in each group. `group` has a code below `groups` for each value."""
    count = len(group)
    membership = sparse.csr_array((np.ones(count), (group, np.arange(count))), (groups, count))
    return (membership @ values.reshape(count, -1)).reshape(groups, *values.shape[1:])
