"""A dungeon crawl of 40 rooms. Each holds a chest, a monster or a fork in the way. Chests give gold
and may be trapped. A monster can be fought or slipped past. At a fork the side passage takes longer.
The crawler rests when badly hurt, and so always gets out."""

import math
from typing import Any

TRAITS = {
    "greed": {
        "about": "opens chests despite the risk",
        "signature": "gold_per_chest",
        "direction": 1,
    },
    "courage": {
        "about": "fights when it could sneak",
        "signature": "wounds_per_monster",
        "direction": 1,
    },
    "curiosity": {"about": "takes side passages", "signature": "fork:side", "direction": 1},
}


CHALLENGE = {"measure": "wounds_per_monster", "band": (3.0, 5.5)}


def dares(trait: float, risk: float, rng: Any) -> bool:
    return rng.random() < 1 / (1 + math.exp(3 * (risk - 0.5) - 6 * (trait - 0.5)))


def play(
    traits: dict[str, float], rng: Any, log: Any, difficulty: float = 0.5
) -> dict[str, float | None]:
    time, hp, gold, wounds, chests, monsters = 0.0, 100, 0, 0, 0, 0
    for room in rng.choice(["chest", "monster", "fork"], 40):
        time += 5
        risk = round(rng.random(), 2)
        if room == "chest":
            chests += 1
            opens = dares(traits["greed"], risk, rng)
            log.decision(
                time, "chest", ["open", "leave"], "open" if opens else "leave", hp=hp, risk=risk
            )
            if opens:
                gold += rng.integers(5, 16)
                if rng.random() < risk:
                    hp -= 10
                    log.event(time + 1, "trap", damage=10)
        elif room == "monster":
            monsters += 1
            fights = dares(traits["courage"], risk, rng)
            log.decision(
                time,
                "monster",
                ["fight", "sneak"],
                "fight" if fights else "sneak",
                hp=hp,
                risk=risk,
            )
            damage = rng.integers(4, 12) if fights else rng.integers(0, 2)
            damage *= 4 ** (2 * difficulty - 1)
            hp, wounds = hp - round(damage), wounds + damage
        else:
            strays = dares(traits["curiosity"], risk, rng)
            log.decision(
                time, "fork", ["main", "side"], "side" if strays else "main", hp=hp, risk=risk
            )
            time += 8 * strays
        if hp < 30:
            hp, time = 100, time + 20
            log.event(time, "rest")
    return {
        "duration_s": time,
        "gold_per_chest": gold / chests if chests else None,
        "wounds_per_monster": wounds / monsters if monsters else None,
    }
