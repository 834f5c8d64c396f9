"""Sampling players' and sessions' traits from their sites, given the population."""

import numpy as np

from readers.population.sites import COMPONENTS, Sites

_RIVALS = 5  # components that are proposed against the present one, in each update
_SWEEPS = 2


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", matrices, vectors)


def _posterior_root(root: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """A square root of the covariance that is left when data of this precision meet a prior of this root.

    The prior is never inverted, so it may be singular.
    """
    whitened = np.eye(root.shape[-1]) + root.mT @ precision @ root
    return root @ np.linalg.inv(np.linalg.cholesky(whitened)).mT


def _drawn(root: np.ndarray, shift: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From the normal with this root of its covariance, whose mean is that covariance times `shift`."""
    return times(root, times(root.mT, shift) + rng.standard_normal(shift.shape))


class Conditionals:
    """The Gibbs updates below the population.

    Args:
        starts: Where each player's sites begin.
        mean, root, session_sd: The population's. `root` is a square root of the covariance.
    """

    def __init__(
        self,
        sites: Sites,
        starts: np.ndarray,
        mean: np.ndarray,
        root: np.ndarray,
        session_sd: np.ndarray,
    ) -> None:
        self._sites, self._starts, self._mean, self._session_sd = sites, starts, mean, session_sd
        self._session_covariance = root @ root.T + np.diag(session_sd**2)  # around the mean
        self._rows = np.arange(len(sites.noise))
        self.owners = np.searchsorted(starts, self._rows, "right") - 1
        # Of a site's value around its player's traits.
        self._precision = np.linalg.inv(sites.noise + np.diag(session_sd**2))
        self._root = _posterior_root(root, np.add.reduceat(self._precision, starts))

    def values(self, components: np.ndarray) -> np.ndarray:
        return self._sites.values[self._rows, components]

    def players(self, components: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shifts = times(self._precision, self.values(components) - self._mean)
        return self._mean + _drawn(self._root, np.add.reduceat(shifts, self._starts), rng)

    def _resampled(
        self,
        components: np.ndarray,
        centres: np.ndarray,
        precision: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """One step of iterated sampling-importance-resampling, for values that are normal around `centres`."""
        rivals = rng.integers(COMPONENTS, size=(_RIVALS, *components.shape))
        candidates = np.concatenate([components[None], rivals])
        gaps = self.values(candidates) - centres
        squares = np.einsum("...d,...d->...", gaps, times(precision, gaps))
        logits = self._sites.log_weights[self._rows, candidates] - squares / 2
        chosen = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
        return candidates[chosen, self._rows]

    def update(
        self, components: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """New components, and players' traits to go with them."""
        if len(self._starts) == len(components):
            # With one site each, the players can be integrated out, and the components move much faster.
            precision = np.linalg.inv(self._sites.noise + self._session_covariance)
            components = self._resampled(components, self._mean, precision, rng)
        else:
            for _ in range(_SWEEPS):
                centres = self.players(components, rng)[self.owners]
                components = self._resampled(components, centres, self._precision, rng)
        return components, self.players(components, rng)

    def session_effects(
        self, components: np.ndarray, players: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        precision = np.linalg.inv(self._sites.noise)
        gaps = self.values(components) - players[self.owners]
        root = _posterior_root(np.diag(self._session_sd), precision)
        return _drawn(root, times(precision, gaps), rng)
