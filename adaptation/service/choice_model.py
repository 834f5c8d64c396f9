"""Reading one player's decisions under a plug-in's `Player` and its stored population, as `read` would."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from adaptation.service.records import as_decision, by_session, dated, whole_record
from adaptation.service.upkeep import REFIT_GROWTH
from infra.actors.pool import InProcess
from infra.digests import derive_seed
from infra.errors import PlaytellError
from readers.choosing import build_reader
from readers.materials import materials_for
from readers.population.reading import BayesianReader
from readers.population.stored import population_members, under_population
from readers.sampling.likelihood import PlayerRecord
from readers.sampling.records import MOST_DECISIONS
from readers.situations.vocabulary import with_kinds
from sim.lab import Job, Lab
from sim.plugin.simulator import PlugIn
from warehouse import Workspace
from warehouse.events.forms import DECISIONS
from warehouse.events.log import LogEntry
from warehouse.query.decisions import Decision

_BEST_POLICY = """SELECT policy FROM _reader_ranks
                  WHERE game = ? AND reads_logs AND policy IN (SELECT unnest(?::TEXT[])) ORDER BY reader_rank LIMIT 1"""
# A plug-in that has no `play` gets a new version as the logs grow, with the same code.
_POPULATION = """
    SELECT run_id, try_cast(json_extract_string(settings, '$.players') AS BIGINT) AS players
    FROM _current_populations JOIN run_starts USING (run_id, game, game_version)
    WHERE game = ? AND reader_id = ? AND (game_version = ? OR ?) ORDER BY finished_at DESC LIMIT 1"""
# The comparison of models comes last, so a reading that was cut short lacks it.
_MODEL_CHECKS = (
    "FROM runs WHERE game = ? AND experiment = 'model-check' AND status = 'finished' LIMIT 1"
)
_FITTED_DECISIONS = """SELECT max(json_extract_string(settings, '$.decisions')::BIGINT) AS decisions
                       FROM run_starts WHERE run_id = ?"""


def choice_reader(path: Path, plug_in: PlugIn) -> BayesianReader:
    """Under the model with the most evidence and its latest population, or else under the priors. It fits nothing."""
    workspace, game = Workspace(path), plug_in.game
    best = workspace.rows(_BEST_POLICY, [game.name, list(game.policies)])
    lab = Lab(Job(workspace=path, policy=best[0]["policy"] if best else None), plug_in, InProcess())
    reader = build_reader("likelihood", materials_for(lab))
    assert isinstance(reader, BayesianReader)
    for fit in workspace.rows(
        _POPULATION, [game.name, reader.set_up.id, game.version, game.meets_logs]
    ):
        return under_population(reader, fit["run_id"], fit["players"])
    return reader


def needs_reading(reader: BayesianReader) -> bool:
    """Whether the logs lack a whole reading, or have outgrown the population that was fitted to them."""
    materials = reader.materials
    try:
        decisions = population_members(materials).size["decisions"]
    except PlaytellError:  # The game has nobody to read yet.
        return False
    is_checked = materials.workspace.rows(_MODEL_CHECKS, [materials.game.name])
    if not (reader.population and is_checked):
        return decisions > 0
    (fit,) = materials.workspace.rows(_FITTED_DECISIONS, [reader.population.run_id])
    return bool(decisions >= REFIT_GROWTH * (fit["decisions"] or 0))


def _sessions(
    reader: BayesianReader, player: str, entries: Sequence[LogEntry]
) -> dict[str, list[Decision]]:
    materials = reader.materials
    return whole_record(materials.workspace, materials.game.name, DECISIONS, player, entries)


def _weigh(reader: BayesianReader, sessions: Iterable[list[Decision]]) -> None:
    medians, options = (
        np.zeros((1, len(reader.model.priors))),
        reader.materials.game.options_by_kind,
    )
    for session in sessions:
        list(reader.model.of(with_kinds(session, options), "the session")(medians))


def check_choices(
    reader: BayesianReader, player: str, earlier: Sequence[LogEntry], new: Sequence[LogEntry]
) -> None:
    """Raise the error that reading these decisions would, since one that is stored would stop every later `read`.

    A `Player` may need what came before a decision, so one that fails alone is tried again in its whole session.
    """
    alone = by_session(dated(reader.materials.game.name, DECISIONS, new, as_decision))
    try:
        _weigh(reader, alone.values())
    except PlaytellError:
        whole = _sessions(reader, player, [*earlier, *new])
        _weigh(reader, (whole[session_id] for session_id in alone))


def read_choices(
    reader: BayesianReader, player: str, entries: Sequence[LogEntry]
) -> dict[str, dict[str, float]]:
    """`entries` are the player's decisions in the event log."""
    materials, game = reader.materials, reader.materials.game
    sessions = _sessions(reader, player, entries)
    own = [with_kinds(session, game.options_by_kind) for session in sessions.values()] or [[]]
    seed = derive_seed(materials.seed, next(iter(sessions), ""))
    record = PlayerRecord(own, ["the player"] * len(own), seed)
    if record.decisions > MOST_DECISIONS:
        raise PlaytellError(f"The player is over the limit of {MOST_DECISIONS:,} decisions.")
    summary = reader.summary_of(player, record)
    return {
        trait: {"estimate": float(mean), "lo": float(lo), "hi": float(hi)}
        for trait, mean, lo, hi in zip(
            reader.model.priors, summary.mean, summary.lo, summary.hi, strict=True
        )
    }
