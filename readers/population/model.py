"""The population and its hyperpriors.

All is on the normal scale, on which each of the plug-in's priors is standard normal:

    a player's traits   ~ Normal(mean, covariance)
    a session's traits  ~ Normal(the player's traits, diag(session_sd²))

The mean has a Student's t prior, and each standard deviation a half-t. The covariance has the prior of
Huang and Wand (2013). The scales are such that, before any data, a player's traits have about the
quartiles of the plug-in's priors.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import stats
from scipy.special import gammaln, multigammaln

from readers.likelihood.normal import Normal

FREEDOM = 3  # of every t prior. Each correlation is then Beta(3/2, 3/2) on -1 to 1.
MEAN_SCALE = 0.6
PLAYER_SCALE = 0.75
SESSION_SCALE = 0.3
# A very few players say too little of a population to outweigh the hyperpriors' heavy tails. So one player
# is read under the plug-in's priors, and each further player multiplies their weight by this.
_PRIORS_DECAY = 0.6


def weight_of_priors(players: int) -> float:
    return _PRIORS_DECAY ** max(players - 1, 0)


class Population(NamedTuple):
    """Posterior draws, along the first axis."""

    mean: np.ndarray  # draws × traits
    covariance: np.ndarray  # draws × traits × traits, between players
    session_sd: np.ndarray  # draws × traits. All zero if the model has no session effects.

    @classmethod
    def of_priors(cls, traits: int, session_sd: float = 0.0) -> Self:
        """The plug-in's priors, as a population that is known exactly."""
        return cls(np.zeros((1, traits)), np.eye(traits)[None], np.full((1, traits), session_sd))

    @property
    def has_session_effects(self) -> bool:
        return bool(self.session_sd.any())

    @property
    def session_covariance(self) -> np.ndarray:
        return np.diag((self.session_sd**2).mean(axis=0))

    @property
    def new_player(self) -> Normal:
        """With the moments of the posterior predictive distribution of a player's traits."""
        means = Normal.fitted(self.mean)
        return Normal(means.mean, means.covariance + self.covariance.mean(axis=0))

    @property
    def new_session(self) -> Normal:
        """The same for one session of a new player."""
        player = self.new_player
        return Normal(player.mean, player.covariance + self.session_covariance)

    def toward_priors(self, weight: float) -> Self:
        """With each draw moved that share of the way to the plug-in's priors."""
        covariance = (1 - weight) * self.covariance + weight * np.eye(self.mean.shape[1])
        return self._replace(mean=(1 - weight) * self.mean, covariance=covariance)

    def log_densities(self, players: np.ndarray) -> np.ndarray:
        """Of each player's traits under each draw, as draws × players."""
        precision, traits = np.linalg.inv(self.covariance), self.mean.shape[1]
        shift = np.einsum("rij,rj->ri", precision, self.mean)
        products = (players[:, :, None] * players[:, None]).reshape(len(players), -1)
        constant = (shift * self.mean).sum(axis=1) + np.linalg.slogdet(self.covariance).logabsdet
        squares = precision.reshape(-1, traits**2) @ products.T - 2 * shift @ players.T
        return -(squares + constant[:, None] + traits * np.log(2 * np.pi)) / 2

    def thinned(self, count: int) -> "Population":
        """That many draws, evenly spaced. They repeat if there are fewer."""
        rows = np.arange(count) * len(self.mean) // count
        return Population(*(draws[rows] for draws in self))

    def drawn_player(
        self, sessions: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """A new player's traits, and those of each of their sessions."""
        draw = rng.integers(len(self.mean))
        player = rng.multivariate_normal(self.mean[draw], self.covariance[draw], method="cholesky")
        return player, player + self.session_sd[draw] * rng.standard_normal((sessions, len(player)))

    def centre(self) -> tuple["Population", float]:
        """One central draw, and the log of the Occam factor there.

        The log evidence of the whole model is that, plus each player's log-likelihood under the central
        draw (the Laplace-Metropolis estimator of Lewis and Raftery, 1997).
        """
        if len(self.mean) == 1:
            return self, 0.0
        roots, traits = np.linalg.cholesky(self.covariance), self.mean.shape[1]
        below = np.tril_indices(traits, -1)
        log_diagonals = np.log(np.diagonal(roots, axis1=1, axis2=2))
        unconstrained = [self.mean, log_diagonals, roots[:, *below]]

        mean, diagonal = self.mean.mean(axis=0), np.exp(log_diagonals.mean(axis=0))
        root = np.tril(roots.mean(axis=0), -1) + np.diag(diagonal)
        jacobian = traits * np.log(2) + np.arange(traits + 1, 1, -1) @ np.log(diagonal)
        log_prior = stats.t.logpdf(mean, FREEDOM, scale=MEAN_SCALE).sum()
        log_prior += log_covariance_prior(root @ root.T) + jacobian

        session_sd = np.sqrt(np.diag(self.session_covariance))
        at = np.hstack(unconstrained).mean(axis=0)
        if self.has_session_effects:
            unconstrained.append(np.log(self.session_sd))
            at = np.r_[at, np.log(session_sd)]
            density = 2 * stats.t.pdf(session_sd, FREEDOM, scale=SESSION_SCALE)
            log_prior += np.log(density * session_sd).sum()

        posterior = Normal.fitted(np.hstack(unconstrained))
        centre = Population(mean[None], (root @ root.T)[None], session_sd[None])
        return centre, float(log_prior - posterior.log_density(at))


def log_covariance_prior(covariance: np.ndarray) -> float:
    """Huang and Wand's density: an inverse Wishart whose scales are half-normal, and integrated out."""
    traits = len(covariance)
    freedom = FREEDOM + traits - 1
    wishart = (
        freedom * traits / 2 * np.log(FREEDOM / 2)
        - multigammaln(freedom / 2, traits)
        - (freedom + traits + 1) / 2 * np.linalg.slogdet(covariance).logabsdet
    )
    rates = (FREEDOM * np.diag(np.linalg.inv(covariance)) + PLAYER_SCALE**-2) / 2
    power = (freedom + 1) / 2
    scales = gammaln(power) - power * np.log(rates) - np.log(PLAYER_SCALE * np.sqrt(2 * np.pi))
    return float(wishart + scales.sum())
