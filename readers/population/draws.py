"""The stored posterior draws of a game's people and population, in the form that ArviZ takes."""

from typing import Any

import numpy as np

from infra.errors import PlaytellError
from readers.population.reading import STORED_PLAYER_DRAWS
from readers.population.stored import load_parameters, moments_in_units
from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.storage.runs import stored_game

_HALVES = 2  # ArviZ's diagnostics need two chains, so the one chain is given as its two halves
_DIMENSIONS = ("chain", "draw", "player")
_READER = """
    SELECT reader_id, game_version, run_id AS population_run
    FROM _reader_ranks LEFT JOIN _shown_populations USING (game, reader_id)
    WHERE game = $1 AND reads_logs AND coalesce(reader_id = $2, true) ORDER BY reader_rank LIMIT 1"""
_DRAWS = "FROM _current_draws WHERE game = ? AND reader_id = ? ORDER BY trait, player_id"


def _variable(draws: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """From draws, or draws × players."""
    halves = draws.astype(float).reshape(_HALVES, -1, *draws.shape[1:])
    return _DIMENSIONS[: halves.ndim], halves


def _of_population(
    workspace: Workspace, run_id: str, game: Game, traits: list[str]
) -> dict[str, Any]:
    population = load_parameters(workspace, run_id, traits)
    if not population.is_fitted:
        return {}
    population = population.thinned(STORED_PLAYER_DRAWS)
    variables: dict[str, Any] = {}
    for column, name in enumerate(traits):
        prior = game.traits[game.trait_names.index(name)].prior
        mean, sd = moments_in_units(population, column, prior)
        variables |= {f"{name}_mean": _variable(mean), f"{name}_sd": _variable(sd)}
    pairs = zip(*np.triu_indices(len(traits), 1), population.correlations.T, strict=True)
    return variables | {f"corr_{traits[a]}_{traits[b]}": _variable(draws) for a, b, draws in pairs}


def posterior_draws(workspace: Workspace, name: str, reader_id: str | None) -> Any:
    """Those of the named reader, or else of the best one."""
    try:
        import arviz
        import xarray
    except ImportError:
        raise PlaytellError("This needs ArviZ: pip install 'playtell[arviz]'") from None
    readers = workspace.rows(_READER, [name, reader_id])
    rows = workspace.arrow(_DRAWS, [name, readers[0]["reader_id"] if readers else None])
    if not len(rows):
        raise PlaytellError(
            f"No draws of {reader_id or name} are stored. They come from `read --logs`, with likelihood or posterior."
        )
    game = stored_game(workspace, name, readers[0]["game_version"])
    assert game
    players, traits = rows["player_id"].unique().to_pylist(), rows["trait"].unique().to_pylist()
    draws = np.stack(rows["draws"].to_numpy()).reshape(len(traits), len(players), -1)
    variables = {
        f"{trait}_" if trait in _DIMENSIONS else trait: _variable(own.T)
        for trait, own in zip(traits, draws, strict=True)
    }
    if run_id := readers[0]["population_run"]:
        variables |= _of_population(workspace, run_id, game, traits)
    labels = np.arange(_HALVES), np.arange(STORED_PLAYER_DRAWS // _HALVES), players
    posterior = xarray.Dataset(variables, dict(zip(_DIMENSIONS, labels, strict=True)))
    # ArviZ takes a DataTree from version 1, which needs Python 3.12, and InferenceData before that.
    convert = getattr(arviz, "convert_to_datatree", None) or arviz.convert_to_inference_data
    return convert(posterior)
