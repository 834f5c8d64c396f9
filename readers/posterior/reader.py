"""Which form of the posterior reader suits a game: the one that sees measures, or the one that sees choices."""

import numpy as np

from infra.digests import digest
from readers.interface import Materials, Reader
from readers.population.reading import BayesianReader
from readers.posterior.from_measures import NAME, posterior_set_up, trained_posterior
from readers.posterior.neural_likelihood import NeuralLikelihood
from readers.posterior.storage import stored_or_fitted
from readers.registry import Unsuited, register
from warehouse.games.description import KNOB, Game
from warehouse.query.decisions import columns_of
from warehouse.storage.runs import Run

_VERSION = 2  # of the recipe and the stored form of a learnt likelihood
_DECISIONS_A_SESSION, _FEWEST_SESSIONS = 22, 300  # for each session that the preset asks for


def reads_choices_alone(game: Game) -> bool:
    """Whether a simulated session of it has nothing to offer that a log lacks."""
    returned = any(
        not measure.choice and measure.name not in (game.clock, KNOB) for measure in game.measures
    )
    return bool(game.player_traits) or (any(game.session_lengths) and not returned)


def _from_choices(materials: Materials) -> Reader:
    game, most = materials.game, materials.training_source.sessions
    if not game.options_by_kind and not game.meets_logs:
        raise Unsuited(
            f"The simulator of {game.name} logs no decisions, so it cannot teach a reader of logs."
        )
    logged = columns_of(materials.workspace, materials.logs) if materials.logs else game.columns
    without = sorted(
        column for column, numeric in game.columns.items() if logged.get(column) != numeric
    )
    length = max(float(np.mean(game.session_lengths or [0])), 1)
    count = materials.options.train or int(
        np.clip(most * _DECISIONS_A_SESSION // length, _FEWEST_SESSIONS, most)
    )

    def fit(run: Run) -> NeuralLikelihood:
        run.use(ids := materials.play("training", count), "train")
        return NeuralLikelihood.learn(materials, ids, without)

    recipe = digest("choices", _VERSION, game.name, game.version, materials.policy, without)
    settings = {"recipe": recipe, "sessions": count, "family": None}
    model_id, model = stored_or_fitted(materials, NeuralLikelihood, settings, fit)
    return BayesianReader(materials, model, posterior_set_up(materials), model_id)


@register(NAME, takes=["train", "test", "logs", "policy", "pool", "ablation"])
def _build(materials: Materials) -> Reader:
    if (materials.options.train or _FEWEST_SESSIONS) < _FEWEST_SESSIONS:
        raise Unsuited(f"posterior fits networks, and needs --train {_FEWEST_SESSIONS} or more.")
    if materials.logs or reads_choices_alone(materials.game):
        if not materials.game.shows_offers:
            raise Unsuited(
                f"posterior reads {materials.game.name} by its choices among offers, which --ablation strips."
            )
        return _from_choices(materials)
    if materials.options.pool is not None:
        raise Unsuited(f"Pooling applies only to the logs of {materials.game.name}: give --logs.")
    return trained_posterior(materials)
