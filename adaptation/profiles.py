"""Profiles as users give them, and as readers have stored them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from infra.errors import PlaytellError
from infra.files import read_text
from readers.profiles import profile_rows
from sim.contract import check_traits
from warehouse import Workspace
from warehouse.games.description import Game

_MAX_BYTES = 100_000


def checked_profile(game: Game, values: Mapping[str, Any]) -> dict[str, float]:
    check_traits(game, values)
    missing = [trait for trait in game.trait_names if trait not in values]
    if missing:
        raise PlaytellError(f"The profile lacks {', '.join(missing)}. Give every trait.")
    return {trait: float(values[trait]) for trait in game.trait_names}


def read_profile(game: Game, path: Path) -> dict[str, float]:
    """Read a JSON object of trait names and values, or what `playtell profile --format json` prints."""
    try:
        content = json.loads(read_text(path, "profile", _MAX_BYTES))
        if isinstance(content, list):
            read = {row["trait"]: row["estimate"] for row in content[::-1] if "trait" in row}
            middling = {trait.name: float(trait.prior.at(0.5)) for trait in game.traits}
            content = {
                name: middling.get(name) if value is None else value for name, value in read.items()
            }
        return checked_profile(game, dict(content.items()))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise PlaytellError(
            f'The profile {path} must be JSON like {{"{game.trait_names[0]}": 0.8, ...}}.'
        ) from None


def stored_profiles(
    workspace: Workspace, game: Game, player: str | None = None
) -> dict[str, np.ndarray]:
    """Load the traits of one player, or of everyone in the logs, as quantiles.

    A trait that was never observed is at its median. Levels are tuned on the game's own players, so
    the profiles are those under its first policy.
    """
    profiles: dict[str, np.ndarray] = {}
    for row in profile_rows(workspace, game.name, player, game.policies[0]):
        if row["estimate"] is not None and row["trait"] in game.trait_names:
            place = game.trait_names.index(row["trait"])
            profile = profiles.setdefault(row["player_id"], np.full(len(game.traits), 0.5))
            profile[place] = np.clip(game.traits[place].prior.quantile_of(row["estimate"]), 0, 1)
    return profiles
