"""Content difficulty, D: what a level throws at one fixed bot, relative to the standard level.

The logit of D is a weighted sum of the log ratios of seven quantities to their values on the
standard level, which therefore has D = 0.5. The weights are those of Lu, Yuan and Wang (2026), who
give bullet speed none because its effect is not monotone. D steers generation, and is never used as
an outcome.
"""

import functools
from collections.abc import Iterable

import numpy as np
from scipy.special import expit

from infra.digests import derive_seed
from sim.contract import Session
from sim.shooter import constants as c
from sim.shooter.description import GAME
from sim.shooter.level import Level, built_in

WEIGHTS = {
    "aimed_share": 0.25,
    "bullets_a_second": 0.20,
    "spawns_a_minute": 0.15,
    "peak_enemies": 0.15,
    "hp_a_minute": 0.10,
    "danger_exposure": 0.10,
    "relief_a_minute": -0.05,
}
RATIO_FLOOR = 0.02  # A level of fodder alone has no aimed fire, and zero has no log.
_STANDARD_PLAYERS, _BIAS_PLAYS = 100, 30  # Changing either would move every level's D.
# It dodges well enough to see the hardest level to its end.
REFERENCE_BOT = {"dodge": 1.0, "collector": 0.5, "aggression": 0.5, "skill": 0.5}


def _content(sessions: list[Session]) -> np.ndarray:
    """Measure the quantities in `WEIGHTS`, pooled over some sessions."""
    from sim.shooter.playing import play_bots

    records = play_bots(sessions)

    def total(measure: str) -> float:
        return float(records["windows"][measure].sum())

    seconds = total("frames") / c.FPS
    content = {
        "aimed_share": total("aimed_spawned") / max(total("enemies_spawned"), 1),
        "bullets_a_second": total("bullets_fired") / seconds,
        "spawns_a_minute": total("enemies_spawned") / seconds * 60,
        "peak_enemies": records["peak_enemies"].mean(),
        "hp_a_minute": total("enemy_hp_spawned") / seconds * 60,
        "danger_exposure": total("danger_frames") / total("frames"),
        "relief_a_minute": total("gifts_spawned") / seconds * 60,
    }
    return np.array([content[name] for name in WEIGHTS])


@functools.cache
def _standard_content() -> np.ndarray:
    """Measure the standard level as random players meet it, which defines D = 0.5."""
    players = [
        Session(
            built_in("standard"),
            GAME.policies[0],
            {trait: derive_seed(trait, seed) % 1000 / 1000 for trait in GAME.trait_names},
            seed,
        )
        for seed in range(_STANDARD_PLAYERS)
    ]
    return _content(players)


def coefficient(ratios: np.ndarray) -> float:
    """Compute D from each quantity's ratio to the standard level's."""
    return float(expit(np.log(np.maximum(ratios, RATIO_FLOOR)) @ list(WEIGHTS.values())))


def _as_played(level: Level, seeds: Iterable[int]) -> float:
    plays = [Session(level, GAME.policies[0], REFERENCE_BOT, seed) for seed in seeds]
    return coefficient(_content(plays) / _standard_content())


@functools.cache
def probe_bias() -> float:
    """Measure how far from 0.5 the reference bot puts the standard level."""
    return _as_played(built_in("standard"), range(_BIAS_PLAYS)) - 0.5


def measure_difficulty(level: Level, seeds: Iterable[int]) -> float:
    """Measure D on the reference bot's plays of these seeds, corrected for its bias."""
    return _as_played(level, seeds) - probe_bias()
