"""How well one model accounts for one person."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from readers.checking.behaviour import OneStepAhead, Replicate, Tally, counts, one_step_ahead
from readers.likelihood.fitting import Person, sampler_of, traits_at
from readers.likelihood.reader import PlayerLikelihood
from readers.population.model import Population
from readers.population.players import player_posterior
from readers.situations.vocabulary import Vocabulary

_HELD_OUT_DRAWS = 300
_LOG_LOSS = "takes options that the model finds unlikely"


class Checked(NamedTuple):
    decisions: int  # with more than one option
    loss: float
    chance_loss: float
    held_out: int
    held_out_loss: float
    converged: bool
    worst_statistic: str
    misfit_p: float
    tallies: dict[str, Tally]
    replicates: list[dict[str, Tally]]


def before_held_out(decisions: int) -> int:
    """How many of a person's decisions come before the last third."""
    return decisions - decisions // 3


def _upper_tail(excess: float, variance: float, unit: float) -> float:
    """For a sum of small terms, by the Poisson tail with that variance, which allows for the skew of rare events."""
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
    # A player who seldom slips pays for each slip about the variance of their loss over its mean.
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

    def _replicated(
        self, person: Person, scores: np.ndarray, rng: np.random.Generator
    ) -> dict[str, Tally]:
        assert self.replicate
        sessions = []
        for session, own in zip(person.sessions, scores, strict=True):
            traits = traits_at(self.model, own)
            sessions += self.replicate(traits, len(session), int(rng.integers(2**40)))
        return counts(self.vocabulary, sessions)

    def check(self, person: Person, replicates: int) -> Checked:
        rng = np.random.default_rng(person.seed)
        posterior = player_posterior(self.model, self.population, person)
        first, *others = posterior.session_draws(1 + replicates, rng)
        ahead = one_step_ahead(self.model, self.vocabulary, person, first)

        # The population has seen everyone's last third, so that is predicted under the plug-in's priors.
        seen = before_held_out(person.decisions)
        sampler = sampler_of(self.model, person, wanted=_HELD_OUT_DRAWS, cuts=[seen])
        whole, early = sampler.posterior(0), sampler.posterior(1)
        options = np.array([len(d.offered) for session in person.sessions for d in session])
        return Checked(
            int((options > 1).sum()),
            -posterior.log_evidence(self.centre),
            float(np.log(options).sum()),
            int((options[seen:] > 1).sum()),
            early.log_evidence - whole.log_evidence,
            posterior.sample.converged and whole.converged and early.converged,
            *_misfit(ahead),
            ahead.tallies,
            [self._replicated(person, scores, rng) for scores in others],
        )
