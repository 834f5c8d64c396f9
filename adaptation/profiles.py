"""Profiles as users give them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from infra.files import read_text
from sim.contract import check_traits
from warehouse.games.description import Game

_MAX_BYTES = 100_000


def checked_profile(game: Game, values: Mapping[str, Any]) -> dict[str, float]:
    for name, value in values.items():
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise PlaytellError(f"Trait {name} must be a number from 0 to 1, not {value!r}.")
    check_traits(game, values)
    if missing := [trait for trait in game.trait_names if trait not in values]:
        raise PlaytellError(f"The profile lacks {', '.join(missing)}. Give every trait.")
    return {trait: float(values[trait]) for trait in game.trait_names}


def read_profile(game: Game, path: Path) -> dict[str, float]:
    """An object of trait names and values, or what `playtell profile --format json` prints."""
    try:
        content = json.loads(read_text(path, "profile", _MAX_BYTES))
        if isinstance(content, list):
            content = {
                row["trait"]: 0.5 if row["estimate"] is None else row["estimate"] for row in content
            }
        return checked_profile(game, dict(content.items()))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise PlaytellError(
            f'The profile {path} must be JSON like {{"dodge": 0.8, ...}}.'
        ) from None
