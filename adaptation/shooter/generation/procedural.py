"""The default director: varied drafts from a seed, with no model."""

import random
from collections.abc import Mapping

from adaptation.shooter.generation.draft import Draft

NAME = "procedural"
_ADJECTIVES = ("Shattered", "Silent", "Burning", "Drowned", "Hollow", "Frozen", "Rusted", "Violet")
_PLACES = ("Belt", "Shipyard", "Reach", "Foundry", "Nebula", "Citadel", "Rift", "Relay")
_BOSSES = ("Overseer", "Leviathan", "Gatekeeper", "Hive Mother", "Dreadnought")
_INTENTS = (
    "a wall advances",
    "a wedge drives in",
    "a column snakes down",
    "a swarm scatters",
    "a stream pours through",
    "a wedge sweeps across",
)
_BOLD_INTENTS = ("a flanking attack", "a pincer closes", "a line sweeps across")
_LEAST_SHARE_BOLD, _SHARE_BOLD_BY_AGGRESSION = 0.1, 0.3  # An aggressive player is flanked more.
_INTENSITIES_FOR_ELITES = (2.5, 4)  # A scene has one more group of elites from each of these on.
_SHARE_WITH_STRONG_ENEMIES = 0.3


def _scene(rng: random.Random, intensity: float, aggression: float) -> dict[str, object]:
    fodder = [{"role": "fodder", "count": rng.randint(3, 5)} for _ in range(2)]
    share_in_pairs = (intensity - 3) / 10
    elites = [
        {"role": "elite", "count": 2 if rng.random() < share_in_pairs else 1} for _ in range(2)
    ]
    elite_groups = sum(intensity >= least for least in _INTENSITIES_FOR_ELITES)
    groups = fodder + elites[:elite_groups]
    if rng.random() < _SHARE_WITH_STRONG_ENEMIES:
        groups.append({"role": "strong", "count": rng.randint(1, 2)})
    rng.shuffle(groups)
    is_bold = rng.random() < _LEAST_SHARE_BOLD + _SHARE_BOLD_BY_AGGRESSION * aggression
    intents = _BOLD_INTENTS if is_bold else _INTENTS
    return {"intensity": intensity, "intent": rng.choice(intents), "groups": groups}


def draft(profile: Mapping[str, float], intensity: float, seed: int) -> Draft:
    """Draft five to nine scenes, whose intensity rises evenly around the given mean."""
    rng = random.Random(seed)
    count, rise = rng.randint(5, 9), rng.uniform(0.5, 1.5)
    steps = [intensity + rise * (2 * i / (count - 1) - 1) for i in range(count)]
    title = f"{rng.choice(_ADJECTIVES)} {rng.choice(_PLACES)}"
    content = {
        "title": title,
        "world": f"Fight through the {title}.",
        "roster": {
            "fodder": rng.choice(["drone", "dart"]),
            "elite": rng.choice(["sniper", "warden"]),
        },
        "boss": f"The {rng.choice(_BOSSES)}",
        "scenes": [_scene(rng, round(min(max(s, 1), 10), 1), profile["aggression"]) for s in steps],
    }
    return Draft.model_validate(content, context={"intensity": intensity})
