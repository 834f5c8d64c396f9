"""Reading one player's decisions under a plug-in's `Player` and its stored population, as `read` would."""

from collections.abc import Sequence
from pathlib import Path

from adaptation.service.recent import as_decision, by_session
from infra.actors.pool import InProcess
from infra.digests import derive_seed
from infra.errors import PlaytellError
from readers.choosing import build_reader
from readers.materials import materials_for
from readers.population.reading import BayesianReader
from readers.population.stored import under_population
from readers.sampling.likelihood import PlayerRecord
from readers.sampling.records import MOST_DECISIONS
from readers.situations.vocabulary import with_kinds
from sim.lab import Job, Lab
from sim.plugin.simulator import PlugIn
from warehouse import Workspace
from warehouse.events.forms import DECISIONS
from warehouse.events.log import LogEntry
from warehouse.games.description import IMPORTED
from warehouse.logs.events import moved_through
from warehouse.query.decisions import Decision, load_decisions
from warehouse.storage.runs import stored_game

_BEST_POLICY = """SELECT policy FROM _reader_ranks
                  WHERE game = ? AND reads_logs AND policy IN (SELECT unnest(?::TEXT[])) ORDER BY reader_rank LIMIT 1"""
# A plug-in that has no `play` gets a new version as the logs grow, with the same code.
_POPULATION = """
    SELECT run_id, try_cast(json_extract_string(settings, '$.players') AS BIGINT) AS players
    FROM _current_populations JOIN run_starts USING (run_id, game, game_version)
    WHERE game = ? AND reader_id = ? AND (game_version = ? OR ?) ORDER BY finished_at DESC LIMIT 1"""
_SESSIONS = """SELECT session_id FROM sessions JOIN imported_sessions USING (session_id)
               SEMI JOIN _choice_sessions USING (session_id)
               WHERE game = ? AND player_id = ? ORDER BY started_at NULLS FIRST, position"""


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


def _stored_sessions(
    workspace: Workspace, game: str, player: str
) -> tuple[dict[str, list[Decision]], int]:
    """The player's decisions by session, and the last position of the event log that they include."""
    while True:
        through = moved_through(workspace, game).get(DECISIONS, 0)
        ids = [row["session_id"] for row in workspace.rows(_SESSIONS, [game, player])]
        logs = stored_game(workspace, game, IMPORTED) if ids else None
        sessions = load_decisions(workspace, logs, ids).sessions() if logs else []
        if through == moved_through(workspace, game).get(DECISIONS, 0):
            return dict(zip(ids, sessions, strict=True)), through


def read_choices(
    reader: BayesianReader, player: str, entries: Sequence[LogEntry]
) -> dict[str, dict[str, float]]:
    """`entries` are the player's decisions in the event log, of which some may be in the warehouse by now."""
    materials, game = reader.materials, reader.materials.game
    sessions, through = _stored_sessions(materials.workspace, game.name, player)
    recent = by_session(game.name, [entry for entry in entries if entry.position > through])
    for session_id, events in recent.items():
        sessions.setdefault(session_id, []).extend(map(as_decision, events))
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
