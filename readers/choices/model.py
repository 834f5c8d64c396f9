"""A conditional logit (McFadden, 1974) in which each player leans toward or away from each option.

Leanings have a normal prior for each option. Its variance is set by empirical Bayes, with MacKay's
(1992) update on a Laplace approximation. That treats each option against a blend of its usual rivals,
which is exact when there are two.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, logit, ndtri

from readers.choices.design import Design
from readers.choices.offers import Offers

_ROUNDS = 7
_REFERENCE_OFFERS = 50  # quantiles that stand for all the offers of an option
_Z90 = ndtri(0.95)


def softmax(utility: np.ndarray, offers: Offers, starts: np.ndarray) -> np.ndarray:
    weight = np.exp(utility - np.maximum.reduceat(utility, starts)[offers.decision])
    return (weight / np.add.reduceat(weight, starts)[offers.decision]).clip(1e-12, 1 - 1e-12)


def _mode(
    x: sparse.csr_array,
    offset: np.ndarray | float,
    offers: Offers,
    variance: np.ndarray,
    start: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The most probable weights, each row's probability, and the information on each weight."""
    starts, squared, chosen = offers.starts, x.power(2).T, np.flatnonzero(offers.taken)
    p = softmax(x @ start + offset, offers, starts)
    scale = (squared @ np.maximum(p * (1 - p), 0.02) + 1 / variance) ** -0.5

    def cost(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled * scale
        p = softmax(x @ weights + offset, offers, starts)
        loss = (weights**2 / variance).sum() / 2 - np.log(p[chosen]).sum()
        return loss, (x.T @ (p - offers.taken) + weights / variance) * scale

    stop = {"maxiter": 300, "gtol": 0.01, "ftol": 1e-9}
    weights = (
        scale * optimize.minimize(cost, start / scale, jac=True, method="L-BFGS-B", options=stop).x
    )
    p = softmax(x @ weights + offset, offers, starts)
    return weights, p, squared @ (p * (1 - p))


class Pairs(NamedTuple):
    """Each player and option that meet in some offers."""

    player: np.ndarray
    option: np.ndarray
    of_row: np.ndarray
    first_row: np.ndarray

    @classmethod
    def of(cls, offers: Offers, options: int) -> "Pairs":
        keys, first, of_row = np.unique(
            offers.player * options + offers.option, return_index=True, return_inverse=True
        )
        return cls(keys // options, keys % options, of_row, first)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, values, len(self.player))

    def matrix(self) -> sparse.csr_array:
        rows = len(self.of_row)
        return sparse.csr_array(
            (np.ones(rows), self.of_row, np.arange(rows + 1)), (rows, len(self.player))
        )


class Leanings(NamedTuple):
    pairs: Pairs
    utility: np.ndarray  # for each pair
    information: np.ndarray
    p: np.ndarray  # for each row


class ChoiceModel:
    def __init__(self, offers: Offers, options: int) -> None:
        """Fit to the offers, whose option codes are below `options`."""
        self.options, self._design = options, Design(offers, options)
        self._spread = np.full(options, 0.25)  # the variance of players' leanings
        self._term_variance = np.array([(term.prior_sd or 0.5) ** 2 for term in self._design.terms])
        self._weights = np.zeros(len(self._design.term_of))
        self.fit(offers, _ROUNDS)

    def fit(self, offers: Offers, rounds: int) -> None:
        """Go on from the present parameters."""
        pairs = Pairs.of(offers, self.options)
        shared = len(self._weights)
        term_of = self._design.term_of
        x = sparse.hstack([self._design.matrix(offers), pairs.matrix()], format="csr")
        weights = np.r_[self._weights, np.zeros(len(pairs.player))]
        for left in reversed(range(rounds)):
            variance = np.r_[self._term_variance[term_of], self._spread[pairs.option]]
            weights, p, information = _mode(x, 0.0, offers, variance, weights)
            self._weights, self._information = weights[:shared], information[: self.options]
            self._find_rivals(offers, p)
            if left:
                self._update_terms(information[:shared])
                self._update_spread(pairs, weights[shared:], information[shared:])
        self._find_reference(offers)

    def _find_rivals(self, offers: Offers, p: np.ndarray) -> None:
        """For each option, the share of its lost choices that each other option stands to get."""
        menus = sparse.csr_array(
            (p, (offers.decision, offers.option)), (offers.decision[-1] + 1, self.options)
        )
        together = (menus.T @ menus).tocsr()
        together = together - sparse.diags_array(together.diagonal())
        self._rivals = sparse.diags_array(1 / np.maximum(together.sum(axis=1), 1e-300)) @ together

    def _contrast_variance(self) -> np.ndarray:
        return self._spread + self._rivals.power(2) @ self._spread

    def _update_terms(self, information: np.ndarray) -> None:
        term_of = self._design.term_of
        sharing = 1 + np.average(self._rivals.power(2).sum(axis=1), weights=self._information)
        signal = self._term_variance[term_of] * information
        known = np.bincount(term_of, signal / (1 + sharing * signal))
        learned = (np.bincount(term_of, self._weights**2) + 0.05) / (known + 1)
        fixed = [term.prior_sd is not None for term in self._design.terms]
        self._term_variance = np.where(fixed, self._term_variance, learned)

    def _update_spread(self, pairs: Pairs, utility: np.ndarray, information: np.ndarray) -> None:
        """Each option borrows two players' worth from the spread over all options."""
        contrast = self._contrast_variance()[pairs.option]
        known = self._spread[pairs.option] * information / (1 + contrast * information)
        players = np.maximum(np.bincount(pairs.option, minlength=self.options), 1)
        squares, known = (np.bincount(pairs.option, v, self.options) for v in (utility**2, known))
        known = known * (1 - 1 / players)  # the option's constant takes up one player
        overall = (squares.sum() + 0.1) / (known.sum() + 1)
        self._spread = (squares + 2 * overall) / (known + 2)

    def _find_reference(self, offers: Offers) -> None:
        odds, order = logit(self.expected(offers)), np.argsort(offers.option, kind="stable")
        present, starts = np.unique(offers.option[order], return_index=True)
        self._reference = np.full((self.options, _REFERENCE_OFFERS), np.nan)
        points = (np.arange(_REFERENCE_OFFERS) + 0.5) / _REFERENCE_OFFERS
        for option, rows in zip(present, np.split(order, starts[1:]), strict=True):
            self._reference[option] = np.quantile(odds[rows], points)

    def utility(self, offers: Offers) -> np.ndarray:
        return self._design.matrix(offers) @ self._weights

    def expected(self, offers: Offers) -> np.ndarray:
        """Each row's probability for a player with no leanings."""
        return softmax(self.utility(offers), offers, offers.starts)

    def leanings(self, offers: Offers) -> Leanings:
        """Players are independent once the shared terms are fixed, so any number can be read."""
        pairs = Pairs.of(offers, self.options)
        start, variance = np.zeros(len(pairs.player)), self._spread[pairs.option]
        utility, p, information = _mode(
            pairs.matrix(), self.utility(offers), offers, variance, start
        )
        return Leanings(pairs, utility, information, p)

    def rates(self, leanings: Leanings) -> dict[str, np.ndarray]:
        """Each pair's rate on the population's offers, its 90% interval, and a typical player's."""
        (player, option, *_), utility, information, _ = leanings
        gains = sparse.csr_array(
            (np.expm1(utility), (player, option)), (player.max() + 1, self.options)
        )
        contrast = utility - np.log1p((gains @ self._rivals.T).tocsr()[player, option])
        prior = self._contrast_variance()[option]
        shrunk = 1 / (1 + prior * information)
        margin = _Z90 * np.sqrt(prior * shrunk + shrunk**2 / (self._information[option] + 0.16))
        shifts = {"adjusted": contrast, "lo": contrast - margin, "hi": contrast + margin}
        return {
            name: sum((expit(odds[option] + shift) for odds in self._reference.T), 0 * shift)
            / _REFERENCE_OFFERS
            for name, shift in (shifts | {"typical": 0 * contrast}).items()
        }
