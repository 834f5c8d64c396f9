"""Short levels that each ask a few sharp questions of a player."""

from typing import Any

PROBE_S = 14.4  # just long enough for three offers of each ability
# Bullets that are slow enough for anyone tell as little as those too fast for everyone.
_BULLET_SPEEDS = {"slow": 0.75, "steady": 0.95, "quick": 1.15, "fast": 1.35}
_EDGES = (30, 450)


def _probe(pace: str, orbs: bool) -> dict[str, Any]:
    # Tough snipers keep firing, and die too seldom to scatter orbs that are taken by accident.
    sniper = {"kind": "sniper", "movement": "hover", "hp_multiplier": 2}
    waves = [{**sniper, "t_s": t, "x": x} for t in (0, 5, 10) for x in (150, 330)]
    rewards = [{"t_s": i * 1.0, "kind": "orb", "x": _EDGES[i // 2 % 2]} for i in range(13 * orbs)]
    return {
        "name": f"probe-{pace}" + "-orbs" * orbs,
        "about": f"A short probe: {pace} aimed fire" + ", and orbs at the edges" * orbs + ".",
        "cap_s": PROBE_S,
        "fire": {"speed_multiplier": _BULLET_SPEEDS[pace]},
        "waves": waves,
        "rewards": rewards,
    }


SHORT_PROBES = {
    spec["name"]: spec
    for spec in (_probe(pace, orbs) for pace in _BULLET_SPEEDS for orbs in (True, False))
}
