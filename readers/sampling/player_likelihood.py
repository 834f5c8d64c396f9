"""The likelihood of a plug-in's own `Player`: a softmax of the weights that it gives the options on offer.

If the `Player` has a `log_density`, the density of each result, such as a response time, multiplies that.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from readers.interface import OptionWeigher
from readers.sampling.likelihood import RULED_OUT, SessionLikelihood, log_softmax_at
from warehouse.games.description import Game
from warehouse.games.priors import Prior
from warehouse.query.decisions import Decision


class PlayerLikelihood(NamedTuple):
    player: OptionWeigher
    priors: dict[str, Prior]
    counts_results: bool = False  # whether the densities of results are part of it
    is_redundant: bool = False

    @classmethod
    def under(cls, player: OptionWeigher, game: Game) -> Self:
        """With the game's priors for the traits that this `Player` uses."""
        priors = {t.name: t.prior for t in game.traits if t.name in player.traits}
        return cls(player, priors, player.has_density)

    @property
    def of_choices_alone(self) -> Self:
        return self._replace(counts_results=False)

    @property
    def widening(self) -> list[float]:
        """The likelihood is exact, so its intervals need none."""
        return [1.0] * len(self.priors)

    def in_units(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        """Each trait's values, for parameters that are points × traits."""
        named = zip(self.priors.items(), parameters.T, strict=True)
        return {name: prior.at_scores(column) for (name, prior), column in named}

    def log_weights(
        self, parameters: np.ndarray, session: Sequence[Decision], label: str
    ) -> Iterator[np.ndarray]:
        """Successive blocks of decisions × options × points."""
        return self.player.weigh_session(self.in_units(parameters), session, label)

    def scored_results(self, session: Sequence[Decision], label: str) -> int:
        """How many of the session's results have a density."""
        medians = self.in_units(np.zeros((1, len(self.priors))))
        blocks = self.player.weigh_with_densities(medians, session, label)
        return sum(one is not None for _, densities in blocks for one in densities)

    def _blocks(
        self, parameters: np.ndarray, session: Sequence[Decision], label: str
    ) -> Iterator[tuple[np.ndarray, list[np.ndarray | None]]]:
        if self.counts_results:
            return self.player.weigh_with_densities(self.in_units(parameters), session, label)
        return ((block, []) for block in self.log_weights(parameters, session, label))

    def of(self, session: Sequence[Decision], label: str) -> SessionLikelihood:
        chosen = np.array([decision.offered.index(decision.chosen) for decision in session], int)

        def log_probabilities(parameters: np.ndarray) -> Iterator[np.ndarray]:
            start = 0
            for block, densities in self._blocks(parameters, session, label):
                end = start + len(block)
                terms = log_softmax_at(block, chosen[start:end])
                for row, density in enumerate(densities):
                    if density is not None:
                        terms[row] += np.maximum(density, RULED_OUT)
                yield terms
                start = end

        return log_probabilities
