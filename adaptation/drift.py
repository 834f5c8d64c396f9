"""Simulated players who change between rounds."""

from collections.abc import Mapping

from warehouse.games.description import Game
from warehouse.games.priors import SWEEP_MARGIN

KINDS = ("learner", "tiring", "sudden")
CHANGE_AT = 4  # the round in which a sudden player changes

# Ability is a trait's quantile, counted from the end at which the game is hardest for the player.
_GAP_KEPT = 0.9  # Each round, a learner closes a tenth of their gap to the top.
_ABILITY_KEPT = 0.92  # Each round, a tiring player keeps this share of their ability.
_SUDDEN_CHANGE = 0.4  # It is toward the middle, so that there is always room for it.


def _ability_at(kind: str, start: float, round_: int) -> float:
    if kind == "learner":
        return 1 - (1 - start) * _GAP_KEPT**round_
    if kind == "tiring":
        return start * _ABILITY_KEPT**round_
    if round_ < CHANGE_AT:
        return start
    return start + _SUDDEN_CHANGE if start < 0.5 else start - _SUDDEN_CHANGE


def _oriented(quantile: float, direction: int) -> float:
    """Turn a quantile into an ability, or back. With a direction of -1, it is mirrored."""
    return 0.5 + direction * (quantile - 0.5)


def traits_at(
    game: Game, kind: str, changing: Mapping[str, int], start: Mapping[str, float], round_: int
) -> dict[str, float]:
    """Give a player's traits in a round, where round 0 is calibration.

    Args:
        game: The game, for the traits' priors.
        kind: One of `KINDS`. A player of any other kind does not change.
        changing: The traits that change, each with 1 if more of it is abler, and -1 if less is.
        start: The player's traits in round 0.
        round_: The round.
    """
    traits = dict(start)
    if kind not in KINDS:
        return traits
    for trait in game.traits:
        if trait.name in changing:
            direction = changing[trait.name]
            at_start = _oriented(float(trait.prior.quantile_of(start[trait.name])), direction)
            quantile = _oriented(_ability_at(kind, at_start, round_), direction)
            traits[trait.name] = round(float(trait.prior.at(quantile, SWEEP_MARGIN)), 6)
    return traits
