"""Builds the `posterior` reader: an amortized posterior for measures, or a neural likelihood for choices alone."""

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

_VERSION = 2  # of the training and the stored form of a neural likelihood
# A neural likelihood learns from decisions, so it gets this many for each session that the preset asks for.
_DECISIONS_A_SESSION = 22
_FEWEST_SESSIONS = 300  # each is one draw of the traits, and the networks must see the whole prior


def reads_choices_alone(game: Game) -> bool:
    """Whether the neural likelihood is used on simulated sessions too.

    It is if the game has a `Player`, or if its sessions hold nothing that a log of decisions lacks.
    """
    returns_measures = any(
        not measure.choice and measure.name not in (game.clock, KNOB) for measure in game.measures
    )
    return bool(game.player_traits) or (any(game.session_lengths) and not returns_measures)


def _training_sessions(materials: Materials) -> int:
    if materials.options.train:
        return materials.options.train
    of_preset = materials.training_source.sessions
    mean_length = max(float(np.mean(materials.game.session_lengths or [0])), 1)
    enough = of_preset * _DECISIONS_A_SESSION // mean_length
    return int(np.clip(enough, _FEWEST_SESSIONS, of_preset))


def _with_neural_likelihood(materials: Materials) -> Reader:
    game = materials.game
    if not game.options_by_kind and not game.meets_logs:
        raise Unsuited(
            f"The simulator of {game.name} logs no decisions, so it cannot teach a reader of logs."
        )
    # The networks must not learn to rely on a column that the logs lack, or hold as another type.
    logged = columns_of(materials.workspace, materials.logs) if materials.logs else game.columns
    without = sorted(
        column for column, is_numeric in game.columns.items() if logged.get(column) != is_numeric
    )
    count = _training_sessions(materials)

    def fit(run: Run) -> NeuralLikelihood:
        ids = materials.play("training", count)
        run.use(ids, "train")
        return NeuralLikelihood.learn(materials, ids, without)

    recipe = digest("choices", _VERSION, game.name, game.version, materials.policy, without)
    settings = {"recipe": recipe, "sessions": count, "family": None}
    model_id, model = stored_or_fitted(materials, NeuralLikelihood, settings, fit)
    return BayesianReader(materials, model, posterior_set_up(materials), model_id)


@register(NAME, takes=["train", "test", "logs", "policy", "pool", "ablation"])
def _build(materials: Materials) -> Reader:
    if materials.options.train and materials.options.train < _FEWEST_SESSIONS:
        raise Unsuited(f"posterior fits networks, and needs --train {_FEWEST_SESSIONS} or more.")
    if materials.logs or reads_choices_alone(materials.game):
        if not materials.game.shows_offers:
            raise Unsuited(
                f"posterior reads {materials.game.name} by its choices among offers, which --ablation strips."
            )
        return _with_neural_likelihood(materials)
    if materials.options.pool is not None:
        raise Unsuited(f"Pooling applies only to the logs of {materials.game.name}: give --logs.")
    return trained_posterior(materials)
