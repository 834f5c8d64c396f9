"""Simulated players who change between rounds."""

from collections.abc import Mapping

from warehouse.games.description import Game
from warehouse.games.priors import SWEEP_MARGIN

KINDS = ("learner", "tiring", "sudden")
CHANGE_AT = 4  # the round in which a sudden player changes


def _changed(kind: str, ability: float, round_: int) -> float:
    if kind == "learner":
        return 1 - (1 - ability) * 0.9**round_
    if kind == "tiring":
        return ability * 0.92**round_
    return ability + (0.4 if ability < 0.5 else -0.4) * (round_ >= CHANGE_AT)


def traits_at(
    game: Game, kind: str, changing: Mapping[str, int], start: Mapping[str, float], round_: int
) -> dict[str, float]:
    """Round 0 is calibration. Traits move as quantiles, from the top if `changing` has -1 for them."""
    traits = dict(start)
    for trait in (one for one in game.traits if one.name in changing and kind in KINDS):
        way, quantile = changing[trait.name], float(trait.prior.quantile_of(start[trait.name]))
        ability = _changed(kind, 0.5 + way * (quantile - 0.5), round_)
        traits[trait.name] = round(
            float(trait.prior.at(0.5 + way * (ability - 0.5), SWEEP_MARGIN)), 6
        )
    return traits
