"""Short levels that each ask a few sharp questions of a player.

Orbs wait at the far edge, where nobody takes one by accident. Tough wardens fire fans, which a ship
cannot escape just by being on its way somewhere. Lighter fire leaves the player free to show collecting
and aggression; heavier fire shows dodging, and the better the player, the faster it must be.
"""

from typing import Any

PROBE_S = 24.0  # three of them are 60% of two minutes
# The multipliers of fire rate and bullet speed.
_FIRE = {
    "calm": (0.5, 1.3),
    "light": (1.2, 1.3),
    "slow": (3.0, 0.85),
    "steady": (2.5, 1.1),
    "fast": (2.5, 1.35),
    "storm": (4.0, 1.5),
}


def _probe(name: str, rate: float, speed: float) -> dict[str, Any]:
    warden = {"kind": "warden", "movement": "hover", "hp_multiplier": 2}
    return {
        "name": f"probe-{name}",
        "about": "A short probe: aimed fire, and orbs at the edge.",
        "cap_s": PROBE_S,
        "fire": {"rate_multiplier": rate, "speed_multiplier": speed},
        "waves": [{**warden, "t_s": t, "x": x} for t in range(0, 21, 5) for x in (200, 360)],
        "rewards": [{"t_s": t, "kind": "orb", "x": 24} for t in range(23)],
    }


SHORT_PROBES = {
    spec["name"]: spec for spec in (_probe(name, *fire) for name, fire in _FIRE.items())
}
