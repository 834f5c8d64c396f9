"""How well one model accounts for one player."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import stats

from readers.checking.statistics import (
    OneStepAhead,
    Tallies,
    Tally,
    behaviour_counts,
    offer_totals,
    one_step_ahead,
    summed,
)
from readers.population.model import Population
from readers.population.players import PlayerPosterior, player_posterior, read_player
from readers.sampling.likelihood import PlayerRecord, sampler_for, traits_at
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.situations.vocabulary import Vocabulary
from warehouse.query.decisions import Decision

# Simulates sessions to stand for one real session, given the traits, the real session's length and a seed.
Replicate: TypeAlias = Callable[[Mapping[str, float], int, int], list[list[Decision]]]
# Gives the value of each of the user's statistics, for a session and words that name it.
OwnStatistics: TypeAlias = Callable[[Sequence[Decision], str], dict[str, float]]

_HELD_OUT_DRAWS = 300  # a held-out log loss needs fewer effective draws than an interval does
_LOG_LOSS_STATISTIC = "takes options that the model finds unlikely"
_TINY = 1e-12
_SEEDS = 2**40


class RecordTallies(NamedTuple):
    """Of one record, which may be real or a posterior predictive replicate."""

    behaviours: Tallies
    offers: Tallies
    own: Tallies  # of the plug-in's `CHECKS`, where each session is one opportunity


class Misfit(NamedTuple):
    statistic: str  # the one that is furthest from what the model expects
    p: float  # after Bonferroni's correction for the number of statistics


class HeldOut(NamedTuple):
    """The last third of a record."""

    decisions: int
    log_loss: float  # in total
    converged: bool


class ResultEvidence(NamedTuple):
    """Of the results that a `Player`'s `log_density` scores."""

    results: int
    log_density: float  # given the choices


class PlayerCheck(NamedTuple):
    decisions: int  # those with more than one option
    log_evidence: float  # of all the choices, at the population's Laplace point
    of_results: ResultEvidence | None
    chance_log_loss: float  # in total, for a model that guesses
    held_out: HeldOut
    converged: bool
    misfit: Misfit
    observed: RecordTallies
    replicates: list[RecordTallies]


def before_held_out(decisions: int) -> int:
    """How many of a player's decisions come before the last third."""
    return decisions - decisions // 3


def _upper_tail(excess: float, variance: float, term_size: float) -> float:
    """The probability that a sum of independent terms of about this size exceeds its mean by `excess`.

    It is the tail of a Poisson count of such terms with the same variance, since a normal tail would be too
    thin where the terms are rare. For a Poisson count with mean λ, P(count ≥ k) is the distribution function of
    Gamma(k) at λ, and that holds for a fractional k too.
    """
    if excess <= 0:
        return 1.0
    poisson_mean = max(variance, _TINY) / term_size**2
    count = poisson_mean + excess / term_size
    return float(stats.gamma.cdf(poisson_mean, a=count))


def _misfit(predicted: OneStepAhead) -> Misfit:
    """Test each behaviour on both sides, and the log loss on its upper side.

    The predictions are made at one posterior draw. If the model is right, that draw is distributed as the true
    traits are, and so the test keeps its false-positive rate (Johnson, 2007).
    """
    p_values = {
        name: 2 * _upper_tail(abs(tally.observed - tally.expected), tally.variance, term_size=1)
        for name, tally in predicted.behaviours.items()
        if tally.opportunities
    }
    # If a player is very predictable, most of their log loss comes from a few unlikely choices. In such a sum, the
    # variance over the mean is about the loss of one of those. Adding 1 makes the test conservative.
    loss = predicted.log_loss
    typical_loss = max(loss.variance / max(loss.expected, _TINY), 1) + 1
    p_values[_LOG_LOSS_STATISTIC] = _upper_tail(
        loss.observed - loss.expected, loss.variance, typical_loss
    )
    worst = min(p_values, key=p_values.__getitem__)
    return Misfit(worst, min(p_values[worst] * len(p_values), 1.0))


class PlayerChecker(NamedTuple):
    """Checks players under one model. It is sent to the actors."""

    model: PlayerLikelihood
    population: Population
    laplace_point: Population
    vocabulary: Vocabulary
    replicate: Replicate | None
    own_statistics: OwnStatistics | None = None
    idle_columns: Collection[str] = ()  # of the log, which `play` need not match

    def _own_tallies(
        self, sessions: Sequence[Sequence[Decision]], labels: Sequence[str]
    ) -> Tallies:
        values = map(self.own_statistics, sessions, labels) if self.own_statistics else ()
        return summed((name, Tally(1, value)) for own in values for name, value in own.items())

    def _with_new_choices(
        self,
        session: Sequence[Decision],
        label: str,
        parameters: np.ndarray,
        rng: np.random.Generator,
    ) -> list[Decision]:
        """A replicate on the real offers, for a `Player` that does not learn. Nothing is known of its results."""
        if not session:
            return []
        log_weights = np.concatenate(
            list(self.model.log_weights(parameters[None], session, label))
        )[..., 0]
        slots = (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=1)
        return [
            decision._replace(chosen=decision.offered[slot], result={})
            for decision, slot in zip(session, slots, strict=True)
        ]

    def _replicate(
        self, record: PlayerRecord, parameters: np.ndarray, rng: np.random.Generator
    ) -> RecordTallies:
        played, joined = [], []  # Several simulated sessions may stand for one real one.
        for session, label, own in zip(record.sessions, record.labels, parameters, strict=True):
            if self.replicate:
                seed = int(rng.integers(_SEEDS))
                parts = self.replicate(traits_at(self.model, own), len(session), seed)
            else:
                parts = [self._with_new_choices(session, label, own, rng)]
            played += parts
            joined.append([decision for part in parts for decision in part])
        return RecordTallies(
            behaviour_counts(self.vocabulary, played),
            offer_totals(self.vocabulary, played, self.idle_columns),
            self._own_tallies(joined, [f"a replicate of {label}" for label in record.labels]),
        )

    def _evidence(
        self, record: PlayerRecord, member: PlayerPosterior
    ) -> tuple[float, ResultEvidence | None]:
        """That of the choices is kept apart, since only it can be set against a guess or a model with no density."""
        of_all = member.log_evidence(self.laplace_point)
        if not self.model.counts_results:
            return of_all, None
        alone = player_posterior(self.model.of_choices_alone, self.population, record)
        of_choices = alone.log_evidence(self.laplace_point)
        results = sum(map(self.model.scored_results, record.sessions, record.labels))
        return of_choices, ResultEvidence(results, of_all - of_choices)

    def _held_out(self, record: PlayerRecord, option_counts: np.ndarray) -> HeldOut:
        """p(last third | the rest) is p(whole record) / p(the rest).

        Both are under the plug-in's priors, since the population has seen everyone's last third.
        """
        seen = before_held_out(record.decisions)
        model = self.model.of_choices_alone
        sampler = sampler_for(model, record, effective_draws=_HELD_OUT_DRAWS, prefixes=[seen])
        whole, early = sampler.posterior(target=0), sampler.posterior(target=1)
        return HeldOut(
            decisions=int((option_counts[seen:] > 1).sum()),
            log_loss=early.log_evidence - whole.log_evidence,
            converged=whole.converged and early.converged,
        )

    def check(self, record: PlayerRecord, replicates: int) -> PlayerCheck:
        rng = np.random.default_rng(record.seed)
        reading = read_player(self.model, self.population, record)
        draws = reading.as_likelier_kind.session_draws(self.model, 1 + replicates, rng)
        for_misfit, *for_replicates = draws
        predicted = one_step_ahead(self.model, self.vocabulary, record, for_misfit)
        option_counts = np.array([len(d.offered) for session in record.sessions for d in session])
        held_out = self._held_out(record, option_counts)
        offers = (
            offer_totals(self.vocabulary, record.sessions, self.idle_columns) if replicates else {}
        )
        own = self._own_tallies(record.sessions, record.labels) if replicates else {}
        log_evidence, of_results = self._evidence(record, reading.as_member)
        return PlayerCheck(
            decisions=int((option_counts > 1).sum()),
            log_evidence=log_evidence,
            of_results=of_results,
            chance_log_loss=float(np.log(option_counts).sum()),
            held_out=held_out,
            converged=reading.traits.converged and held_out.converged,
            misfit=_misfit(predicted),
            observed=RecordTallies(predicted.behaviours, offers, own),
            replicates=[self._replicate(record, draw, rng) for draw in for_replicates],
        )
