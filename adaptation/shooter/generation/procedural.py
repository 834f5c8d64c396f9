"""The default director: varied drafts from a seed, with no model."""

import random
from collections.abc import Mapping

from adaptation.shooter.generation.draft import Draft

NAME = "procedural"
_MOODS = ("Shattered", "Silent", "Burning", "Drowned", "Hollow", "Frozen", "Rusted", "Violet")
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


def _scene(rng: random.Random, intensity: float, aggression: float) -> dict[str, object]:
    fodder = [{"role": "fodder", "count": rng.randint(3, 5)} for _ in range(2)]
    elites = [
        {"role": "elite", "count": 1 + (rng.random() < (intensity - 3) / 10)} for _ in range(2)
    ]
    groups = fodder + elites[: (intensity >= 2.5) + (intensity >= 4)]
    if rng.random() < 0.3:
        groups.append({"role": "strong", "count": rng.randint(1, 2)})
    rng.shuffle(groups)
    intents = _BOLD_INTENTS if rng.random() < 0.1 + 0.3 * aggression else _INTENTS
    return {"intensity": intensity, "intent": rng.choice(intents), "groups": groups}


def draft(profile: Mapping[str, float], intensity: float, seed: int) -> Draft:
    rng = random.Random(seed)
    count, rise = rng.randint(5, 9), rng.uniform(0.5, 1.5)
    steps = [intensity + rise * (2 * i / (count - 1) - 1) for i in range(count)]
    title = f"{rng.choice(_MOODS)} {rng.choice(_PLACES)}"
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
