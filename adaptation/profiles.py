"""Profiles as users give them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from infra.files import read_text
from readers.materials import materials_for
from readers.posterior.profile import player_traits, session_traits
from sim.contract import check_traits
from sim.lab import Lab
from warehouse.games.description import Game

_MAX_BYTES = 100_000


def checked_profile(game: Game, values: Mapping[str, Any]) -> dict[str, float]:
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


def given_profile(
    lab: Lab,
    trait: Mapping[str, Any],
    profile: Path | None,
    player: str | None,
    session: str | None,
) -> tuple[str | None, dict[str, float]]:
    """Whose profile it is, if anyone's, and its traits, from whichever source was given."""
    if player:
        return player, player_traits(materials_for(lab, any_stored=True), player)
    if session:
        return session_traits(materials_for(lab, any_stored=True), session)
    return None, read_profile(lab.game, profile) if profile else checked_profile(lab.game, trait)
