"""A duel of seven exchanges, which is won by taking most of them."""

import math

TRAITS = {"aim": {"about": "lands their blows", "range": (-1, 1)}}
CHALLENGE = {"measure": "won", "band": (0.55, 0.75)}


def play(traits, rng, log, difficulty=0.5):
    landed = 0
    for number in range(7):
        lunges = rng.random() < 0.5 + 0.4 * traits["aim"]
        log.decision(number, "exchange", ["lunge", "parry"], "lunge" if lunges else "parry")
        landed += rng.random() < 1 / (1 + math.exp(4 * (difficulty - 0.55) - traits["aim"]))
    return {"won": landed >= 4}
