"""One game's models and players, as the warehouse held them at one moment."""

from pathlib import Path
from typing import NamedTuple

from adaptation.forecasting import SkillForecaster
from adaptation.knob import EXPERIMENT as SURFACE
from adaptation.service.choice_model import choice_reader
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


class ServedGame(NamedTuple):
    through: dict[Stream, int]  # the last position of the event log that it includes
    forecaster: SkillForecaster
    has_attempts: bool
    is_fitted: bool  # whether the warehouse has a fit of its skill
    has_traits: bool  # whether any version of it has traits, besides skill
    adviser: KnobAdviser | None
    surface_run: str | None
    reader: BayesianReader | None  # of decisions, if the game's file was given
    columns: dict[str, bool]  # as in `Game.columns`


def _loaded(path: Path, name: str, plug_in: PlugIn | None, last: ServedGame | None) -> ServedGame:
    workspace = Workspace(path)
    through, fit = moved_through(workspace, name), latest_fit(workspace, name)
    # `forget` erases the fit. The last one names nobody, and serves until there is another.
    model = load_model(workspace, fit) if fit else last.forecaster.model if last else prior_model()
    log, logs = load_attempts(workspace, name), stored_game(workspace, name, IMPORTED)
    knob = knob_by_name(path, name)
    surfaces = workspace.rows(_SURFACE_RUN, [SURFACE, name, knob.game.version]) if knob else []
    return ServedGame(
        through=through,
        forecaster=SkillForecaster(model, log),
        has_attempts=bool(log.players),
        is_fitted=bool(fit),
        has_traits=bool(plug_in or workspace.rows("FROM traits WHERE game = ? LIMIT 1", [name])),
        adviser=adviser_for(workspace, knob) if knob else None,
        surface_run=surfaces[0]["run_id"] if surfaces else None,
        reader=choice_reader(path, plug_in) if plug_in and plug_in.player_models else None,
        columns=columns_of(workspace, logs) if logs else {},
    )


def load_game(path: Path, name: str, plug_in: PlugIn | None, last: ServedGame | None) -> ServedGame:
    """It is loaded again if a batch of events was committed meanwhile, which would otherwise be counted twice."""
    while True:
        game = _loaded(path, name, plug_in, last)
        if game.through == moved_through(Workspace(path), name):
            return game
