"""One game's models and players, as the warehouse held them at one moment."""

from pathlib import Path
from typing import NamedTuple

from adaptation.forecasting import SkillForecaster
from adaptation.knob import EXPERIMENT as SURFACE
from adaptation.outcomes import SessionOutcome, outcome_in, played_rows
from adaptation.service.choice_model import choice_reader, needs_reading
from adaptation.service.records import UNDATED, Dated
from adaptation.serving import KnobAdviser, adviser_for, knob_by_name
from readers.population.reading import BayesianReader
from readers.skill.attempts import load_attempts
from readers.skill.stored import latest_fit, load_model, prior_model
from sim.plugin.simulator import PlugIn
from warehouse import Workspace
from warehouse.events.forms import Stream
from warehouse.games.description import IMPORTED
from warehouse.logs.events import moved_through
from warehouse.query.decisions import columns_of
from warehouse.storage.runs import stored_game

_SURFACE_RUN = """SELECT arg_max(run_id, finished_at) AS run_id FROM runs
                  WHERE experiment = ? AND game = ? AND game_version = ?"""
_LAST_ATTEMPTS = """SELECT player_id, max(epoch(started_at) + t_s) AS time
                    FROM attempts JOIN sessions USING (session_id, game)
                    WHERE game = ? GROUP BY player_id HAVING time IS NOT NULL"""


class ServedGame(NamedTuple):
    through: dict[Stream, int]  # the last position of the event log that it includes
    forecaster: SkillForecaster
    last_attempts: dict[str, float]  # the time of each player's, if it has one
    has_attempts: bool
    is_fitted: bool  # whether the warehouse has a fit of its skill
    has_traits: bool  # whether any version of it has traits, besides skill
    adviser: KnobAdviser | None  # It has no histories, which are in `outcomes`.
    outcomes: dict[str, list[Dated[SessionOutcome]]]  # by player
    surface_run: str | None
    reader: BayesianReader | None  # of decisions, if the game's file was given
    needs_reading: bool  # whether that reader's fit is missing, unfinished or outgrown
    columns: dict[str, bool]  # as in `Game.columns`


def _outcomes(workspace: Workspace, name: str) -> dict[str, list[Dated[SessionOutcome]]]:
    outcomes: dict[str, list[Dated[SessionOutcome]]] = {}
    for row in played_rows(workspace, name):
        time = UNDATED if row["started"] is None else row["started"]
        outcomes.setdefault(row["player_id"], []).append(
            Dated(row["session_id"], time, outcome_in(row))
        )
    return outcomes


def _with_erased_fits(game: ServedGame, last: ServedGame) -> ServedGame:
    """Forgetting one player erases the fits that pooled everyone. The last ones serve until there are others."""
    if game.reader and last.reader and last.reader.population and not game.reader.population:
        game = game._replace(reader=last.reader)
    if game.adviser and last.adviser and not game.adviser.profiles:
        game = game._replace(adviser=game.adviser._replace(profiles=last.adviser.profiles))
    return game


def _loaded(path: Path, name: str, plug_in: PlugIn | None, last: ServedGame | None) -> ServedGame:
    workspace = Workspace(path)
    through, fit = moved_through(workspace, name), latest_fit(workspace, name)
    # `forget` erases the fit. The last one names nobody, and serves until there is another.
    model = load_model(workspace, fit) if fit else last.forecaster.model if last else prior_model()
    log, logs = load_attempts(workspace, name), stored_game(workspace, name, IMPORTED)
    knob = knob_by_name(path, name)
    surfaces = workspace.rows(_SURFACE_RUN, [SURFACE, name, knob.game.version]) if knob else []
    reader = choice_reader(path, plug_in) if plug_in and plug_in.player_models else None
    return ServedGame(
        through=through,
        forecaster=SkillForecaster(model, log),
        last_attempts=dict(
            zip(*workspace.arrow(_LAST_ATTEMPTS, [name]).to_pydict().values(), strict=True)
        ),
        has_attempts=bool(log.players),
        is_fitted=bool(fit),
        has_traits=bool(plug_in or workspace.rows("FROM traits WHERE game = ? LIMIT 1", [name])),
        adviser=adviser_for(workspace, knob, with_histories=False) if knob else None,
        outcomes=_outcomes(workspace, name) if knob else {},
        surface_run=surfaces[0]["run_id"] if surfaces else None,
        reader=reader,
        needs_reading=bool(reader and needs_reading(reader)),
        columns=columns_of(workspace, logs) if logs else {},
    )


def load_game(path: Path, name: str, plug_in: PlugIn | None, last: ServedGame | None) -> ServedGame:
    """It is loaded again if a batch of events was committed meanwhile, which would otherwise be counted twice."""
    while True:
        game = _loaded(path, name, plug_in, last)
        if game.through == moved_through(Workspace(path), name):
            return _with_erased_fits(game, last) if last else game
