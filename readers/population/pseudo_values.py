"""Pseudo-values of sessions' traits, which `compare` tests in place of their shrunken estimates.

All readings are shrunk toward one population, which would understate a difference between the two sides of a
comparison. So each side gets a normal population of its own. That is fitted by EM, in which the sessions' stored
posterior draws are reweighted to the side's population (Hogg, Myers and Bovy, 2010).

A session's pseudo-value is its side's mean plus the session's influence on that mean, as in the jackknife.
Pseudo-values average to the side's mean, and their scatter gives its standard error, so t tests apply to them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import softmax

from readers.sampling.normal import Normal
from warehouse import Workspace
from warehouse.games.priors import Prior
from warehouse.storage.runs import Run, stored_game

# EM takes this many steps times the square root of the number of sessions. Where the choices say little, more
# steps would let noise carry the mean beyond the reach of the stored draws.
_STEPS_PER_ROOT = 2
_MOST_STEPS = 60
# The draws are too sparse to be reweighted to a much narrower population. So a side's covariance is shrunk
# toward that of all its draws, which counts as this many more sessions, and as at least this share.
_PRIOR_SESSIONS = 3
_LEAST_PRIOR_SHARE = 0.03

_LATEST_DRAWS = """
    SELECT session_id, traits, draws, log_priors, game, game_version
    FROM session_draws JOIN current_runs USING (run_id)
    WHERE reader_id = ? AND session_id IN (SELECT unnest(?::VARCHAR[]))
    QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY finished_at DESC, run_id) = 1
    ORDER BY session_id"""


class PseudoValues(NamedTuple):
    """Each is sessions × traits."""

    on_normal_scale: np.ndarray
    in_units: np.ndarray


class _SideFit(NamedTuple):
    mean: np.ndarray
    influences: np.ndarray  # of each session on the mean. They sum to zero.
    weights: np.ndarray  # sessions × draws, under the side's population


def _fit_side(draws: np.ndarray, log_priors: np.ndarray) -> _SideFit:
    """Fit one side's normal population by EM, and follow each session's influence on its mean.

    EM may stop before it converges, so the influences are carried through its steps along with the mean.
    """
    sessions = len(draws)
    points = draws.reshape(-1, draws.shape[2])
    start = Normal.fitted(points)
    prior_share = max(_PRIOR_SESSIONS / (_PRIOR_SESSIONS + sessions), _LEAST_PRIOR_SHARE)

    population = start
    influences = draws.mean(axis=1) - start.mean
    for _ in range(min(math.ceil(_STEPS_PER_ROOT * sessions**0.5), _MOST_STEPS)):
        # E step: each session's posterior under the side's population, by reweighting its draws.
        weights = softmax(population.log_density(draws) - log_priors, axis=1)
        posterior_means = np.einsum("sm,smd->sd", weights, draws)

        # M step: the mean and covariance of all those posteriors together.
        mean, covariance = Normal.fitted(points, weights.ravel() / sessions)

        # A session moves the new mean by its own deviation. It also moved the last mean, and every session's
        # posterior follows that by the ratio of the posterior covariance C to the population's Σ:
        #     influence = deviation + C Σ⁻¹ × last influence
        deviations = posterior_means - mean
        posterior_covariance = covariance - deviations.T @ deviations / sessions
        influences = deviations + influences @ population.precision @ posterior_covariance

        population = Normal(mean, (1 - prior_share) * covariance + prior_share * start.covariance)
    return _SideFit(population.mean, influences, weights)


def pseudo_values(
    draws: np.ndarray, log_priors: np.ndarray, priors: Sequence[Prior]
) -> PseudoValues:
    """For the sessions of one side.

    Args:
        draws: Sessions × draws × traits, on the normal scale.
        log_priors: Sessions × draws: the log-density of each under the prior that it was drawn with.
        priors: The plug-in's, which give the traits' units.
    """
    side = _fit_side(draws, log_priors)
    on_normal_scale = side.mean + side.influences
    corrections = on_normal_scale - np.einsum("sm,smd->sd", side.weights, draws)
    # In a trait's units, a session's posterior mean gets the same correction, times the mean slope of the units.
    in_units = np.empty_like(on_normal_scale)
    for column, prior in enumerate(priors):
        parameters = draws[..., column]
        values = prior.at_scores(parameters)
        covariance = np.cov(parameters.ravel(), values.ravel(), aweights=side.weights.ravel())
        slope = covariance[0, 1] / covariance[0, 0]
        in_units[:, column] = (side.weights * values).sum(axis=1) + slope * corrections[:, column]
    return PseudoValues(on_normal_scale, in_units)


def _store_side(run: Run, workspace: Workspace, side: pa.Table) -> None:
    (first,) = side.slice(0, 1).to_pylist()
    traits = first["traits"]
    game = stored_game(workspace, first["game"], first["game_version"])
    assert game
    priors = [game.traits[game.trait_names.index(trait)].prior for trait in traits]
    draws = np.stack(side["draws"].to_numpy()).astype(float).reshape(len(side), -1, len(traits))
    log_priors = np.stack(side["log_priors"].to_numpy()).astype(float)
    values = pseudo_values(draws, log_priors, priors)
    for column, trait in enumerate(traits):
        run.add(
            "compared_traits",
            session_id=side["session_id"],
            trait=trait,
            score=values.on_normal_scale[:, column],
            value=values.in_units[:, column],
        )


def store_pseudo_values(
    run: Run, workspace: Workspace, reader_id: str | None, compared: pa.Table
) -> None:
    """For the sessions whose traits are in `compared`, provided that the reader has stored draws of them all."""
    with_traits = compared.filter(compared["trait"].is_valid())
    by_side = with_traits.group_by("side").aggregate([("session_id", "distinct")])
    wanted = by_side["session_id_distinct"].to_pylist()
    sides = [workspace.arrow(_LATEST_DRAWS, [reader_id, session_ids]) for session_ids in wanted]
    if all(len(side) == len(session_ids) for side, session_ids in zip(sides, wanted, strict=True)):
        for side in sides:
            _store_side(run, workspace, side)
