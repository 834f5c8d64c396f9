"""Simulated players of one model, whose records are held in memory and never stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readers.checking.players import Replicate
from readers.population.model import Population
from readers.sampling.likelihood import PlayerRecord, traits_at
from readers.sampling.player_likelihood import PlayerLikelihood

_SEEDS = 2**40


class SimulatedSubjects(NamedTuple):
    """It is sent to the actors."""

    model: PlayerLikelihood
    population: Population
    replicate: Replicate

    def record(self, session_lengths: Sequence[int], rng: np.random.Generator) -> PlayerRecord:
        """Draw a player, and have them play sessions of these lengths."""
        player = self.population.simulate_player(len(session_lengths), rng)
        sessions = []
        for length, parameters in zip(session_lengths, player.by_session, strict=True):
            sessions += self.replicate(
                traits_at(self.model, parameters), length, int(rng.integers(_SEEDS))
            )
        return PlayerRecord(
            sessions, ["a simulated player"] * len(sessions), int(rng.integers(_SEEDS))
        )
