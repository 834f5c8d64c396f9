"""Model recovery (Wilson and Collins, 2019): one model plays a whole study, and all the models are fitted to it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from readers.planning.subjects import SimulatedSubjects
from readers.population.evidence import laplace_point
from readers.population.fitting import fit_to_records
from readers.population.model import weight_of_priors
from readers.population.players import player_posterior
from readers.sampling.likelihood import PlayerRecord
from readers.sampling.player_likelihood import PlayerLikelihood


def _log_evidences(
    model: PlayerLikelihood, records: Sequence[PlayerRecord], seed: int
) -> np.ndarray:
    """Each player's, with their share of the Occam factor, as in `model_comparison`."""
    fitted, weight = fit_to_records(model, records, seed).population, weight_of_priors(len(records))
    population, laplace = fitted.toward_priors(weight), laplace_point(fitted).toward_priors(weight)
    of_records = [
        player_posterior(model, population, one).log_evidence(laplace.population) for one in records
    ]
    return np.array(of_records) + laplace.log_occam_factor / len(records)


def simulated_study(
    subjects: SimulatedSubjects,
    rivals: Mapping[str, PlayerLikelihood],
    session_lengths: Sequence[Sequence[int]],
    seed: int,
) -> dict[str, Any]:
    """The columns of `recovered_models`, for a study of players whose sessions have these lengths."""
    rng = np.random.default_rng(seed)
    records = [subjects.record(own, rng) for own in session_lengths]
    models = list(rivals.values())
    if not all(model.counts_results for model in models):
        models = [model.of_choices_alone for model in models]
    evidences = np.array([_log_evidences(model, records, seed) for model in models])
    return {
        "policy": list(rivals),
        "log_evidence": evidences.sum(axis=1),
        "players_likeliest": np.bincount(evidences.argmax(axis=0), minlength=len(rivals)),
    }
