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
from scipy.linalg import block_diag, eigh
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
_MOST_AVERAGED = 500  # sessions, for a typical posterior covariance. Their order, by id, is random.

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


def _sufficient_statistics(draws: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Each draw's deviations from the centre, followed by their products in the order of `np.triu_indices`."""
    deviations = draws - centre
    first, second = np.triu_indices(len(centre))
    return np.concatenate([deviations, deviations[..., first] * deviations[..., second]], axis=-1)


def _population_covariance(population: Normal) -> np.ndarray:
    """The covariance of the sufficient statistics in a normal population (Isserlis's theorem)."""
    first, second = np.triu_indices(len(population.mean))
    by_first, by_second = population.covariance[first], population.covariance[second]
    of_products = (
        by_first[:, first] * by_second[:, second] + by_first[:, second] * by_second[:, first]
    )
    return block_diag(population.covariance, of_products)


def _posterior_covariance(draws: np.ndarray, weights: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The covariance of the sufficient statistics within a session's posterior, averaged over some sessions."""
    draws, weights = draws[:_MOST_AVERAGED], weights[:_MOST_AVERAGED]
    statistics = _sufficient_statistics(draws, centre)
    statistics -= np.einsum("sm,smq->sq", weights, statistics)[:, None]
    rows = (np.sqrt(weights)[..., None] * statistics).reshape(weights.size, -1)
    return rows.T @ rows / len(draws)


def _missing_information(within: np.ndarray, in_population: np.ndarray, steps: int) -> np.ndarray:
    """The ratio of two covariances, `in_population`⁻¹ × `within`, which is EM's rate of convergence.

    Noise in the draws can put it above 1 along some axis. It is limited there, so that an influence cannot
    compound by more than a factor of e over this many steps.
    """
    shares, axes = eigh(within, in_population)
    return (axes * shares.clip(max=1 + 1 / steps)) @ axes.T @ in_population


def _fit_side(draws: np.ndarray, log_priors: np.ndarray) -> _SideFit:
    """Fit one side's normal population by EM, and follow each session's influence on its mean.

    EM may stop before it converges, so the influences are carried through its steps. They include those on the
    covariance, since that moves the mean too wherever posteriors are skewed.
    """
    sessions, _, traits = draws.shape
    points, pairs = draws.reshape(-1, traits), np.triu_indices(traits)
    start = Normal.fitted(points)
    prior_share = max(_PRIOR_SESSIONS / (_PRIOR_SESSIONS + sessions), _LEAST_PRIOR_SHARE)
    steps = min(math.ceil(_STEPS_PER_ROOT * sessions**0.5), _MOST_STEPS)

    def own_influences(weights: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Each session's posterior mean of the sufficient statistics, less their average."""
        weighted = weights[..., None] * (draws - mean)
        products = (weighted.mT @ (draws - mean))[:, *pairs]
        statistics = np.hstack([weighted.sum(axis=1), products])
        return statistics - statistics.mean(axis=0)

    population = start
    influences = on_start = own_influences(
        np.full(log_priors.shape, 1 / draws.shape[1]), start.mean
    )
    for _ in range(steps):
        # E step: each session's posterior under the side's population, by reweighting its draws.
        weights = softmax(population.log_density(draws) - log_priors, axis=1)

        # M step: the mean and covariance of all those posteriors together.
        mean, covariance = Normal.fitted(points, weights.ravel() / sessions)

        # A session moves the new moments by its own. It also moved the last ones, and every session's posterior
        # follows that by the ratio of the statistics' posterior covariance C to their covariance V in the population:
        #     influence = own influence + C V⁻¹ × last influence
        within = _posterior_covariance(draws, weights, mean)
        ratio = _missing_information(within, _population_covariance(population), steps)
        influences = own_influences(weights, mean) + influences @ ratio

        population = Normal(mean, (1 - prior_share) * covariance + prior_share * start.covariance)
        influences[:, traits:] += prior_share * (on_start - influences)[:, traits:]
    return _SideFit(population.mean, influences[:, :traits], weights)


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
