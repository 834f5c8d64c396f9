"""Bringing one player's readings up to date, and showing them."""

from typing import Any

from flows.experiments.logs import LOGS, update_readings
from flows.experiments.unread import read_new_attempts
from infra.errors import PlaytellError
from infra.progress import note
from readers import profiles
from readers.choices.tendencies import player_responses, player_tendencies
from readers.choosing import build_reader, default_reader
from readers.inputs.cohorts import imported_sessions, sessions_of
from readers.interface import Cohort, Materials
from readers.materials import materials_for
from readers.posterior import profile as by_measures
from readers.posterior.from_measures import PosteriorReader
from readers.posterior.reader import reads_choices_alone
from readers.scoring import keep
from sim.admission import scored_traits
from sim.lab import Lab
from warehouse.games.description import IMPORTED
from warehouse.query.results import Result
from warehouse.report.findings import profiles as profile_text


def read_unread_people(lab: Lab) -> None:
    """Without the plug-in's file, its model cannot read, and the stored profiles stand."""
    if lab.game.player_traits and not lab.simulator.player_models:
        reader = profiles.best_reader(lab.workspace, lab.game.name)
        if not reader or imported_sessions(lab.workspace, lab.game, reader):
            note(
                f"Some sessions are unread. To read them, give {lab.game.name}'s file: --game FILE.py."
            )
        return
    try:
        update_readings(lab, only_unread=True)
    except PlaytellError as error:
        note(f"No traits were read. {error}")


def _read_simulated_player(lab: Lab, materials: Materials, player: str) -> None:
    """Read all of a simulated player's sessions together, unless the default reader has."""
    game, name = materials.game, default_reader(materials)
    ids = sessions_of(lab.workspace, game, player)
    done = (
        "FROM profiles WHERE game = ? AND player_id = ? AND reader_id = ? AND sessions = ? LIMIT 1"
    )
    if not lab.workspace.rows(done, [game.name, player, name, len(ids)]):
        reader, cohort = build_reader(name, materials), Cohort(game, [ids], [player])
        with lab.run("profile", sessions=len(ids), reader=name) as run:
            run.use(ids, "profile")
            keep(run, game, reader.set_up, "profile", cohort, reader.read(cohort))


def update_profile(lab: Lab, player: str) -> PosteriorReader | None:
    """Read whatever of the player's is unread. It returns the reader, if that reads measures."""
    materials = materials_for(lab, any_stored=True)
    if profiles.is_in_logs(lab.workspace, lab.game.name, player):
        read_new_attempts(lab)
        if lab.game.version != IMPORTED:
            read_unread_people(lab)
    elif reads_choices_alone(lab.game):
        _read_simulated_player(lab, materials, player)
    else:
        return by_measures.read_player(materials, player, lambda: scored_traits(lab))
    return None


def profile_of(lab: Lab, player: str, precision: float) -> tuple[list[dict[str, Any]], Result]:
    """The rows behind a profile, and the profile as it is shown."""
    if reader := update_profile(lab, player):
        rows = by_measures.profile(reader, player, precision)
        return rows, profile_text.with_evidence(rows, precision)
    whose = lab.workspace, lab.game.name, player
    intercepts, slopes = [], []
    if profiles.is_in_logs(*whose) and LOGS.holds(lab):
        intercepts, slopes = player_tendencies(*whose), player_responses(*whose)
    traits = profiles.among_others(*whose)
    distances = profile_text.distances_from_typical(*whose)
    shown = profile_text.among_others(
        traits, profiles.fits_of(*whose), intercepts, slopes, distances
    )
    return traits + intercepts + slopes, shown
