"""Scoring a plug-in's `Player` on the people who took no part in the search.

It goes through the sampler and the checks that `read` uses, and through none of the search's approximations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infra.errors import PlaytellError
from readers.checking.statistics import Tallies, one_step_ahead
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.probabilities import log_likelihoods
from readers.discovery.fitting.variational import CandidateFit, standard_draws
from readers.sampling.likelihood import PlayerRecord, record_log_likelihoods, sampler_for
from readers.sampling.normal import Normal
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.situations.vocabulary import Vocabulary

_EFFECTIVE_DRAWS = 200  # which puts a person's log marginal likelihood within about 0.07 nats
_COMPARED_PEOPLE = 8
_COMPARED_POINTS = 4
# In nats a decision. Single precision, and the table in which a prior is kept, account for about a tenth of it.
_AGREEMENT = 0.002


class FinalScore(NamedTuple):
    log_loss: float  # in total, with each choice predicted from the person's earlier ones
    behaviours: Tallies


def final_score(
    model: PlayerLikelihood, prior: Normal | None, vocabulary: Vocabulary, record: PlayerRecord
) -> FinalScore:
    """Without a `prior`, it is the plug-in's own."""
    posterior = sampler_for(model, record, prior, _EFFECTIVE_DRAWS).posterior()
    draw = posterior.resampled(1, np.random.default_rng(record.seed))
    predicted = one_step_ahead(model, vocabulary, record, draw.repeat(len(record.sessions), axis=0))
    return FinalScore(-posterior.log_evidence, predicted.behaviours)


def likelihood_difference(
    written: PlayerLikelihood, fit: CandidateFit, records: Sequence[PlayerRecord]
) -> float:
    """The most that the file's log-likelihood differs from the search's, in nats a decision.

    Raises PlaytellError if that is more than rounding explains, as only a faulty component can cause.
    """
    model, records = fit.model, records[:_COMPARED_PEOPLE]
    deviations = standard_draws(model, len(records), _COMPARED_POINTS, "agreement")
    panel = ChoicePanel.of(records, model.components)
    of_search = log_likelihoods(model, panel, fit.population.at(deviations))
    columns = [model.parameter_names.index(trait) for trait in written.priors]
    largest = 0.0
    for record, own, expected in zip(records, deviations, of_search, strict=True):
        (of_file,) = record_log_likelihoods(written, record)(own[:, columns])
        largest = max(largest, float(np.abs(of_file - expected).max()) / record.decisions)
    if largest > _AGREEMENT:
        raise PlaytellError(
            f"The written model differs from the one that was searched, by {largest:.3g} nats a decision. "
            f"One of these components does not treat each session apart: {', '.join(model.names)}."
        )
    return largest
