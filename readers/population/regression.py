"""Regressing players' traits on their variables inside the hierarchical model (a latent regression; Mislevy, 1987).

    a player's traits ~ Normal(mean + slopes × their variables, covariance)

Each player enters by their likelihood and not by an estimate, so neither measurement error nor shrinkage weakens a
slope. All the traits are fitted together, so a variable that goes with one is not credited to another.
"""

from collections.abc import Sequence

import numpy as np

from infra.progress import note
from readers.population.fitting import Contribution, chain_on
from readers.population.model import Population
from readers.sampling.chains import effective_sample_sizes

# A player's prior now depends on their variables, so sites must hold a little beyond the stored population.
_MARGIN_OF_POPULATION = 0.2
_MARGIN_OF_PRIORS = 0.02

_STEPS_PER_BLOCK = 600
_MOST_BLOCKS = 8
_LEAST_EFFECTIVE_DRAWS = 300  # which puts an end of a 95% interval within about 0.15 posterior SDs
_USABLE_EFFECTIVE_DRAWS = 50


def margin_for(population: Population) -> np.ndarray:
    """The covariance by which to widen each cavity when the players' sites are made."""
    covariance = population.new_session.covariance
    return _MARGIN_OF_POPULATION * covariance + _MARGIN_OF_PRIORS * np.eye(len(covariance))


def slope_draws(
    contributions: Sequence[Contribution],
    population: Population,
    predictors: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draws × predictors × traits, in residual standard deviations. The predictors are standardised."""
    chain = chain_on(contributions, population, rng, predictors)
    slopes = np.empty((0, predictors.shape[1], population.mean.shape[1]))
    for _ in range(_MOST_BLOCKS):
        slopes = np.concatenate([slopes, chain.draw_slopes(_STEPS_PER_BLOCK)])
        # A slope is unbounded where the residual SD is near zero, so the chain is judged on a bounded scale.
        effective_draws = effective_sample_sizes(np.arctan(slopes).reshape(len(slopes), -1)).min()
        if effective_draws >= _LEAST_EFFECTIVE_DRAWS:
            break
    if effective_draws < _USABLE_EFFECTIVE_DRAWS:
        note(
            f"Warning: one slope has only {effective_draws:.0f} effective draws, so its interval is rough. "
            "The choices may say little about one of the traits."
        )
    return slopes
