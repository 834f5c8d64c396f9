"""How skill differs between the sides of a comparison.

The model is fitted again, with a fixed effect for each side but the first. A side's change is its own effect, plus
what the typical player gains from the further practice that players have there. Its standard error includes the
uncertainty of the levels. Where the sides share no level, it is therefore about as wide as the prior.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.skill import NAME, model
from readers.skill.attempts import AttemptLog, load_attempts
from readers.skill.experience import experience_of
from readers.skill.fitting import SkillFit
from readers.skill.tracking import track_all
from warehouse import Workspace


class SkillChange(NamedTuple):
    whole: dict[str, Any]  # a row for `compared_skill`
    at_equal_practice: dict[
        str, Any
    ]  # a row for `context_adjustments`, with the side's own effect alone


def _side_of_rows(log: AttemptLog, placed: pa.Table, sides: Sequence[str]) -> np.ndarray:
    """Number each row's side. Rows that are on none have the number after the last."""
    side = np.full(len(log.attempts.level), len(sides))
    rows = log.rows_of(placed["session_id"], placed["seq"].to_numpy())
    side[rows] = pc.index_in(placed["side"], pa.array(sides)).to_numpy()
    return side


def _means_by_player(player: np.ndarray, is_counted: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A row for each player, with the means of the columns over their counted rows, or NaN if they have none."""
    count = np.bincount(player, is_counted)
    sums = np.column_stack([np.bincount(player, column * is_counted) for column in values.T])
    return sums / np.where(count > 0, count, np.nan)[:, None]


def skill_changes(
    workspace: Workspace, game: str, placed: pa.Table, sides: Sequence[str], left_out: Sequence[str]
) -> list[SkillChange]:
    """One for each side but the first. `placed` has each attempt's side."""
    log = load_attempts(workspace, game, without=left_out)
    attempts, side = log.attempts, _side_of_rows(log, placed, sides)
    fit = SkillFit(len(log.levels), len(log.topics), indicator_count=len(sides))
    fit.add(attempts, indicators=side[:, None] == np.arange(1, len(sides) + 1))
    effects, covariance = fit.free_effects()

    own_effects = effects[: len(model.FIXED_EFFECTS)]
    population = fit.population._replace(fixed_effects=own_effects)
    skill = track_all(attempts, population, fit.levels).skill
    practice = model.covariates_of(experience_of(attempts, 0))[:, model.OF_PRACTICE]
    values = np.column_stack([skill, practice])
    before = _means_by_player(attempts.player, side == 0, values)
    rows = []
    for number, name in enumerate(sides[1:], start=1):
        after = _means_by_player(attempts.player, side == number, values)
        is_before, is_after = ~np.isnan(before[:, 0]), ~np.isnan(after[:, 0])
        smaller = min(is_before.sum(), is_after.sum())
        is_paired = (is_before & is_after).sum() >= smaller / 2
        if is_paired:
            is_before = is_after = is_before & is_after
        first_means, own_means = before[is_before].mean(axis=0), after[is_after].mean(axis=0)
        contrast = np.zeros(len(effects))
        contrast[model.OF_PRACTICE] = (own_means - first_means)[1:]
        own, players = len(own_effects) + number - 1, int((is_before | is_after).sum())
        contrast[own] = 1
        whole = {
            "side": name,
            "is_paired": bool(is_paired),
            "players": players,
            "fewest_players": int(min(is_before.sum(), is_after.sum())),
            "before": first_means[0],
            "change": contrast @ effects,
            "standard_error": np.sqrt(contrast @ covariance @ contrast),
        }
        error = np.sqrt(covariance[own, own])
        adjusted = {
            "trait": NAME,
            "side": name,
            "covariates": ["tenure"],
            "change": effects[own],
            "standard_error": error,
            "t": effects[own] / error,
            "df": players - 1,
        }
        rows.append(SkillChange(whole, adjusted))
    return rows
