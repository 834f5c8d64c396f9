"""The likelihood of one player's record, under any model of how players choose.

A model's `parameters` are its traits on the *normal scale*, where each trait's prior is standard normal.
A parameter z stands for the trait whose quantile in its prior is Φ(z).
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from readers.sampling.importance import EFFECTIVE_DRAWS, ImportanceSampler, WeightedSample
from readers.sampling.normal import Normal
from warehouse.games.priors import Prior
from warehouse.query.decisions import Decision

# The log-probability of a choice that a model rules out. It is finite, so that one slip does not void a record.
RULED_OUT = -700.0

# Maps parameters, as points × traits, to the log-probabilities of one session's choices.
# Those come in successive blocks of decisions × points, so that a long session fits in memory.
SessionLikelihood: TypeAlias = Callable[[np.ndarray], Iterator[np.ndarray]]


class Likelihood(Protocol):
    """A model of how players choose: a plug-in's `Player`, or a neural likelihood. It is sent to the actors."""

    @property
    def priors(self) -> dict[str, Prior]:
        """The traits that it depends on."""

    @property
    def widening(self) -> Sequence[float]:
        """For each trait, the factor by which its intervals must be widened to reach their coverage."""

    @property
    def is_redundant(self) -> bool:
        """Whether it is known to be constant along a ridge, because some traits cannot be told apart."""

    def of(self, session: Sequence[Decision], label: str) -> SessionLikelihood:
        """The likelihood of one session. `label` names the session in any error."""


class PlayerRecord(NamedTuple):
    """One player's decisions, by session."""

    sessions: list[list[Decision]]
    labels: list[str]  # name the sessions in errors
    seed: int  # for whatever samples this player

    @property
    def decisions(self) -> int:
        return sum(map(len, self.sessions))

    def first_sessions(self, count: int) -> "PlayerRecord":
        return self._replace(sessions=self.sessions[:count], labels=self.labels[:count])

    def split(self, most_parts: int) -> list["PlayerRecord"]:
        """A record for each session. If there are too many, runs of successive sessions stay together."""
        count = len(self.sessions)
        return [
            PlayerRecord(
                [self.sessions[i] for i in run], [self.labels[i] for i in run], self.seed + place
            )
            for place, run in enumerate(np.array_split(np.arange(count), min(most_parts, count)))
        ]


def traits_at(model: Likelihood, parameters: np.ndarray) -> dict[str, float]:
    """One player's traits in their own units."""
    named = zip(model.priors.items(), parameters, strict=True)
    return {name: float(prior.at_scores(parameter)) for (name, prior), parameter in named}


def log_softmax_at(log_weights: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The log-probabilities of the chosen options, as decisions × points.

    Args:
        log_weights: Decisions × options × points, less the largest of each decision. It is overwritten.
        chosen: For each decision, the position of the chosen option.
    """
    of_chosen = log_weights[np.arange(len(log_weights)), chosen]
    totals = np.exp(log_weights, out=log_weights).sum(axis=1)
    return np.maximum(of_chosen - np.log(totals), RULED_OUT)


def record_log_likelihoods(
    model: Likelihood, record: PlayerRecord, prefixes: Sequence[int] = ()
) -> Callable[[np.ndarray], np.ndarray]:
    """The log-likelihood of parameters that are the same in all the record's sessions, for a sampler.

    The sampler's first target is the whole record. Each of the `prefixes` adds a target that has only
    that many of the first decisions.
    """
    sessions = list(map(model.of, record.sessions, record.labels))
    lengths = (record.decisions, *prefixes)

    def log_likelihoods(parameters: np.ndarray) -> np.ndarray:
        totals = np.zeros((len(lengths), len(parameters)))
        counted = 0
        for session in sessions:
            for block in session(parameters):
                for total, length in zip(totals, lengths, strict=True):
                    if length > counted:
                        total += block[: length - counted].sum(axis=0)
                counted += len(block)
        return totals

    return log_likelihoods


def sampler_for(
    model: Likelihood,
    record: PlayerRecord,
    prior: Normal | None = None,
    effective_draws: int = EFFECTIVE_DRAWS,
    prefixes: Sequence[int] = (),
) -> ImportanceSampler:
    """A sampler of the record's parameters. Without a `prior`, it uses the plug-in's."""
    return ImportanceSampler(
        record_log_likelihoods(model, record, prefixes),
        prior or Normal.standard(len(model.priors)),
        np.random.default_rng(record.seed),
        effective_draws,
    )


def first_ruled_out(
    model: Likelihood, record: PlayerRecord, posterior: WeightedSample
) -> str | None:
    """Words for the first choice that the model rules out even at the likeliest parameters, if there is one."""
    if posterior.log_evidence > RULED_OUT:
        return None
    likeliest = posterior.points[[posterior.weights.argmax()]]
    for session, label in zip(record.sessions, record.labels, strict=True):
        if not session:
            continue
        log_probabilities = np.concatenate(list(model.of(session, label)(likeliest)))[:, 0]
        seq = int(log_probabilities.argmin())
        if log_probabilities[seq] <= RULED_OUT:
            return f"{session[seq].chosen!r} at decision {seq + 1} of {label}"
    return None
