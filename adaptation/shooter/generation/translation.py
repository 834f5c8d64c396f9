"""A draft's scenes as waves, spread over time and space."""

import random
import re
from typing import Any

from adaptation.shooter.generation.draft import Draft, Scene

BOSS_AT_S = 100.0
_FORMATIONS = {
    r"flank|pincer|both sides|surround": "pincer",
    r"wedge|spear|arrow|\bv\b": "v",
    r"column|stream|file|convoy": "column",
    r"swarm|scatter|cloud|chaos": "scatter",
}
_MOVEMENTS = {r"weav|snak|zigzag|sway": "weave", r"sweep|flank|pincer|diagonal|cross": "sweep"}
_LANES = (110, 175, 240, 305, 370)
_LARGEST_GROUP = {"fodder": 6, "strong": 3, "elite": 3}


def _meaning(intent: str, words: dict[str, str], otherwise: str) -> str:
    return next((name for cue, name in words.items() if re.search(cue, intent.lower())), otherwise)


def _waves_a_second(scene: Scene) -> float:
    return 0.08 + 0.055 * scene.intensity


def translate(draft: Draft, rng: random.Random) -> list[dict[str, Any]]:
    """Scenes share the time before the boss equally, and a scene's groups take turns."""
    kinds = {"fodder": draft.roster.fodder, "strong": "gunner", "elite": draft.roster.elite}
    length, waves, lane = BOSS_AT_S / len(draft.scenes), [], 0
    for number, scene in enumerate(draft.scenes):
        count = max(round(length * _waves_a_second(scene)), 1)
        for i in range(count):
            group = scene.groups[i % len(scene.groups)]
            lane = (lane + rng.choice((2, 3))) % len(_LANES)  # never beside the last wave
            hovers = group.role == "elite"
            waves.append(
                {
                    "t_s": round(0.5 + length * (number + i / count), 2),
                    "kind": kinds[group.role],
                    "count": min(group.count, _LARGEST_GROUP[group.role]),
                    "formation": _meaning(scene.intent, _FORMATIONS, "line"),
                    "movement": "hover"
                    if hovers
                    else _meaning(scene.intent, _MOVEMENTS, "straight"),
                    "x": _LANES[lane],
                }
            )
    return waves
