"""Bringing one player's readings up to date, and showing them."""

from typing import Any

from flows.experiments.logs import check_player_models, read_any_logs
from infra.errors import PlaytellError
from infra.progress import note
from readers import profiles
from readers.choices.tendencies import player_responses, player_tendencies
from readers.inputs.cohorts import imported_sessions
from readers.materials import materials_for
from readers.posterior import profile as by_measures
from readers.posterior.reader import reads_choices_alone
from sim.admission import scored_traits
from sim.lab import Lab
from warehouse.games.description import IMPORTED
from warehouse.query.results import Result
from warehouse.report import player_text


def read_unread_people(lab: Lab) -> None:
    reader = profiles.reader_for_logs(materials_for(lab), lab.can_play)
    try:
        if unread := imported_sessions(lab.workspace, lab.game, reader):
            read_any_logs(lab, [reader], ids=unread)
        check_player_models(lab)
    except PlaytellError as error:
        note(f"No traits were read. {error}")


def profile_of(lab: Lab, player: str, precision: float) -> tuple[list[dict[str, Any]], Result]:
    """The rows behind a profile, and the profile as it is shown."""
    workspace, name, materials = lab.workspace, lab.game.name, materials_for(lab, any_stored=True)
    leanings, responses = [], []
    if profiles.is_in_logs(workspace, name, player):
        if lab.game.version != IMPORTED:
            read_unread_people(lab)
        leanings, responses = (
            of(workspace, name, player) for of in (player_tendencies, player_responses)
        )
    elif reads_choices_alone(lab.game):
        profiles.read_simulated_player(materials, player)
    else:
        reader = by_measures.read_player(materials, player, lambda: scored_traits(lab))
        rows = by_measures.profile(reader, player, precision)
        return rows, player_text.with_evidence(rows, precision)
    traits = profiles.traits_of(workspace, name, player)
    return traits + leanings + responses, player_text.among_others(
        traits, profiles.fits_of(workspace, name, player), leanings, responses
    )
