"""Checking that the logs have the columns that a `Player` asks for.

A `Player` may allow for a gap in a column, as one from `discover` does. It then cannot tell a column that was never
imported from one that is blank, and would be fitted as if nothing had happened there.
"""

from collections.abc import Sequence

import numpy as np

from infra.errors import PlaytellError
from infra.progress import note
from readers.population.reading import BayesianReader
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.sampling.records import CohortRecords
from readers.situations.mismatches import names_in_role, quoted_names
from readers.situations.vocabulary import with_kinds
from warehouse.query.decisions import ANY_NAME, AskedNames, Decision, columns_of, load_decisions

_SESSIONS_TRIED = 50
_DECISIONS_TRIED = 200  # of each of those sessions, for the names that are looked up


def _some_sessions(reader: BayesianReader, members: CohortRecords) -> list[list[Decision]]:
    materials, cohort = reader.materials, members.sampled(_SESSIONS_TRIED).cohort
    loaded = load_decisions(materials.workspace, cohort.game, cohort.session_ids)
    return [with_kinds(one, materials.game.options_by_kind) for one in loaded.sessions()]


def _names_asked(model: PlayerLikelihood, sessions: Sequence[list[Decision]]) -> AskedNames:
    medians = model.in_units(np.zeros((1, len(model.priors))))
    return model.player.names_asked(medians, [own[:_DECISIONS_TRIED] for own in sessions])


def idle_columns(reader: BayesianReader, members: CohortRecords) -> set[str]:
    """The state and attributes that `play` never gives and the `Player` never asks for, such as a group's name."""
    assert isinstance(reader.model, PlayerLikelihood)
    asked = _names_asked(reader.model, _some_sessions(reader, members)).state
    if ANY_NAME in asked:
        return set()
    materials = reader.materials
    unplayed = (
        columns_of(materials.workspace, members.cohort.game).keys() - materials.game.columns.keys()
    )
    return {*names_in_role(unplayed, "state"), *names_in_role(unplayed, "attr")} - asked


def _check_names(
    model: PlayerLikelihood, sessions: Sequence[list[Decision]], columns: Sequence[str], game: str
) -> None:
    asked = _names_asked(model, sessions)
    state, results = asked.state - {ANY_NAME}, asked.results - {ANY_NAME}
    absent_state = state - {*names_in_role(columns, "state"), *names_in_role(columns, "attr")}
    logged_results = names_in_role(columns, "result")
    absent_results = results - {*logged_results}
    if results and absent_results == results:
        raise PlaytellError(
            f"The Player learns from the result {quoted_names(sorted(results))}, which the logs of {game} lack. "
            "Import that column with --result, or take it out of the Player."
        )
    if asked.results and not logged_results:
        note(
            f"Warning: the Player looks for results, and the logs of {game} have none. See --result."
        )
    for names, options in ((absent_state, "--state or --attr"), (absent_results, "--result")):
        if names:
            note(
                f"Warning: the Player asks for {quoted_names(sorted(names))}, which the logs of {game} lack, "
                f"so it does without. A log gives that with {options}."
            )


def check_columns(reader: BayesianReader, members: CohortRecords) -> None:
    model, materials = reader.model, reader.materials
    if not (isinstance(model, PlayerLikelihood) and members):
        return
    cohort, sessions = members.cohort, _some_sessions(reader, members)
    _check_names(
        model, sessions, list(columns_of(materials.workspace, cohort.game)), cohort.game.name
    )
    if model.counts_results and not any(model.scored_results(one, "a person") for one in sessions):
        raise PlaytellError(
            f"The Player's log_density scores nothing in the logs of {cohort.game.name}. "
            "Import the column that it asks for with --result."
        )
