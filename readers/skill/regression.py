"""Regressing players' skill on their variables, as further fixed effects of the skill model."""

from collections.abc import Sequence

import numpy as np

from readers.skill import model
from readers.skill.attempts import load_attempts
from readers.skill.experience import experience_of
from readers.skill.fitting import SkillFit
from warehouse import Workspace

_DRAWS = 1000


def skill_slope_draws(
    workspace: Workspace,
    game: str,
    players: Sequence[str],
    predictors: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draws × predictors × 1, from a normal approximation. `predictors` has a row for each of the players.

    The slopes are in standard deviations of the lasting part of skill, at the players' mean amount of practice.
    """
    log = load_attempts(workspace, game, players)
    attempts, row_of = log.attempts, {player: row for row, player in enumerate(players)}
    by_player = predictors[[row_of[player] for player in log.players]]
    fit = SkillFit(len(log.levels), len(log.topics), indicator_count=predictors.shape[1])
    fit.add(attempts, indicators=by_player[attempts.player])
    effects, covariance = fit.free_effects()
    own = slice(len(model.FIXED_EFFECTS), None)
    slopes = rng.multivariate_normal(effects[own], covariance[own, own], _DRAWS)

    practice, variances = experience_of(attempts, 0).practice, fit.population.variances
    variance = (
        variances[model.LASTING]
        + variances[model.GROWTH] * np.log1p(practice).mean() ** 2
        + variances[model.DRIFT] * practice.mean()
    )
    # A variance and a slope rest on the same information, so log(sd) has half the variance of a standardised slope.
    log_sd_error = np.sqrt(np.diag(covariance)[own].min() / variance / 2)
    sd = np.sqrt(variance) * rng.lognormal(0, log_sd_error, (_DRAWS, 1))
    return (slopes / sd)[..., None]
