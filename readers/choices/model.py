"""A mixed conditional logit (McFadden, 1974), with random effects for players and for their sessions.

It is fitted by Gaussian variational inference with natural gradients (Khan and Lin, 2017), and the
variances by empirical Bayes. The posterior's mode would be quicker, but understates weights and variances
when each player makes few choices.
"""

import numpy as np
from scipy import optimize, sparse

from readers.choices.covariates import Covariate, columns_of
from readers.choices.design import Design
from readers.choices.effect_blocks import JointBlock, OptionBlock
from readers.choices.hierarchy import EffectDistribution, EffectPosterior
from readers.choices.offers import Offers
from readers.choices.random_effects import (
    MOST_JOINT_OPTIONS,
    RandomEffect,
    possible_slopes,
    random_effects,
)

LEAST_REPEATS = 5  # sessions beyond each player's first, for session effects to be told from traits
_STARTING_ROUNDS, _FITTING_ROUNDS, _READING_ROUNDS = 4, 30, 12
_FIRST_SD, _WAITING_VARIANCE = 0.5, 1e-8  # of the weights of a term whose variance is learnt
# In log odds. Newton's method overshoots for a player who always takes a rare option.
_LONGEST_STEP = 1.0
_LARGEST_ERROR = 20.0  # of a drawn utility, which keeps its exponential finite
_DRAWN_ROWS, _MOST_PAIRS_OF_DRAWS = 500_000, 12


class FixedEffectWeights:
    """The weights of the fixed effects."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self._variance = np.array([(term.prior_sd or _FIRST_SD) ** 2 for term in self.design.terms])
        self.weights = np.zeros(len(self.design.term_of))

    def start(self, offers: Offers, counts: np.ndarray) -> np.ndarray:
        """Fit with no random effects, and without the terms that wait for them. Gives the rows' probabilities."""
        x, waits = self.design.matrix(offers), np.array([one.waits for one in self.design.terms])
        for _ in range(_STARTING_ROUNDS):
            self._variance[waits] = _WAITING_VARIANCE
            self.improve(offers, x, offers.probabilities(x @ self.weights), counts, 100)
        self._variance[waits] = _FIRST_SD**2
        return offers.probabilities(x @ self.weights)

    def improve(
        self, offers: Offers, x: sparse.csr_array, p: np.ndarray, counts: np.ndarray, steps: int
    ) -> None:
        """Move toward the most probable weights, from those under which the rows' probabilities are `p`."""
        term_of, counted = self.design.term_of, counts[offers.decision]
        variance, offset = self._variance[term_of], np.log(p) - x @ self.weights
        squares, chosen = x.power(2).T, np.flatnonzero(offers.taken & counted)
        scale = (squares @ (np.maximum(p * (1 - p), 0.002) * counted) + 1 / variance) ** -0.5

        def cost(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            p = offers.probabilities(x @ (weights := scaled * scale) + offset)
            loss = (weights**2 / variance).sum() / 2 - np.log(p[chosen]).sum()
            return loss, (x.T @ ((p - offers.taken) * counted) + weights / variance) * scale

        stop = {"maxiter": steps, "gtol": 0.01, "ftol": 1e-9}
        self.weights = (
            scale
            * optimize.minimize(
                cost, self.weights / scale, jac=True, method="L-BFGS-B", options=stop
            ).x
        )
        signal = variance * (squares @ (p * (1 - p) * counted))
        sharing = 1 + counts.sum() / max(
            counted.sum() - counts.sum(), counts.sum()
        )  # rivals mirror a weight
        known = np.bincount(term_of, signal / (1 + sharing * signal))
        learnt = (np.bincount(term_of, self.weights**2) + 0.005) / (known + 1)
        self._variance = np.where(
            [term.prior_sd is None for term in self.design.terms], learnt, self._variance
        )


class _Belief:
    """What is known so far of one block's sessions."""

    def __init__(self, block: JointBlock | OptionBlock, population: EffectDistribution) -> None:
        self.block, self.population = block, population
        sessions, size = len(block.nesting.player), population.mean.shape[1]
        self._information, self._shift = (
            np.zeros((sessions, size, size)),
            np.zeros((sessions, size)),
        )
        self.posterior = EffectPosterior(population, block.nesting, self._information, self._shift)
        self.sessions = self.posterior.sessions

    def utility(self, sessions: np.ndarray) -> np.ndarray:
        return self.block.matrix @ sessions.ravel()

    def update(self, information: np.ndarray, score: np.ndarray, rate: float, learn: bool) -> None:
        self._shift += rate * (
            score + np.einsum("nij,nj->ni", information, self.sessions) - self._shift
        )
        self._information += rate * (information - self._information)
        self.posterior = EffectPosterior(
            self.population, self.block.nesting, self._information, self._shift, learn
        )
        step = self.posterior.sessions - self.sessions
        self.sessions = self.sessions + step / np.abs(step / _LONGEST_STEP).max(
            axis=1, keepdims=True
        ).clip(1)


class VariationalPosterior:
    """The posterior of some players and their sessions, from the decisions that `counts` marks."""

    def __init__(self, model: "MixedLogit", offers: Offers, counts: np.ndarray) -> None:
        self.model, self.offers, self.counts = model, offers, counts
        self.joint, self._x = JointBlock(offers, model.effects), model.shared.design.matrix(offers)
        blocks: list[JointBlock | OptionBlock] = [
            self.joint,
            *([OptionBlock(offers, model.loading)] if model.has_many_options else []),
        ]
        self._beliefs = list(map(_Belief, blocks, model.populations))
        self._rng = np.random.default_rng(0)

    @property
    def posteriors(self) -> list[EffectPosterior]:
        return [belief.posterior for belief in self._beliefs]

    def _shared(self) -> np.ndarray:
        return self._x @ self.model.shared.weights

    def typical_utility(self) -> np.ndarray:
        """For an average player on an average day."""
        return self._shared() + sum(
            b.utility(b.population.mean[b.block.nesting.population[b.block.nesting.player]])
            for b in self._beliefs
        )

    def personal_utility(self) -> np.ndarray:
        """For each player as they are on an average day."""
        return self._shared() + sum(
            b.utility(b.posterior.players[b.block.nesting.player]) for b in self._beliefs
        )

    def probabilities(self, pairs: int) -> tuple[np.ndarray, np.ndarray]:
        """The posterior means of each row's probability and of its square, from that many mirrored pairs of draws."""
        offers = self.offers
        centre = offers.probabilities(
            self._shared() + sum(b.utility(b.sessions) for b in self._beliefs)
        )
        errors = sum(
            b.block.matrix @ b.posterior.errors(pairs, self._rng).reshape(-1, pairs)
            for b in self._beliefs
        )
        factors = np.exp(np.clip(errors, -_LARGEST_ERROR, _LARGEST_ERROR, dtype=np.float32))
        draws = np.hstack([factors, 1 / factors]) * centre.astype(np.float32)[:, None]
        draws /= np.repeat(offers.menus @ draws, np.diff(offers.menus.indptr), axis=0)
        return draws.mean(axis=1, dtype=float).clip(1e-12, 1 - 1e-7), np.einsum(
            "nd,nd->n", draws, draws
        ) / (2 * pairs)

    def refine(self, rounds: int, learn: bool) -> None:
        offers, pairs = (
            self.offers,
            int(np.clip(_DRAWN_ROWS // len(self.offers.taken), 1, _MOST_PAIRS_OF_DRAWS)),
        )
        for done in range(rounds):
            rate = (
                1.0 if not done else min(0.8, 0.15 + 0.15 * (rounds - done))
            )  # the last draws are averaged
            for belief in self._beliefs:
                p, squares = self.probabilities(pairs)
                # Where the utilities are uncertain, a choice tells less than its mean probabilities suggest.
                told, suggested = (offers.menus @ (p - one) for one in (squares, p * p))
                weight = self.counts * (told / suggested).clip(0, 1)
                surplus = (offers.taken - p) * self.counts[offers.decision]
                belief.update(*belief.block.evidence(p, surplus, weight), rate, learn)
            if learn and done % 3 == 1:
                self.model.shared.improve(
                    offers, self._x, self.probabilities(pairs)[0], self.counts, 15
                )


class MixedLogit:
    """The population's parameters. Given them, players are independent, so any number can be read."""

    def __init__(self, offers: Offers, options: int, counts: np.ndarray | None = None) -> None:
        """Fit to the decisions that `counts` marks, or to all. Option codes are below `options`."""
        counts = np.full(len(offers.starts), True) if counts is None else counts
        self.options, self.has_many_options = options, options > MOST_JOINT_OPTIONS
        self.columns = list(columns_of(offers))
        self.shared = FixedEffectWeights(Design(offers, self.columns, options))
        self.possible_slopes = {one.key: possible_slopes(one, offers) for one in self.columns}
        repeating = RandomEffect(Covariate("previous", offers))
        self.can_repeat = repeating.varies(offers)
        self.effects = random_effects(repeating, list(self.possible_slopes.values()), options)
        self.rivals = _rivals(offers, self.shared.start(offers, counts), options)
        self.loading = 1 / (1 + self.rivals.power(2).sum(axis=1))
        counted = offers.starts[counts]
        repeats = len(np.unique(offers.session[counted])) - len(np.unique(offers.player[counted]))
        shapes = [(1, len(self.effects)), *([(options, 1)] if self.has_many_options else [])]
        self.populations = [
            EffectDistribution.guessed(*shape, repeats >= LEAST_REPEATS) for shape in shapes
        ]
        self.pooled = VariationalPosterior(self, offers, counts)
        self.pooled.refine(_FITTING_ROUNDS, learn=True)

    def read(self, offers: Offers, counts: np.ndarray | None = None) -> VariationalPosterior:
        counts = np.full(len(offers.starts), True) if counts is None else counts
        if offers is self.pooled.offers and np.array_equal(counts, self.pooled.counts):
            return self.pooled
        reading = VariationalPosterior(self, offers, counts)
        reading.refine(_READING_ROUNDS, learn=False)
        return reading


def _rivals(offers: Offers, p: np.ndarray, options: int) -> sparse.csr_array:
    """For each option, the share of its lost choices that each other option stands to get."""
    menus = sparse.csr_array((p, (offers.decision, offers.option)), (len(offers.starts), options))
    together = (menus.T @ menus).tocsr()
    together = together - sparse.diags_array(together.diagonal())
    return sparse.diags_array(1 / np.maximum(together.sum(axis=1), 1e-300)) @ together
