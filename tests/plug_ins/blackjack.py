"""Hands of a simple blackjack. It has no Player, so there is no likelihood."""

import math

TRAITS = {
    "nerve": {"about": "hits on high totals", "signature": "turn:hit", "direction": 1},
    "tilt": {"about": "hits more after a loss", "signature": "hit_gap", "direction": 1},
}


def play(traits, rng, log):
    lost, hits = 0, {0: [], 1: []}
    for hand in range(60):
        total = int(rng.integers(12, 19))
        while total <= 21:
            urge = 0.5 * (13 + 5 * traits["nerve"] - total) + 3 * (traits["tilt"] - 0.5) * (
                2 * lost - 1
            )
            hit = rng.random() < 1 / (1 + math.exp(-urge))
            log.decision(
                hand, "turn", ["hit", "stick"], "hit" if hit else "stick", total=total, lost=lost
            )
            hits[lost].append(hit)
            if not hit:
                break
            total += int(rng.integers(1, 11))
        lost = int(total > 21 or total < rng.integers(14, 20))
    gap = sum(hits[1]) / len(hits[1]) - sum(hits[0]) / len(hits[0]) if hits[1] else None
    return {"hit_gap": gap}
