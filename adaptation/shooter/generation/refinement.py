"""Tuning a level until the reference bot measures the difficulty that was asked for."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from adaptation.shooter.difficulty import WEIGHTS, measure_difficulty
from adaptation.shooter.generation.draft import Roster
from infra.digests import derive_seed
from sim.shooter import constants as c
from sim.shooter.level import Fire, Level, Wave

TOLERANCE = 0.015
PLAYS_A_ROUND, MAX_ROUNDS = 2, 8
_LOWEST_FIRE, _HIGHEST_FIRE = 0.05, 6.0
# Fire moves bullets a second in proportion, and danger exposure a little over half as much.
_LOGIT_PER_LOG_FIRE = WEIGHTS["bullets_a_second"] + 0.6 * WEIGHTS["danger_exposure"]
_LEAST_GAP_FOR_KINDS = 0.03  # in logit D. A smaller gap is within the tolerance already.
_FODDER = ("drone", "dart")


class _Measurement(NamedTuple):
    level: Level
    difficulty: float


class RefinedLevel(NamedTuple):
    level: Level
    difficulty: float
    draft_difficulty: float
    rounds: int


def _rough_logit(waves: Sequence[Wave]) -> float:
    """Estimate logit D from the waves alone, up to a constant, to judge how many to change."""
    kinds = [c.ENEMIES.index(wave.kind) for wave in waves] + [c.BOSS]
    counts = np.array([wave.count for wave in waves] + [1])
    hp = c.ENEMY_HP[kinds] * ([wave.hp_multiplier for wave in waves] + [1])
    # Tough enemies live longer, and so fire more.
    bullets = c.ENEMY_VOLLEY[kinds] / c.ENEMY_FIRE_FRAMES[kinds] * np.sqrt(hp)
    return (
        WEIGHTS["aimed_share"] * math.log(counts @ c.ENEMY_AIMS[kinds] / counts.sum())
        + WEIGHTS["hp_a_minute"] * math.log(counts @ hp)
        + _LOGIT_PER_LOG_FIRE * math.log(counts @ bullets)
        + (WEIGHTS["spawns_a_minute"] + WEIGHTS["peak_enemies"] / 2) * math.log(counts.sum())
    )


def _promotions(waves: Sequence[Wave], roster: Roster) -> Iterator[tuple[int, dict[str, object]]]:
    """Fodder becomes the level's own elite, last scene first."""
    for i in reversed(range(len(waves))):
        if waves[i].kind in _FODDER:
            count = min(waves[i].count, 3)
            yield i, {"kind": roster.elite, "movement": "hover", "count": count}


def _demotions(waves: Sequence[Wave], roster: Roster) -> Iterator[tuple[int, dict[str, object]]]:
    """Elites become fodder, first scene first. Then strong enemies do, and then fodder thins."""
    for kinds in (("sniper", "warden"), ("gunner",)):
        for i, wave in enumerate(waves):
            if wave.kind in kinds:
                yield i, {"kind": roster.fodder, "movement": "straight", "hp_multiplier": 1.0}
    for i, wave in enumerate(waves):
        if wave.count > 1:
            yield i, {"count": 1}


def _change_kinds(level: Level, roster: Roster, wanted: float) -> list[Wave]:
    """Promote or demote waves one by one, until logit D has moved by about `wanted`."""
    waves, start, reached = list(level.waves), _rough_logit(level.waves), 0.0
    for i, change in (_promotions if wanted > 0 else _demotions)(level.waves, roster):
        before, waves[i] = waves[i], waves[i].model_copy(update=change)
        moved = _rough_logit(waves) - start
        if abs(moved) >= abs(wanted):
            if reached and abs(wanted - reached) < abs(wanted - moved):
                waves[i] = before
            break
        reached = moved
    return waves


def _adjust(level: Level, roster: Roster, gap: float) -> Level:
    """Close a gap in logit D with fire density, and what that cannot close with enemy kinds."""
    rate = level.fire.rate_multiplier
    new_rate = min(max(rate * math.exp(gap / _LOGIT_PER_LOG_FIRE), _LOWEST_FIRE), _HIGHEST_FIRE)
    left = gap - _LOGIT_PER_LOG_FIRE * math.log(new_rate / rate)
    fire = Fire(rate_multiplier=round(new_rate, 3), speed_multiplier=level.fire.speed_multiplier)
    waves = _change_kinds(level, roster, left) if abs(left) > _LEAST_GAP_FOR_KINDS else level.waves
    return level.changed(fire=fire, waves=waves)


def refine(level: Level, roster: Roster, target: float, seed: int) -> RefinedLevel:
    """Return the nearest level found. It is within `TOLERANCE` unless the target is out of reach."""
    tried: list[_Measurement] = []
    for number in range(MAX_ROUNDS):
        seeds = [derive_seed(seed, "refine", number, play) for play in range(PLAYS_A_ROUND)]
        measured = measure_difficulty(level, seeds)
        tried.append(_Measurement(level, measured))
        if abs(measured - target) <= TOLERANCE:
            break
        gap = float(logit(target) - logit(np.clip(measured, 0.01, 0.99)))
        level = _adjust(level, roster, gap)
        if level.spec == tried[-1].level.spec:  # Nothing is left to change.
            break
    best = min(tried, key=lambda one: abs(one.difficulty - target))
    return RefinedLevel(best.level, best.difficulty, tried[0].difficulty, len(tried))
