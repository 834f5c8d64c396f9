"""Learning the population's own prior from everyone's posteriors.

The traits' scores are taken to be independent normals. Each person's draws, made under one population,
are reweighted to stand for their posterior under another (Hogg, Myers and Bovy, 2010).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from readers.likelihood.fitting import Population
from readers.likelihood.sampler import Sampler
from warehouse.games.priors import Prior

_EM_STEPS, _POPULATIONS, _LEAST_SPREAD = 150, 400, 0.03
_MOST_PEOPLE, _DRAWS_EACH = 1000, 200  # that the population is learnt from
_CELLS_AT_ONCE = 2_000_000
_EVEN_SCORES = ndtri((np.arange(200) + 0.5) / 200)


def _coefficients(centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Of a normal log-density, on each score's square, each score and 1."""
    constant = (-((centre / spread) ** 2) / 2 - np.log(spread)).sum(axis=-1, keepdims=True)
    return np.concatenate([-0.5 / spread**2, centre / spread**2, constant], axis=-1)


class Draws(NamedTuple):
    scores: np.ndarray  # people × draws × traits
    under: Population  # the prior that they were drawn with

    def _terms(self) -> np.ndarray:
        return np.concatenate(
            [self.scores**2, self.scores, np.ones_like(self.scores[..., :1])], axis=-1
        )

    def _change(self, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
        ones = np.ones(self.scores.shape[2])
        before = _coefficients(self.under.centre * ones, self.under.spread * ones)
        return (_coefficients(centre, spread) - before).astype(self.scores.dtype)

    def _log_ratios(self, centres: np.ndarray, spreads: np.ndarray) -> Iterator[np.ndarray]:
        """Each draw's change of prior, for a few people at a time, as people × draws × populations."""
        change = self._change(centres, spreads).T
        step = max(_CELLS_AT_ONCE // (self.scores.shape[1] * len(centres)), 1)
        for first in range(0, len(self.scores), step):
            yield self._replace(scores=self.scores[first : first + step])._terms() @ change

    def _few(self) -> "Draws":
        rows = np.unique(np.linspace(0, len(self.scores) - 1, _MOST_PEOPLE).astype(int))
        return self._replace(scores=self.scores[rows, :_DRAWS_EACH])

    def weights(self, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """People × draws, averaged over those populations."""
        parts = self._log_ratios(np.atleast_2d(centres), np.atleast_2d(spreads))
        return np.concatenate([softmax(part, axis=1).mean(axis=2, dtype=float) for part in parts])

    def likeliest_population(self) -> tuple[np.ndarray, np.ndarray]:
        """Its centre and spread, by EM, with the plug-in's prior counting as one more person."""
        terms, traits = (few := self._few())._terms(), self.scores.shape[2]
        centre, spread, count = np.zeros(traits), np.ones(traits), len(terms) + 1
        for _ in range(_EM_STEPS):
            weights = softmax(terms @ few._change(centre, spread), axis=1)
            totals = (weights.ravel() @ terms.reshape(weights.size, -1)).astype(float)
            centre = totals[traits:-1] / count
            spread = np.sqrt(
                np.maximum((totals[:traits] + 1) / count - centre**2, _LEAST_SPREAD**2)
            )
        return centre, spread

    def populations(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Posterior draws of centres and spreads, whose priors are standard normal and half-normal."""
        few, rng = self._few(), np.random.default_rng(seed)

        def unpacked(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            centres, spreads = np.hsplit(points.clip(-6, 6), 2)
            return centres, _LEAST_SPREAD + ndtri((1 + ndtr(spreads)) / 2)

        def log_likelihoods(points: np.ndarray) -> np.ndarray:
            total = np.zeros((1, len(points)))
            for ratios in few._log_ratios(*unpacked(points)):
                ratios -= (largest := ratios.max(axis=1, keepdims=True))
                sums = np.exp(ratios.clip(-60, None, out=ratios), out=ratios).sum(axis=1)
                total += (np.log(sums) + largest[:, 0]).sum(axis=0, dtype=float)
            return total

        sample = Sampler(log_likelihoods, 2 * self.scores.shape[2], rng, _POPULATIONS).posterior()
        return unpacked(sample.resampled(_POPULATIONS, rng))


def in_units(
    prior: Prior, centres: np.ndarray, spreads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One trait's mean and SD in each population."""
    values = prior.at_scores(centres[:, None] + spreads[:, None] * _EVEN_SCORES)
    return values.mean(axis=1), values.std(axis=1)
