"""Reading people whose traits move from one session to the next.

Taken as unchanging, such a person gets an interval that is far too narrow, around a compromise between
their days. Here each session's scores are the person's own plus a normal mood.
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats
from scipy.special import ndtri

from readers.likelihood.fitting import Likelihood, Person, Population, fit
from readers.likelihood.sampler import Sample, Sampler
from warehouse.games.priors import Prior

_LEAST_REPEATS = 5  # sessions beyond each person's first
_MOODS = np.linspace(
    0, 1.5, 76
)  # the standard deviations that are tried, in those of the population
_LEAST_MOOD = 0.15  # a session's draws are too sparse to resolve less
_DRAWS = 600


def likeliest_mood(
    prior: Prior, centre: float, spread: float, people: Sequence[np.ndarray], looks: int
) -> float:
    """A trait's standard deviation between a person's sessions, as a share of `spread`.

    Each session's posterior is taken as normal in scores, as in a meta-analysis. The result is 0 unless
    a likelihood ratio test shows it at 2.5%, shared among `looks` traits.

    Args:
        centre, spread: Of the normal population that the sessions were read under.
        people: For each person with several sessions, the two ends of each session's 90% interval.
    """
    if sum(map(len, people)) - len(people) < _LEAST_REPEATS:
        return 0.0
    lo, hi = (ndtri(prior.quantile_of(np.vstack(people)).clip(1e-9, 1 - 1e-9)).T - centre) / spread
    precision = np.maximum(np.maximum((hi - lo) / (2 * ndtri(0.95)), 0.01) ** -2 - 1, 1e-6)
    value, starts = (
        (lo + hi) / 2 * (1 + 1 / precision) * (precision > 0.1),
        np.cumsum([0, *map(len, people)])[:-1],
    )

    def twice_log_likelihood(mood: float) -> float:
        weight = 1 / (1 / precision + mood**2)
        total, pull = (np.add.reduceat(one, starts) for one in (weight, weight * value))
        return (np.log(weight) - weight * value**2).sum() + (
            pull**2 / (1 + total) - np.log1p(total)
        ).sum()

    fits = np.array(list(map(twice_log_likelihood, _MOODS)))
    return (
        float(_MOODS[fits.argmax()])
        if stats.chi2.sf(fits.max() - fits[0], 1) < 0.05 / looks
        else 0.0
    )


def fit_with_moods(
    model: Likelihood, person: Person, population: Population, moods: np.ndarray
) -> Sample:
    """The posterior of a person's own scores. A session's likelihood is averaged over moods through its own draws."""
    rng, moods = np.random.default_rng(person.seed), np.maximum(moods, _LEAST_MOOD)
    alone = [
        fit(model, person.alone(i), population)[0]
        for i, session in enumerate(person.sessions)
        if session
    ]
    draws = [(one.resampled(_DRAWS, rng) - population.centre) / population.spread for one in alone]

    def log_likelihoods(points: np.ndarray) -> np.ndarray:
        total = -len(draws) * ((points / moods) ** 2).sum(axis=1) / 2
        for own in draws:  # dividing by the prior turns draws of the posterior into a likelihood
            logs = (points / moods**2) @ own.T + (own**2 - (own / moods) ** 2).sum(axis=1) / 2
            largest = logs.max(axis=1)
            total += largest + np.log(
                np.exp((logs - largest[:, None]).astype(np.float32)).sum(axis=1)
            )
        return total[None]

    sample = Sampler(log_likelihoods, len(moods), rng).posterior()
    return sample._replace(
        points=population.centre + population.spread * sample.points,
        converged=sample.converged and all(one.converged for one in alone),
    )
