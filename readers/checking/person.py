"""How well one model accounts for one person."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from readers.checking.behaviour import (
    OneStepAhead,
    Replicate,
    Tally,
    counts,
    one_step_ahead,
    situations,
)
from readers.likelihood.fitting import Person, sampler_of, traits_at
from readers.likelihood.reader import PlayerLikelihood
from readers.population.model import Population
from readers.population.players import read_player
from readers.situations.vocabulary import Vocabulary

_HELD_OUT_DRAWS = 300
_LOG_LOSS = "takes options that the model finds unlikely"


class Counts(NamedTuple):
    """Of one record, real or replicated."""

    behaviours: dict[str, Tally]
    situations: dict[str, Tally]


class Checked(NamedTuple):
    decisions: int  # with more than one option
    loss: float
    chance_loss: float
    held_out: int
    held_out_loss: float
    converged: bool
    worst_statistic: str
    misfit_p: float
    observed: Counts
    replicates: list[Counts]


def before_held_out(decisions: int) -> int:
    """How many of a person's decisions come before the last third."""
    return decisions - decisions // 3


def _upper_tail(excess: float, variance: float, unit: float) -> float:
    """The probability that a sum of independent terms of about this `unit` exceeds its mean by so much.

    It is the tail of a Poisson count with the same variance. A normal tail would be too thin for rare events.
    """
    if excess <= 0:
        return 1.0
    mean = max(variance, 1e-12) / unit**2
    return float(stats.gamma.cdf(mean, mean + excess / unit))


def _misfit(found: OneStepAhead) -> tuple[str, float]:
    """The statistic that is furthest from what the model expects, and its p after Bonferroni's correction.

    One posterior draw is distributed as the truth is, so a test at it keeps its size (Johnson, 2007).
    """
    p_values = {
        statistic: 2 * _upper_tail(abs(tally.done - tally.expected), tally.variance, 1)
        for statistic, tally in found.tallies.items()
        if tally.chances
    }
    loss = found.log_loss
    # The loss of a steady player is a few rare slips. In a sum of rare terms, the variance over the mean
    # is the size of one term. Rounding that up keeps the test on the safe side.
    slip = max(loss.variance / max(loss.expected, 1e-12), 1) + 1
    p_values[_LOG_LOSS] = _upper_tail(loss.done - loss.expected, loss.variance, slip)
    worst = min(p_values, key=p_values.__getitem__)
    return worst, min(p_values[worst] * len(p_values), 1.0)


class Checker(NamedTuple):
    """It is sent to the actors."""

    model: PlayerLikelihood
    population: Population
    centre: Population  # the draw at which evidence is worked out
    vocabulary: Vocabulary
    replicate: Replicate | None

    def _replicated(self, person: Person, scores: np.ndarray, rng: np.random.Generator) -> Counts:
        assert self.replicate
        sessions = []
        for session, own in zip(person.sessions, scores, strict=True):
            traits = traits_at(self.model, own)
            sessions += self.replicate(traits, len(session), int(rng.integers(2**40)))
        return Counts(counts(self.vocabulary, sessions), situations(self.vocabulary, sessions))

    def check(self, person: Person, replicates: int) -> Checked:
        rng = np.random.default_rng(person.seed)
        reading = read_player(self.model, self.population, person)
        first, *others = reading.likelier.session_draws(1 + replicates, rng)
        ahead = one_step_ahead(self.model, self.vocabulary, person, first)

        # The population has seen everyone's last third, so that is predicted under the plug-in's priors.
        seen = before_held_out(person.decisions)
        sampler = sampler_of(self.model, person, wanted=_HELD_OUT_DRAWS, cuts=[seen])
        whole, early = sampler.posterior(0), sampler.posterior(1)
        options = np.array([len(d.offered) for session in person.sessions for d in session])
        return Checked(
            int((options > 1).sum()),
            -reading.as_member.log_evidence(self.centre),
            float(np.log(options).sum()),
            int((options[seen:] > 1).sum()),
            early.log_evidence - whole.log_evidence,
            reading.traits.converged and whole.converged and early.converged,
            *_misfit(ahead),
            Counts(
                ahead.tallies, situations(self.vocabulary, person.sessions if replicates else [])
            ),
            [self._replicated(person, scores, rng) for scores in others],
        )
