"""Simulated players who change between rounds."""

from collections.abc import Mapping

KINDS = ("learner", "tiring", "sudden")
CHANGE_AT = 4  # the round in which a sudden player changes


def traits_at(kind: str, start: Mapping[str, float], round_: int) -> dict[str, float]:
    """Round 0 is calibration. A `steady` player never changes."""
    traits = dict(start)
    for trait in ("dodge", "skill") if kind == "learner" else ():
        traits[trait] = 1 - (1 - traits[trait]) * 0.9**round_
    for trait in ("dodge", "aggression") if kind == "tiring" else ():
        traits[trait] *= 0.92**round_
    for trait in ("dodge", "collector") if kind == "sudden" and round_ >= CHANGE_AT else ():
        traits[trait] += 0.4 if traits[trait] < 0.5 else -0.4
    return {trait: round(value, 6) for trait, value in traits.items()}
