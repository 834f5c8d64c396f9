"""Planted populations, fitted and read in memory, with no workspace."""

import numpy as np

from readers.population.fitting import fit_to_records
from readers.population.model import weight_of_priors
from readers.population.players import read_player
from readers.sampling.likelihood import PlayerRecord, traits_at
from readers.sampling.player_likelihood import PlayerLikelihood
from sim.contract import PlainLevel, Session
from sim.plugin.simulator import PlugIn
from tests.planted import REVERSAL

_PLUG_IN = PlugIn(REVERSAL)
REVERSAL_MODEL = PlayerLikelihood.under(_PLUG_IN.player_models["two-rates"], _PLUG_IN.game)


def planted_people(scores, sessions, session_sd, rng):
    """Records of the reversal task, from players with these traits on the normal scale."""

    def session(player):
        traits = traits_at(REVERSAL_MODEL, player + session_sd * rng.standard_normal(3))
        return Session(PlainLevel(), "two-rates", traits, int(rng.integers(2**40)))

    return [
        PlayerRecord(
            _PLUG_IN.decisions_of([session(player) for _ in range(sessions)]),
            [""] * sessions,
            int(rng.integers(2**40)),
        )
        for player in scores
    ]


def fitted(model, people, seed=0):
    return fit_to_records(model, people, seed).population


def read_under(model, population, people):
    """Draws × people × traits."""
    rng = np.random.default_rng(0)
    population = population.toward_priors(weight_of_priors(len(people)))
    draws = [read_player(model, population, one).traits.resampled(1000, rng) for one in people]
    return np.stack(draws, axis=1)
