"""What each session says of the mean of its own side of a comparison.

Readings are shrunk toward one population, which would understate a difference between two sides. So each
side's population is fitted by EM, reweighting the sessions' stored draws (Hogg, Myers and Bovy, 2010).
Each session then gets a pseudo-value: the side's mean plus the session's influence on it. Pseudo-values
average to the side's mean, and their scatter gives its standard error, so Student's tests apply to them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import softmax

from readers.likelihood.normal import Normal
from warehouse import Workspace
from warehouse.games.priors import Prior
from warehouse.storage.runs import Run, stored_game

# EM takes this many steps for each square root of the sessions. Where the choices say little, more would let
# noise carry the mean beyond the reach of the draws.
_STEPS_PER_ROOT, _MOST_STEPS = 2, 60
# The covariance of all the draws counts as this many more sessions, and as at least this share. The draws
# are too sparse to be reweighted to a much narrower population.
_PRIOR_SESSIONS, _LEAST_PRIOR_SHARE = 3, 0.03
_DRAWS = """
    SELECT session_id, traits, draws, log_priors, game, game_version
    FROM session_draws JOIN current_runs USING (run_id)
    WHERE reader_id = ? AND session_id IN (SELECT unnest(?::VARCHAR[]))
    QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY finished_at DESC, run_id) = 1
    ORDER BY session_id"""


class PseudoValues(NamedTuple):
    """Sessions × traits."""

    scores: np.ndarray  # on the normal scale
    values: np.ndarray  # in the traits' own units


class _Side(NamedTuple):
    mean: np.ndarray
    influences: np.ndarray  # of each session on the mean. They sum to zero.
    weights: np.ndarray  # of each session's draws


def _fit_side(draws: np.ndarray, log_priors: np.ndarray) -> _Side:
    """By EM. Where the choices say little, it stops short of converging, so each influence is carried along with it."""
    points = draws.reshape(-1, draws.shape[2])
    side = start = Normal.fitted(points)
    influences = draws.mean(axis=1) - start.mean
    share = max(_PRIOR_SESSIONS / (_PRIOR_SESSIONS + len(draws)), _LEAST_PRIOR_SHARE)
    for _ in range(min(math.ceil(_STEPS_PER_ROOT * len(draws) ** 0.5), _MOST_STEPS)):
        weights = softmax(side.log_density(draws) - log_priors, axis=1)
        mean, covariance = Normal.fitted(points, weights.ravel() / len(draws))
        deviations = np.einsum("sm,smd->sd", weights, draws) - mean
        # A posterior mean follows the side's mean by the ratio of their covariances.
        within = covariance - deviations.T @ deviations / len(draws)
        influences = deviations + influences @ side.precision @ within
        side = Normal(mean, (1 - share) * covariance + share * start.covariance)
    return _Side(side.mean, influences, weights)


def pseudo_values(
    draws: np.ndarray, log_priors: np.ndarray, priors: Sequence[Prior]
) -> PseudoValues:
    """For the sessions of one side. `draws` is sessions × draws × traits, and was drawn under `log_priors`."""
    mean, influences, weights = _fit_side(draws, log_priors)
    scores, means = mean + influences, np.einsum("sm,smd->sd", weights, draws)
    # In units, it is the session's posterior mean plus the rest of its influence, at the trait's mean slope.
    values = np.empty_like(scores)
    for column, prior in enumerate(priors):
        own, in_units = draws[..., column], prior.at_scores(draws[..., column])
        joint = np.cov(own.ravel(), in_units.ravel(), aweights=weights.ravel())
        slope = joint[0, 1] / joint[0, 0]
        values[:, column] = (weights * in_units).sum(axis=1) + slope * (scores - means)[:, column]
    return PseudoValues(scores, values)


def keep_pseudo_values(
    run: Run, workspace: Workspace, reader_id: str | None, compared: pa.Table
) -> None:
    """For the sessions whose traits are in `compared`, if the reader has stored draws of them all."""
    with_traits = compared.filter(compared["trait"].is_valid())
    sides = with_traits.group_by("side").aggregate([("session_id", "distinct")])
    wanted = sides["session_id_distinct"].to_pylist()
    stored = [workspace.arrow(_DRAWS, [reader_id, ids]) for ids in wanted]
    if list(map(len, stored)) != list(map(len, wanted)):
        return
    for table in stored:
        (first,) = table.slice(0, 1).to_pylist()
        game, traits = stored_game(workspace, first["game"], first["game_version"]), first["traits"]
        assert game
        priors = [game.traits[game.trait_names.index(trait)].prior for trait in traits]
        draws, log_priors = (
            np.stack(table[name].to_numpy()).astype(float) for name in ("draws", "log_priors")
        )
        scores, values = pseudo_values(
            draws.reshape(len(draws), -1, len(traits)), log_priors, priors
        )
        for column, trait in enumerate(traits):
            own = {"score": scores[:, column], "value": values[:, column]}
            run.add("compared_traits", session_id=table["session_id"], trait=trait, **own)
