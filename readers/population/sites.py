"""Approximating each session's likelihood by a mixture of normals, so that the Gibbs sampler need not call it.

The terms are those of expectation propagation (Minka, 2001). A session's *cavity* is a normal distribution that
holds what the population and the player's other sessions say of its traits. The session's posterior is sampled
with the cavity as its prior, and smoothed into a mixture of normals. Dividing that by the cavity leaves the
session's *site*, which is most exact where the cavity has its mass:

    likelihood(traits) ∝ sum over m of exp(log_weights[m]) × Normal(values[m]; traits, noise)

Given one component m of each site, the hierarchical model is linear and normal: `values[m]` is then a measurement
of the session's traits, with an error whose covariance is `noise`.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from readers.population.model import Population
from readers.sampling.importance import WeightedSample
from readers.sampling.likelihood import Likelihood, PlayerRecord, sampler_for
from readers.sampling.normal import Normal

COMPONENTS = 600  # of each site: about as many as the sampler has effective draws
# If a player has more sessions than this, runs of successive ones share a site, and so a session effect.
MOST_SITES = 50

# Smoothing gives each of the components a kernel, whose variance is a share of the posterior's:
#     share = (1 + resolution) ** (-1 / traits)
# The resolution is about the number of distinct bumps that the mixture can show. More would keep more of a
# likelihood's shape, but also more sampling noise. Noise adds up over a player's sites, so they divide this number.
_RESOLUTION_PER_PLAYER = 24
_LEAST_SHARE = 1 / 3  # the chain mixes slowly among narrower kernels
_RESOLUTION_ON_A_RIDGE = (
    100  # for each site, and with no least share, since such sites only make proposals
)
# If a player has one site, its kernel is narrowed by a low quantile of the variance between players,
# but stays above this share of the posterior's variance.
_LEAST_REDUCED_SHARE = 0.03
_COVARIANCE_QUANTILE = 0.01
_LEAST_VARIANCE = 1e-12

_TILTING_STEPS = 2  # They usually bring a site's mean within 0.02 posterior SDs of the exact one.
_CAVITY_UPDATES = 2  # for a player with several sessions. A third changes little.


class Sites(NamedTuple):
    values: np.ndarray  # sites × components × traits
    log_weights: np.ndarray  # sites × components
    noise: np.ndarray  # sites × traits × traits

    @classmethod
    def joined(cls, parts: Sequence["Sites"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class PlayerSites(NamedTuple):
    """One player's sites, and what they were made from. The lists have an entry for each site."""

    mixtures: Sites
    records: list[PlayerRecord]  # usually one session each
    separate_posteriors: list[WeightedSample]  # each without the player's other sessions
    converged: bool


class CavityWidening(NamedTuple):
    """Covariances that are added to the cavities, so that each site is accurate over a wider region.

    Each session is sampled first under the population alone. If the player has other sessions, its cavity is
    then updated by them, and it is sampled again.
    """

    first: np.ndarray
    updated: np.ndarray


class _Axes(NamedTuple):
    """Coordinates in which a cavity is standard normal, and the posterior's covariance is diagonal."""

    from_traits: np.ndarray
    to_traits: np.ndarray
    posterior_variances: np.ndarray

    @classmethod
    def of(cls, posterior: Normal, cavity: Normal) -> Self:
        whiten = np.linalg.inv(cavity.root)
        variances, rotation = np.linalg.eigh(whiten @ posterior.covariance @ whiten.T)
        return cls(rotation.T @ whiten, cavity.root @ rotation, variances.clip(_LEAST_VARIANCE))


def _kernel_share(sites: int, traits: int, follows_ridge: bool) -> float:
    if follows_ridge:
        return float((1 + _RESOLUTION_ON_A_RIDGE) ** (-1 / traits))
    return float(max((1 + _RESOLUTION_PER_PLAYER / sites) ** (-1 / traits), _LEAST_SHARE))


def _kernel_variances(axes: _Axes, share: float, between_players: np.ndarray | None) -> np.ndarray:
    """The kernel's variance along each axis.

    Args:
        between_players: Draws of the covariance between players, if this is a player's only site.
    """
    # A kernel must be narrower than the cavity, whose variance is 1 here, or it could not be divided by it.
    variances = np.minimum(axes.posterior_variances, 1)
    needed = share * variances
    if between_players is None:
        return needed

    # The Gibbs sampler adds the variance between players to the kernel's, so the kernel need only make up the rest.
    between_by_draw = np.einsum(
        "ai,rij,aj->ra", axes.from_traits, between_players, axes.from_traits
    )
    surely_added = np.quantile(between_by_draw, _COVARIANCE_QUANTILE, axis=0)
    return np.maximum(needed - surely_added, _LEAST_REDUCED_SHARE * variances)


def _standardised(points: np.ndarray) -> np.ndarray:
    """With a mean of exactly zero, and the identity as their covariance."""
    moments = Normal.fitted(points)
    return (points - moments.mean) @ np.linalg.inv(moments.root).T


def _site(
    posterior: WeightedSample,
    cavity: Normal,
    kernel_share: float,
    between_players: np.ndarray | None,
    rng: np.random.Generator,
) -> Sites:
    """The site of a posterior that was sampled with this cavity as its prior."""
    moments = posterior.moments
    axes = _Axes.of(moments, cavity)
    kernel = _kernel_variances(axes, kernel_share, between_players)

    # Smooth the posterior. As in Liu and West (2001), the kernels' centres are drawn in toward the mean, so that
    # the mixture keeps the posterior's mean and covariance.
    deviations = _standardised(posterior.resampled(COMPONENTS, rng) @ axes.from_traits.T)
    mean = axes.from_traits @ (moments.mean - cavity.mean)
    centres = mean + deviations * np.sqrt(axes.posterior_variances - kernel)

    # Divide by the cavity. Normal(c, k) / Normal(0, 1) is proportional to Normal(c / (1 - k), k / (1 - k)).
    values = cavity.mean + (centres / (1 - kernel)) @ axes.to_traits.T
    noise = (axes.to_traits * kernel / (1 - kernel)) @ axes.to_traits.T
    log_weights = -cavity.widened(noise).log_density(values)
    return Sites(values[None].astype(np.float32), log_weights[None].astype(np.float32), noise[None])


def _posterior_of_site(site: Sites, cavity: Normal) -> Normal:
    """The mean and covariance of the mixture that is the site times the cavity."""
    values, log_weights, noise = (part[0].astype(float) for part in site)
    predicted = cavity.widened(noise)
    gain = cavity.covariance @ predicted.precision
    weights = softmax(log_weights + predicted.log_density(values))
    centres = Normal.fitted(cavity.mean + (values - cavity.mean) @ gain.T, weights)
    return centres.widened(gain @ noise)


def _tilted(site: Sites, slope: np.ndarray, origin: np.ndarray) -> Sites:
    """The site times exp(slope · (traits - origin))."""
    values = site.values + site.noise[0] @ slope
    log_weights = site.log_weights + (site.values - origin) @ slope
    return Sites(values.astype(np.float32), log_weights.astype(np.float32), site.noise)


def _tilted_to_mean(site: Sites, cavity: Normal, mean: np.ndarray) -> Sites:
    """Tilt a site so that its posterior under this cavity has this mean, or comes nearer to it.

    Smoothing keeps a posterior's mean and covariance, but loses most of its skew. A site that was made under a widened
    cavity therefore has a slightly wrong slope where the player really is. That error has the same sign for most
    players, so with hundreds of them it would exceed the population's own uncertainty.
    """
    posterior = _posterior_of_site(site, cavity)
    at_target = Normal(mean, posterior.covariance)
    for _ in range(_TILTING_STEPS):
        # This is Newton's method, since the derivative of the mean by the slope is the covariance.
        tilted = _tilted(site, posterior.precision @ (mean - posterior.mean), cavity.mean)
        after = _posterior_of_site(tilted, cavity)
        if at_target.log_density(after.mean) < at_target.log_density(posterior.mean):
            break  # The step overshot, as it can where the likelihood is a curved ridge.
        site, posterior = tilted, after
    return site


class _Message(NamedTuple):
    """What some data say of a player's traits, as a normal likelihood in natural parameters."""

    precision: np.ndarray
    precision_mean: np.ndarray


def _message(posterior: Normal, cavity: Normal, session_covariance: np.ndarray) -> _Message:
    """What one session says of its player.

    The normal likelihood that turns the cavity (mean m₀, precision P₀) into the posterior (m, P) has the precision
    L = P - P₀, and the precision times mean h = P m - P₀ m₀ = L m + P₀ (m - m₀). That is about the session's traits.
    The player's differ by the session effect, whose covariance is S, so both are multiplied by (I + L S)⁻¹.
    """
    # Sampling noise can make a posterior wider than its cavity along some axis. That counts as no information.
    gains, axes = np.linalg.eigh(posterior.precision - cavity.precision)
    precision = (axes * gains.clip(0)) @ axes.T
    precision_mean = precision @ posterior.mean + cavity.precision @ (posterior.mean - cavity.mean)
    attenuation = np.eye(len(precision)) + precision @ session_covariance
    return _Message(
        np.linalg.solve(attenuation, precision), np.linalg.solve(attenuation, precision_mean)
    )


def _updated_cavities(
    posteriors: Sequence[WeightedSample], cavities: Sequence[Normal], population: Population
) -> list[Normal]:
    """For each session, the population's prediction of it given the player's other sessions."""
    player, session_covariance = population.new_player, population.session_covariance
    messages = [
        _message(posterior.moments, cavity, session_covariance)
        for posterior, cavity in zip(posteriors, cavities, strict=True)
    ]
    precision = player.precision + sum(one.precision for one in messages)
    precision_mean = player.precision @ player.mean + sum(one.precision_mean for one in messages)
    updated = []
    for own in messages:
        covariance = np.linalg.inv(precision - own.precision)
        mean = covariance @ (precision_mean - own.precision_mean)
        updated.append(Normal(mean, covariance + session_covariance))
    return updated


def player_sites(
    model: Likelihood,
    population: Population,
    record: PlayerRecord,
    widening: CavityWidening,
    is_tilted: bool = False,
    follows_ridge: bool = False,
) -> PlayerSites:
    """A site for each session, or one for the whole record if the population has no session effects.

    Args:
        is_tilted: Whether to correct each site's slope. That is only done under a fitted population that has
            session effects. A site that only makes proposals has no need of it.
        follows_ridge: Whether the sites must hold all along a curved ridge. The cavities are then not updated, since
            a normal one would cover only a short, straight part of it.
    """
    first_cavity = population.new_session.widened(widening.first)
    records = record.split(MOST_SITES if population.has_session_effects else 1)
    samplers = [sampler_for(model, one, first_cavity) for one in records]
    separate_posteriors = [sampler.posterior() for sampler in samplers]

    posteriors, cavities = separate_posteriors, [first_cavity] * len(records)
    for _ in range(_CAVITY_UPDATES if len(records) > 1 and not follows_ridge else 0):
        cavities = [
            cavity.widened(widening.updated)
            for cavity in _updated_cavities(posteriors, cavities, population)
        ]
        posteriors = [
            sampler.posterior(prior=cavity)
            for sampler, cavity in zip(samplers, cavities, strict=True)
        ]

    is_convolved = population.is_fitted and not population.has_session_effects
    between_players = population.covariance if is_convolved else None
    rng = np.random.default_rng(record.seed)
    share = _kernel_share(len(records), len(model.priors), follows_ridge)
    sites = [
        _site(posterior, cavity, share, between_players, rng)
        for posterior, cavity in zip(posteriors, cavities, strict=True)
    ]
    if is_tilted and population.is_fitted and population.has_session_effects:
        unwidened_cavities = _updated_cavities(posteriors, cavities, population)
        for row, cavity in enumerate(unwidened_cavities):
            exact = samplers[row].posterior(prior=cavity)
            if exact.converged:
                sites[row] = _tilted_to_mean(sites[row], cavity, exact.moments.mean)
    converged = all(posterior.converged for posterior in posteriors)
    return PlayerSites(Sites.joined(sites), records, separate_posteriors, converged)
