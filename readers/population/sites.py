"""Each session's likelihood as a mixture of normals, so that the population model need not call it again.

As in expectation propagation (Minka, 2001), a session is sampled under its *cavity*: what the population
and the player's other sessions say of its traits. The draws are smoothed with Liu and West's (2001)
kernel, which keeps their mean and covariance. Dividing by the cavity leaves the *site*:

    likelihood(traits) ∝ sum over m of exp(log_weights[m]) × Normal(values[m]; traits, noise)

Given one component m of each site, the hierarchical model is linear and normal.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from readers.likelihood.fitting import Likelihood, Person, sampler_of
from readers.likelihood.normal import Normal
from readers.likelihood.sampler import Sample
from readers.population.model import Population

COMPONENTS = 600
# A player with more sessions has runs of successive ones share a session effect.
MOST_SITES = 50
# How many kernels fill the volume of a posterior, shared among a player's sites. More keep more of a
# likelihood's shape, and more of the sampling noise, which adds up over sites.
_KERNELS = 24
_LEAST_KERNEL_SHARE = 1 / 3  # of a posterior's variance. Chains move slowly among narrower kernels.
_FINEST_KERNEL_SHARE = 0.03  # where the population does the smoothing
_ASSURED = 0.01  # the quantile of that smoothing which is counted on
_CAVITY_UPDATES = 2
_USUAL_MARGIN = 0.05


class Sites(NamedTuple):
    values: np.ndarray  # sites × components × traits
    log_weights: np.ndarray  # sites × components
    noise: np.ndarray  # sites × traits × traits

    @classmethod
    def joined(cls, parts: Sequence["Sites"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Record(NamedTuple):
    """What one player's choices say."""

    sites: Sites
    parts: list[Person]  # the sessions of each site
    alone: list[Sample]  # each part's posterior under the population, without the player's others
    converged: bool


def site_of(
    sample: Sample,
    cavity: Normal,
    kernels: float,
    smoothed_by: np.ndarray,
    rng: np.random.Generator,
) -> Sites:
    """The site of a posterior that was sampled under this cavity.

    `smoothed_by` has draws of a covariance that the site will be averaged over anyway. The kernel is narrower
    by what nearly all of them reach, and so keeps more of the likelihood's shape.
    """
    # On these axes the cavity is standard normal, and the posterior's covariance is diagonal.
    moments, whiten = sample.moments, np.linalg.inv(cavity.root)
    variances, rotation = np.linalg.eigh(whiten @ moments.covariance @ whiten.T)
    variances = variances.clip(1e-12)
    to_axes, from_axes = rotation.T @ whiten, cavity.root @ rotation

    # Resampling adds noise to the moments, so the draws are given those of the whole sample.
    draws = sample.resampled(COMPONENTS, rng) @ to_axes.T
    drawn = Normal.fitted(draws)
    standard = (draws - drawn.mean) @ np.linalg.inv(drawn.root).T
    # A kernel must be narrower than the cavity to be divided by it.
    share = max((1 + kernels) ** (-1 / len(variances)), _LEAST_KERNEL_SHARE)
    widest = np.minimum(variances, 1)
    assured = np.quantile(
        np.einsum("ai,rij,aj->ra", to_axes, smoothed_by, to_axes), _ASSURED, axis=0
    )
    kernel = np.maximum(share * widest - assured, _FINEST_KERNEL_SHARE * widest)
    centres = to_axes @ (moments.mean - cavity.mean) + standard * np.sqrt(variances - kernel)

    # A normal kernel divided by a standard normal is another normal, wider and further out.
    noise = (from_axes * kernel / (1 - kernel)) @ from_axes.T
    values = cavity.mean + (centres / (1 - kernel)) @ from_axes.T
    log_weights = -Normal(cavity.mean, cavity.covariance + noise).log_density(values)
    return Sites(
        values[None].astype(np.float32),
        log_weights[None].astype(np.float32),
        noise[None],
    )


def _message(sample: Sample, cavity: Normal, session_covariance: np.ndarray) -> np.ndarray:
    """What one session says of the player's traits, as a precision with its shift as a last column.

    It is the normal likelihood that turns the cavity into the posterior, blurred by the session effect.
    """
    moments = sample.moments
    strengths, axes = np.linalg.eigh(moments.precision - cavity.precision)
    precision = (axes * strengths.clip(0)) @ axes.T
    shift = precision @ moments.mean + cavity.precision @ (moments.mean - cavity.mean)
    blur = np.eye(len(shift)) + precision @ session_covariance
    return np.linalg.solve(blur, np.column_stack([precision, shift]))


def _cavities(
    samples: Sequence[Sample],
    cavities: Sequence[Normal],
    population: Population,
    margin: np.ndarray,
) -> list[Normal]:
    """The next cavities, from posteriors that were sampled under these."""
    player, between_sessions = population.new_player, population.session_covariance
    messages = [_message(*pair, between_sessions) for pair in zip(samples, cavities, strict=True)]
    total = np.column_stack([player.precision, player.precision @ player.mean]) + sum(messages)
    updated = []
    for others in (total - message for message in messages):
        covariance = np.linalg.inv(others[:, :-1])
        updated.append(
            Normal(covariance @ others[:, -1], covariance + between_sessions).widened(margin)
        )
    return updated


def record_of(
    model: Likelihood, population: Population, person: Person, margin: np.ndarray | None = None
) -> Record:
    """With no session effects, the whole of a person's play is one site.

    No cavity is narrower than the covariance `margin`, which by default is a small share of the population's.
    """
    widest = population.new_session
    if margin is None:
        margin = _USUAL_MARGIN * population.new_player.covariance
    else:
        widest = widest.widened(margin)
    parts = person.split(MOST_SITES if population.has_session_effects else 1)
    cavities = [widest] * len(parts)
    samplers = [sampler_of(model, part, cavities[0]) for part in parts]
    samples = alone = [sampler.posterior() for sampler in samplers]
    for _ in range(_CAVITY_UPDATES if len(parts) > 1 else 0):
        cavities = _cavities(samples, cavities, population, margin)
        samples = [
            sampler.posterior(prior=cavity)
            for sampler, cavity in zip(samplers, cavities, strict=True)
        ]
    rng, smoothed_by = np.random.default_rng(person.seed), np.zeros_like(margin)[None]
    if not population.has_session_effects and len(population.mean) > 1:
        smoothed_by = population.covariance  # a lone site is averaged over the fitted population
    sites = [
        site_of(*pair, _KERNELS / len(parts), smoothed_by, rng)
        for pair in zip(samples, cavities, strict=True)
    ]
    return Record(Sites.joined(sites), parts, alone, all(sample.converged for sample in samples))
