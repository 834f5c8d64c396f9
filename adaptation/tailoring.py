"""Making one level for one player, which is what `playtell generate` does."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adaptation.outcomes import SessionOutcome, load_histories, load_outcomes
from adaptation.profiles import checked_profile, read_profile, stored_profiles
from adaptation.tuning import LevelRequest, Tuner
from infra.errors import PlaytellError
from infra.progress import note
from readers.inputs.records import find_session
from readers.materials import materials_for
from readers.posterior.profile import session_traits
from readers.profiles import is_in_logs
from sim.lab import Lab


class PlayerBackground(NamedTuple):
    """What is known of the player for whom a level is to be made."""

    profile: np.ndarray | None
    history: list[SessionOutcome]
    player: str | None = None


def _of_player(tuner: Tuner, player: str, update: Callable[[Lab, str], object]) -> PlayerBackground:
    lab, game = tuner.lab, tuner.game
    history = load_histories(lab.workspace, game.name, player).get(player, [])
    made_choices = is_in_logs(lab.workspace, game.name, player)
    outcomes = "FROM imported_outcomes WHERE game = ? AND player_id = ? LIMIT 1"
    if made_choices or not lab.workspace.rows(outcomes, [game.name, player]):
        update(lab, player)
    if made_choices and not history:
        note(
            "No outcomes of theirs are known. Import with --difficulty and --measure to learn from those too."
        )
    return PlayerBackground(
        stored_profiles(lab.workspace, game, player).get(player), history, player
    )


def background_from(
    tuner: Tuner,
    update: Callable[[Lab, str], object],
    trait: Mapping[str, Any],
    profile: Path | None,
    player: str | None,
    session: str | None,
) -> PlayerBackground:
    """Gather it from whichever source was given. `update` brings a player's profile up to date."""
    lab, game = tuner.lab, tuner.game
    if player:
        return _of_player(tuner, player, update)
    if session:
        owner, read = session_traits(materials_for(lab, any_stored=True), session)
        session_id, _ = find_session(lab.workspace, session)
        outcomes = load_outcomes(lab.workspace, [session_id])
        return PlayerBackground(read, list(outcomes.values()), owner)
    traits = read_profile(game, profile) if profile else checked_profile(game, trait)
    return PlayerBackground(tuner.profile_of(traits), history=[])


def tailor(
    tuner: Tuner,
    background: PlayerBackground,
    difficulty: float | None,
    refine: bool | None,
    paced: bool,
) -> dict[str, Any]:
    """Make the level. One that is to have a given difficulty is refined, unless `refine` is False."""
    if paced and not tuner.can_pace:
        raise PlaytellError(f"The levels of {tuner.game.name} cannot be paced.")
    refine = bool(difficulty) if refine is None else refine
    if background.player:
        policies = tuner.lab.workspace.rows(
            "SELECT DISTINCT policy FROM sessions WHERE player_id = ?", [background.player]
        )
        families = {tuner.game.family_of(row["policy"]) for row in policies} or {tuner.family}
        tuner.family = families.pop() if len(families) == 1 else None
    profile = tuner.middling if background.profile is None else background.profile
    if not difficulty:
        advice = tuner.surface.advise(
            profile, background.history, profiled=background.profile is not None
        )
        difficulty = advice.difficulty
        if background.history:
            note(
                f"From {len(background.history):,} outcomes, their offset is {advice.offset:+.2f} (sd {advice.sd:.2f})."
            )
        if not advice.reachable:
            note(
                f"The band is out of reach for this player. Difficulty {difficulty:.2f} comes nearest."
            )
    return tuner.tailored(
        LevelRequest(
            profile,
            difficulty,
            tuner.lab.seed,
            paced=paced,
            refined=refine,
            player=background.player,
        )
    )
