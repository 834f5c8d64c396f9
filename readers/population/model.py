"""The hierarchical model's population parameters, and their hyperpriors.

Everything is on the normal scale, where each of the plug-in's priors is standard normal:

    a player's traits   ~ Normal(mean, covariance)
    a session's traits  ~ Normal(the player's traits, diag(session_sd²))

Each mean has a Student's t prior, and each `session_sd` a half-t. The covariance has the prior of Huang and
Wand (2013), under which each standard deviation between players is half-t too.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import stats
from scipy.special import gammaln, multigammaln

from readers.sampling.normal import Normal

# The degrees of freedom of every t prior. Each correlation is then Beta(3/2, 3/2), stretched over -1 to 1.
FREEDOM = 3
# With these two scales, a player's traits have about the quartiles of the plug-in's priors before any data.
MEAN_SCALE = 0.6
PLAYER_SCALE = 0.75
# Before any data, sessions are expected to differ less than players do.
SESSION_SCALE = 0.3
# Each player after the first multiplies the weight of the plug-in's priors by this, which leaves 1% at ten.
_PRIORS_DECAY = 0.6


def weight_of_priors(players: int) -> float:
    """How far a population that was fitted to this many players is moved back to the plug-in's priors.

    Two or three players say too little to outweigh the hyperpriors' heavy tails, and would get wider
    intervals than they get alone.
    """
    return _PRIORS_DECAY ** max(players - 1, 0)


class SimulatedPlayer(NamedTuple):
    traits: np.ndarray
    by_session: np.ndarray  # sessions × traits


class Population(NamedTuple):
    """Posterior draws of the population's parameters."""

    mean: np.ndarray  # draws × traits
    covariance: np.ndarray  # draws × traits × traits, between players
    session_sd: np.ndarray  # draws × traits. All are zero if the model has no session effects.

    @classmethod
    def of_priors(cls, traits: int, session_sd: float = 0.0) -> Self:
        """The plug-in's priors, as a population that is known exactly and so has one draw."""
        return cls(np.zeros((1, traits)), np.eye(traits)[None], np.full((1, traits), session_sd))

    @property
    def is_fitted(self) -> bool:
        return len(self.mean) > 1

    @property
    def has_session_effects(self) -> bool:
        return bool(self.session_sd.any())

    @property
    def player_sd(self) -> np.ndarray:
        """The standard deviations between players, as draws × traits."""
        return np.sqrt(np.diagonal(self.covariance, axis1=1, axis2=2))

    @property
    def correlations(self) -> np.ndarray:
        """Draws × pairs of traits, in the order of `np.triu_indices`."""
        first, second = np.triu_indices(self.mean.shape[1], 1)
        sd = self.player_sd
        return self.covariance[:, first, second] / (sd[:, first] * sd[:, second])

    @property
    def session_covariance(self) -> np.ndarray:
        """Its posterior mean."""
        return np.diag((self.session_sd**2).mean(axis=0))

    @property
    def new_player(self) -> Normal:
        """The normal with the mean and covariance of a new player's posterior predictive distribution."""
        of_mean = Normal.fitted(self.mean)
        return of_mean.widened(self.covariance.mean(axis=0))

    @property
    def new_session(self) -> Normal:
        """The same for one session of a new player."""
        return self.new_player.widened(self.session_covariance)

    def toward_priors(self, weight: float | np.ndarray) -> Self:
        """With each draw moved that share of the way to the plug-in's priors. Each trait may have its own share."""
        weights = np.broadcast_to(weight, self.mean.shape[1])
        kept = np.sqrt(np.outer(1 - weights, 1 - weights))
        covariance = kept * self.covariance + np.diag(weights)
        return self._replace(mean=(1 - weights) * self.mean, covariance=covariance)

    def without_pooling(self, is_redundant: np.ndarray) -> Self:
        """With the priors for the marked traits. How the fit divided session variance among them is arbitrary too."""
        session_sd = self.session_sd.copy()
        shared_variance = (session_sd[:, is_redundant] ** 2).mean(axis=1, keepdims=True)
        session_sd[:, is_redundant] = np.sqrt(shared_variance)
        return self.toward_priors(is_redundant.astype(float))._replace(session_sd=session_sd)

    def log_densities(self, players: np.ndarray) -> np.ndarray:
        """The log-density of each player's traits under each draw, as draws × players."""
        traits = self.mean.shape[1]
        precision = np.linalg.inv(self.covariance)
        # (x - m)' P (x - m) is expanded, so that all draws and players take two matrix products.
        precision_mean = np.einsum("rij,rj->ri", precision, self.mean)
        products = (players[:, :, None] * players[:, None]).reshape(len(players), -1)
        varying = precision.reshape(-1, traits**2) @ products.T - 2 * precision_mean @ players.T
        constant = (precision_mean * self.mean).sum(axis=1)
        constant += np.linalg.slogdet(self.covariance).logabsdet
        return -(varying + constant[:, None] + traits * np.log(2 * np.pi)) / 2

    def thinned(self, count: int) -> "Population":
        """That many draws, evenly spaced. They repeat if there are fewer."""
        rows = np.arange(count) * len(self.mean) // count
        return Population(*(draws[rows] for draws in self))

    def simulate_player(self, sessions: int, rng: np.random.Generator) -> SimulatedPlayer:
        """Draw a new player from the posterior predictive distribution."""
        draw = rng.integers(len(self.mean))
        traits = rng.multivariate_normal(self.mean[draw], self.covariance[draw], method="cholesky")
        session_effects = self.session_sd[draw] * rng.standard_normal((sessions, len(traits)))
        return SimulatedPlayer(traits, traits + session_effects)


def log_mean_prior(mean: np.ndarray) -> float:
    return float(stats.t.logpdf(mean, FREEDOM, scale=MEAN_SCALE).sum())


def log_session_sd_prior(session_sd: np.ndarray) -> float:
    return float(np.log(2 * stats.t.pdf(session_sd, FREEDOM, scale=SESSION_SCALE)).sum())


def log_covariance_prior(covariance: np.ndarray) -> float:
    """Huang and Wand's density: an inverse Wishart whose diagonal scales are integrated out."""
    traits = len(covariance)
    freedom = FREEDOM + traits - 1
    of_wishart = (
        freedom * traits / 2 * np.log(FREEDOM / 2)
        - multigammaln(freedom / 2, traits)
        - (freedom + traits + 1) / 2 * np.linalg.slogdet(covariance).logabsdet
    )
    # Each scale's integral is that of a gamma density with this shape and rate.
    shape = (freedom + 1) / 2
    rates = (FREEDOM * np.diag(np.linalg.inv(covariance)) + PLAYER_SCALE**-2) / 2
    of_scales = gammaln(shape) - shape * np.log(rates) - np.log(PLAYER_SCALE * np.sqrt(2 * np.pi))
    return float(of_wishart + of_scales.sum())
