"""The rule layer: the three style templates, rewards that need no kill, and the fire settings.

Templates use ordinary wave settings only. Dodge has none, since it sets the difficulty.
"""

import random
from collections.abc import Mapping
from typing import Any, TypeAlias

from adaptation.shooter.generation.draft import Draft
from adaptation.shooter.generation.translation import BOSS_AT_S, translate
from adaptation.shooter.target import DifficultyTarget
from sim.shooter import constants as c
from sim.shooter.level import Level

Items: TypeAlias = list[dict[str, Any]]

CAP_S = 130.0
# The hits that one enemy of each kind causes, against the others, from a regression on bots' play.
_THREATS = {"drone": 0.15, "dart": 0.15, "gunner": 1.1, "sniper": 2.6, "warden": 3.9}
_USUAL_THREAT = 20.5  # of a level, for each unit of intensity
_THREAT_EXPONENT = 1.1  # Fire is scaled by the ratio of usual to actual threat, to this power.
_LOWEST_FIRE, _HIGHEST_FIRE = 0.05, 6.0
_MOST_SLANTED = 0.6  # of straight waves, for the most aggressive player
_MOST_BUNCHING = 0.4  # of the way to the start of a berserk cycle, for the most skilled player
_GUARD_LANES = (140, 200, 260, 320)
_SAFE_TO_RISKY = (80, 400, 120, 360, 160, 320, 200, 280, 240)
_DUEL_LANES = (90, 390, 180, 300, 240)
_COLLECTOR_S, _SKILL_CYCLE_S = 26.0, 12.0
_BERSERK_CYCLE_S = c.BERSERK_CYCLE_FRAMES / c.FPS


def _lerp(low: float, high: float, share: float) -> float:
    return low + (high - low) * share


def _every(step: float, start: float, length: float) -> list[tuple[int, float]]:
    """Number the times that are `step` apart, from `start` for `length` seconds."""
    return [(i, round(start + i * step, 2)) for i in range(int(length / step))]


def _collector_template(collector: float, start: float, rng: random.Random) -> tuple[Items, Items]:
    """Guards hold the middle. The keener the collector, the nearer to them the orbs lie."""
    guard = {
        "kind": "gunner",
        "hp_multiplier": 2,
        "fire_interval_multiplier": _lerp(1.4, 0.6, collector),
    }
    waves = [
        {**guard, "t_s": t, "x": _GUARD_LANES[i % 4]} for i, t in _every(2.6, start, _COLLECTOR_S)
    ]
    orbs, last = [], len(_SAFE_TO_RISKY) - 1
    for i, t in _every(2.5, start + 1.5, _COLLECTOR_S):
        rung = min(round(_lerp(2, 8, collector) + rng.uniform(-1.5, 1.5)), last)
        rung = {2: 0, 7: last}.get(i, rung)  # one from each end, so that any player has a choice
        orbs.append({"t_s": t, "kind": "orb", "x": _SAFE_TO_RISKY[rung]})
    return waves, orbs


def _aggression_template(start: float, length: float) -> Items:
    """Send lone strong enemies, which escape unless the player goes to meet them."""
    duel = {"kind": "gunner", "hp_multiplier": 1.6}
    return [{**duel, "t_s": t, "x": _DUEL_LANES[i % 5]} for i, t in _every(5, start, length)]


def _skill_template(start: float, length: float, fodder: str) -> Items:
    """Send by turns a crowd that calls for a missile, and a hard wedge that calls for berserk."""
    crowd = {"kind": fodder, "count": 8}
    wedge = {"kind": "gunner", "count": 3, "formation": "v", "fire_interval_multiplier": 0.6}
    return [
        {**(wedge if i % 2 else crowd), "t_s": t}
        for i, t in _every(_SKILL_CYCLE_S / 2, start, length)
    ]


def _slant(waves: Items, aggression: float, rng: random.Random) -> None:
    """Have more of the straight waves come in at a slant, the more aggressive the player is."""
    for wave in waves:
        if rng.random() < _MOST_SLANTED * aggression and wave["movement"] == "straight":
            wave["movement"] = "sweep"


def _bunch(waves: Items, skill: float) -> None:
    """Move waves toward the start of their berserk cycle, further the more skilled the player is."""
    for wave in waves:
        wave["t_s"] = round(
            wave["t_s"] - _MOST_BUNCHING * skill * (wave["t_s"] % _BERSERK_CYCLE_S), 2
        )


def _gifts(skill: float, rng: random.Random) -> Items:
    refills = round(_lerp(1, 5, skill))
    times = [(10.0 + 30 * i, "gun") for i in range(c.MAX_GUN)]
    times += [(BOSS_AT_S * (i + 1.3) / (refills + 1), "missile") for i in range(refills)]
    return [{"t_s": round(t, 2), "kind": kind, "x": rng.choice((100, 380))} for t, kind in times]


def _balanced_fire(waves: Items, target: DifficultyTarget) -> float:
    """Lower the fire of a draft with more dangerous enemies, so that one target gives one rate of hits."""
    threat = sum(_THREATS[wave["kind"]] * wave.get("count", 1) for wave in waves)
    correction = (_USUAL_THREAT * target.intensity / threat) ** _THREAT_EXPONENT
    return min(max(target.fire_rate * correction, _LOWEST_FIRE), _HIGHEST_FIRE)


def build(
    draft: Draft, profile: Mapping[str, float], target: DifficultyTarget, director: str, seed: int
) -> Level:
    """Turn a draft into a level, in the style of the profile and with the target's fire."""
    rng = random.Random(seed)
    waves = translate(draft, rng)
    _slant(waves, profile["aggression"], rng)
    _bunch(waves, profile["skill"])
    guards, orbs = _collector_template(profile["collector"], 4, rng)
    waves += guards
    waves += _aggression_template(32, _lerp(10, 41, profile["aggression"]))
    cycles = round(_lerp(0.6, 3.4, profile["skill"]))
    waves += _skill_template(
        BOSS_AT_S - cycles * _SKILL_CYCLE_S, cycles * _SKILL_CYCLE_S, draft.roster.fodder
    )
    return Level.model_validate(
        {
            "name": draft.title,
            "about": f"{draft.world} {draft.boss} waits at the end.",
            "made_by": director,
            "cap_s": CAP_S,
            "fire": {
                "rate_multiplier": round(_balanced_fire(waves, target), 3),
                "speed_multiplier": round(target.bullet_speed, 3),
            },
            "boss": {"t_s": BOSS_AT_S},
            "waves": sorted(waves, key=lambda wave: wave["t_s"]),
            "rewards": sorted(orbs + _gifts(profile["skill"], rng), key=lambda gift: gift["t_s"]),
        }
    )
