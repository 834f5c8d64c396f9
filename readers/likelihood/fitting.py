"""One person's posterior, under any model that can say how likely their choices were."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from readers.likelihood.normal import Normal
from readers.likelihood.sampler import WANTED_DRAWS, Sample, Sampler
from warehouse.games.priors import Prior
from warehouse.query.decisions import Decision

# The log-probability that stands for "never", so that one slip does not void a record.
NEVER = -700.0

# From candidates × traits, as scores, to log-probabilities of the choices, in blocks of decisions × candidates.
SessionLikelihood: TypeAlias = Callable[[np.ndarray], Iterator[np.ndarray]]


class Likelihood(Protocol):
    """A model of how players choose. It is sent to the actors."""

    @property
    def priors(self) -> dict[str, Prior]:
        """The traits that it depends on."""

    @property
    def widening(self) -> Sequence[float]:
        """For each trait, by how much its posteriors must be stretched to be honest."""

    def of(self, session: Sequence[Decision], whose: str) -> SessionLikelihood: ...


class Person(NamedTuple):
    """One player's sessions. `names` are for errors, and `seed` for the sampler."""

    sessions: list[list[Decision]]
    names: list[str]
    seed: int

    @property
    def decisions(self) -> int:
        return sum(map(len, self.sessions))

    def split(self, parts: int) -> list["Person"]:
        """The record as at most that many runs of successive sessions."""
        runs = np.array_split(np.arange(len(self.sessions)), min(parts, len(self.sessions)))
        return [
            Person([self.sessions[i] for i in run], [self.names[i] for i in run], self.seed + place)
            for place, run in enumerate(runs)
        ]


def traits_at(model: Likelihood, scores: np.ndarray) -> dict[str, float]:
    """One player's traits in their own units, from the normal scale."""
    named = zip(model.priors.items(), scores, strict=True)
    return {name: float(prior.at_scores(score)) for (name, prior), score in named}


def log_chances(block: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The log-probabilities of those slots, from log-weights whose largest is 0. It uses `block` up."""
    chosen = block[np.arange(len(block)), slots]
    return np.maximum(chosen - np.log(np.exp(block, out=block).sum(axis=1)), NEVER)


def log_likelihoods_of(
    model: Likelihood, person: Person, cuts: Sequence[int] = ()
) -> Callable[[np.ndarray], np.ndarray]:
    """For a `Sampler`, of traits that are the same in all the person's sessions.

    The first target is the whole record. The others are the first so many decisions, one for each cut.
    """
    sessions, cuts = list(map(model.of, person.sessions, person.names)), (person.decisions, *cuts)

    def log_likelihoods(scores: np.ndarray) -> np.ndarray:
        totals, done = np.zeros((len(cuts), len(scores))), 0
        for block in (block for session in sessions for block in session(scores)):
            for total, cut in zip(totals, cuts, strict=True):
                if cut > done:
                    total += block[: cut - done].sum(axis=0)
            done += len(block)
        return totals

    return log_likelihoods


def sampler_of(
    model: Likelihood,
    person: Person,
    prior: Normal | None = None,
    wanted: int = WANTED_DRAWS,
    cuts: Sequence[int] = (),
) -> Sampler:
    """By default under the plug-in's priors."""
    prior, rng = prior or Normal.standard(len(model.priors)), np.random.default_rng(person.seed)
    return Sampler(log_likelihoods_of(model, person, cuts), prior, rng, wanted)


def ruled_out(model: Likelihood, person: Person, sample: Sample) -> str | None:
    """The first decision that even the likeliest candidate would never have made, in words."""
    best = sample.points[[sample.weights.argmax()]]
    for session, whose in zip(person.sessions, person.names, strict=True):
        if session and sample.log_evidence <= NEVER:
            chances = np.concatenate(list(model.of(session, whose)(best)))[:, 0]
            if chances[seq := int(chances.argmin())] <= NEVER:
                return f"{session[seq].chosen!r} at decision {seq + 1} of {whose}"
    return None


def summary(model: Likelihood, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each trait's mean, the ends of its 90% interval and its SD, in its own units, as four rows."""
    kept = weights > 1e-7
    weights, columns = weights[kept] / weights[kept].sum(), []
    for prior, scores, wider in zip(
        model.priors.values(), points[kept].T, model.widening, strict=True
    ):
        values = spread = prior.at_scores(scores)
        if wider != 1:
            spread = prior.at_scores(scores + (wider - 1) * (scores - weights @ scores))
        order, mean = np.argsort(scores), weights @ values
        ends = spread[order[np.searchsorted(np.cumsum(weights[order]), [0.05, 0.95])]]
        columns.append([mean, *ends, np.sqrt(weights @ (spread - mean) ** 2)])
    return np.transpose(columns)
