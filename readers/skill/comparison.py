"""Each player's skill on each side of a comparison, without the shrinkage that would hide a difference.

The value is the player's smoothed skill over those attempts, plus their share of one Newton step for a shift of the
whole side. The mean over a side is then a one-step estimate of its skill (Bickel, 1975). The step rests on
everyone who played there, so it is not biased by who went on to reach another side.
"""

import numpy as np
import pyarrow as pa

from readers.skill import NAME, model
from readers.skill.attempts import load_attempts
from readers.skill.experience import Attempts, experience_of
from readers.skill.model import LevelParameters, SkillPopulation
from readers.skill.reading import read_skill
from readers.skill.smoothing import AttemptSites, filter_and_smooth, refine_sites
from readers.skill.stored import load_model
from warehouse import Workspace
from warehouse.query.catalog import in_memory

KIND = "attempt"  # marks these rows in `compared_sessions`
_SWEEPS = 4  # of expectation propagation
_BY_PLAYER_AND_SIDE = f"""
    WITH cells AS (
        SELECT player, side, min(session_id) AS session_id, sum(tries)::BIGINT AS offered,
               sum(tries * skill) / sum(tries) AS skill, sum(score) AS score, sum(information) AS information,
               count(*) OVER (PARTITION BY player) AS sides
        FROM placed GROUP BY player, side)
    SELECT session_id, side, '{KIND}' AS kind, '{NAME}' AS trait, offered,
           skill + sum(score) OVER everyone / sum(information) OVER everyone
                 + (score - avg(score) OVER alike) / avg(information) OVER alike AS value
    FROM cells WINDOW everyone AS (PARTITION BY side), alike AS (PARTITION BY side, sides)"""


def _smoothed_rows(
    attempts: Attempts, population: SkillPopulation, level: LevelParameters
) -> np.ndarray:
    """For each row, the smoothed skill, and the score and information of its outcome."""
    experience = experience_of(attempts, population.topic_slots)
    sites = AttemptSites.blank(len(attempts.level))
    space = model.state_space(attempts, experience, population, level)
    for _ in range(_SWEEPS):
        refine_sites(attempts, filter_and_smooth(attempts, space, sites)[1], sites)
    _, smoothed = filter_and_smooth(attempts, space, sites)
    signal = sites.value - smoothed.score / sites.precision - space.offset
    growth = model.shared_growth(experience, population)
    # A level that hardly discriminates gives a signal that is mostly knack, which must not be magnified.
    ability = level.usual_ability + (
        signal - level.discrimination * level.usual_ability
    ) / np.maximum(level.discrimination, 1)
    score = level.discrimination * smoothed.score
    return np.array([ability + growth, score, level.discrimination**2 * sites.precision])


def skill_by_side(workspace: Workspace, game: str, placed: pa.Table) -> pa.Table:
    """Rows for `compared_sessions`, one for each player and side. `placed` has each attempt's side."""
    fit = load_model(workspace, read_skill(workspace, game))
    log = load_attempts(workspace, game)
    levels = fit.levels_named(log.levels)
    variances = fit.population.variances.copy()
    variances[model.DRIFT] += fit.population.jump_rate * model.JUMP_VARIANCE
    population = fit.population._replace(variances=variances)
    parts = [
        _smoothed_rows(part, population, levels.take(part.level)) for part in log.attempts.parts()
    ]
    rows = log.rows_of(placed["session_id"], placed["seq"].to_numpy())
    skill, score, information = np.hstack(parts)[:, rows]
    columns = {
        "session_id": placed["session_id"],
        "side": placed["side"],
        "player": log.attempts.player[rows],
        "tries": log.attempts.tries[rows],
    }
    columns |= {"skill": skill, "score": score, "information": information}
    with in_memory() as db:
        db.register("placed", pa.table(columns))
        return db.sql(_BY_PLAYER_AND_SIDE).to_arrow_table()
