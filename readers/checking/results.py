"""Checking that the logs have the results that a `Player`'s `log_density` asks for."""

from infra.errors import PlaytellError
from readers.population.reading import BayesianReader
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.sampling.records import CohortRecords
from readers.situations.vocabulary import with_kinds
from warehouse.query.decisions import load_decisions

_SESSIONS_TRIED = 50


def check_results_are_scored(reader: BayesianReader, members: CohortRecords) -> None:
    """A missing result has no density, so a column that was never imported would otherwise pass unnoticed."""
    model = reader.model
    if not (isinstance(model, PlayerLikelihood) and model.counts_results and members):
        return
    cohort = members.sampled(_SESSIONS_TRIED).cohort
    sessions = load_decisions(
        reader.materials.workspace, cohort.game, cohort.session_ids
    ).sessions()
    options = reader.materials.game.options_by_kind
    if not any(model.scored_results(with_kinds(one, options), "a person") for one in sessions):
        raise PlaytellError(
            f"The Player's log_density scores nothing in the logs of {cohort.game.name}. "
            "Import the column that it asks for with --result."
        )
