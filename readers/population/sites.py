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

from readers.population.model import Population
from readers.sampling.importance import WeightedSample
from readers.sampling.likelihood import Likelihood, PlayerRecord, sampler_for
from readers.sampling.normal import Normal

COMPONENTS = 600  # of each site: about as many as the sampler has effective draws
# If a player has more sessions than this, runs of successive ones share a site, and so a session effect.
MOST_SITES = 50

# The kernel's bandwidth is set so that about this many kernels fill a posterior's volume. They are shared among
# a player's sites. More would keep more of a likelihood's shape, but also more sampling noise, which adds up.
_KERNELS_PER_PLAYER = 24
# The kernel's variance is at least this share of the posterior's, since the chain mixes slowly among narrower ones.
_LEAST_BANDWIDTH = 1 / 3
# The variation between players smooths a site too, and the kernel is narrowed by as much, down to this share.
_LEAST_NARROWED_BANDWIDTH = 0.03
# Only this low quantile of that variation is counted on, since the population is uncertain.
_SMOOTHING_QUANTILE = 0.01
_LEAST_VARIANCE = 1e-12

_CAVITY_UPDATES = 2  # for a player with several sessions. A third changes little.
# When a player is read, cavities are widened by this share of the population's covariance.
_READING_MARGIN = 0.05


class Sites(NamedTuple):
    values: np.ndarray  # sites × components × traits
    log_weights: np.ndarray  # sites × components
    noise: np.ndarray  # sites × traits × traits

    @classmethod
    def joined(cls, parts: Sequence["Sites"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class PlayerSites(NamedTuple):
    """One player's sites, and what they were made from. The lists have an entry for each site."""

    sites: Sites
    records: list[PlayerRecord]  # usually one session each
    separate_posteriors: list[WeightedSample]  # each without the player's other sessions
    converged: bool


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


def _kernel_variances(axes: _Axes, kernels: float, smoothing: np.ndarray | None) -> np.ndarray:
    """The kernel's variance along each axis. It stays below 1, or it could not be divided by the cavity."""
    widest = np.minimum(axes.posterior_variances, 1)
    bandwidth = max((1 + kernels) ** (-1 / len(widest)), _LEAST_BANDWIDTH)
    if smoothing is None:
        return bandwidth * widest
    along_axes = np.einsum("ai,rij,aj->ra", axes.from_traits, smoothing, axes.from_traits)
    narrowed = bandwidth * widest - np.quantile(along_axes, _SMOOTHING_QUANTILE, axis=0)
    return np.maximum(narrowed, _LEAST_NARROWED_BANDWIDTH * widest)


def _standardised(points: np.ndarray) -> np.ndarray:
    """With a mean of exactly zero, and the identity as their covariance."""
    moments = Normal.fitted(points)
    return (points - moments.mean) @ np.linalg.inv(moments.root).T


def _site(
    posterior: WeightedSample,
    cavity: Normal,
    kernels: float,
    smoothing: np.ndarray | None,
    rng: np.random.Generator,
) -> Sites:
    """The site of a posterior that was sampled with this cavity as its prior.

    Args:
        smoothing: Draws of a covariance that the site will be convolved with anyway.
    """
    moments = posterior.moments
    axes = _Axes.of(moments, cavity)
    kernel = _kernel_variances(axes, kernels, smoothing)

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


class _Message(NamedTuple):
    """What some data say of a player's traits, as a normal likelihood in natural parameters."""

    precision: np.ndarray
    precision_mean: np.ndarray


def _message(posterior: Normal, cavity: Normal, session_covariance: np.ndarray) -> _Message:
    """The normal likelihood that turns a session's cavity into its posterior, blurred by the session effect."""
    # Sampling noise can make a posterior wider than its cavity along some axis. That counts as no information.
    gains, axes = np.linalg.eigh(posterior.precision - cavity.precision)
    precision = (axes * gains.clip(0)) @ axes.T
    precision_mean = precision @ posterior.mean + cavity.precision @ (posterior.mean - cavity.mean)
    blur = np.eye(len(precision)) + precision @ session_covariance
    return _Message(np.linalg.solve(blur, precision), np.linalg.solve(blur, precision_mean))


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
    margin: np.ndarray | None = None,
) -> PlayerSites:
    """A site for each session, or one for the whole record if the population has no session effects.

    Args:
        margin: A covariance that is added to every cavity, so that the sites also serve populations that are
            wider than this one. It is given while the population is being fitted.
    """
    first_cavity = population.new_session
    if margin is None:
        margin = _READING_MARGIN * population.new_player.covariance
    else:
        first_cavity = first_cavity.widened(margin)
    records = record.split(MOST_SITES if population.has_session_effects else 1)
    samplers = [sampler_for(model, one, first_cavity) for one in records]
    separate_posteriors = [sampler.posterior() for sampler in samplers]

    posteriors, cavities = separate_posteriors, [first_cavity] * len(records)
    for _ in range(_CAVITY_UPDATES if len(records) > 1 else 0):
        cavities = [
            cavity.widened(margin) for cavity in _updated_cavities(posteriors, cavities, population)
        ]
        posteriors = [
            sampler.posterior(prior=cavity)
            for sampler, cavity in zip(samplers, cavities, strict=True)
        ]

    # A player's only site is always convolved with the covariance between players.
    is_smoothed = population.is_fitted and not population.has_session_effects
    smoothing = population.covariance if is_smoothed else None
    rng = np.random.default_rng(record.seed)
    sites = [
        _site(posterior, cavity, _KERNELS_PER_PLAYER / len(records), smoothing, rng)
        for posterior, cavity in zip(posteriors, cavities, strict=True)
    ]
    converged = all(posterior.converged for posterior in posteriors)
    return PlayerSites(Sites.joined(sites), records, separate_posteriors, converged)
