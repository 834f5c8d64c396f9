"""The likelihood of a plug-in's own `Player`: a softmax of the weights that it gives the options on offer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from readers.interface import OptionWeigher
from readers.sampling.likelihood import SessionLikelihood, log_softmax_at
from warehouse.games.description import Game
from warehouse.games.priors import Prior
from warehouse.query.decisions import Decision


class PlayerLikelihood(NamedTuple):
    player: OptionWeigher
    priors: dict[str, Prior]

    @classmethod
    def under(cls, player: OptionWeigher, game: Game) -> Self:
        """With the game's priors for the traits that this `Player` uses."""
        return cls(player, {t.name: t.prior for t in game.traits if t.name in player.traits})

    @property
    def widening(self) -> list[float]:
        """The likelihood is exact, so its intervals need none."""
        return [1.0] * len(self.priors)

    def log_weights(
        self, parameters: np.ndarray, session: Sequence[Decision], label: str
    ) -> Iterator[np.ndarray]:
        """Successive blocks of decisions × options × points, for parameters that are points × traits."""
        named = zip(self.priors.items(), parameters.T, strict=True)
        traits = {name: prior.at_scores(column) for (name, prior), column in named}
        return self.player.weigh_session(traits, session, label)

    def of(self, session: Sequence[Decision], label: str) -> SessionLikelihood:
        chosen = np.array([decision.offered.index(decision.chosen) for decision in session], int)

        def log_probabilities(parameters: np.ndarray) -> Iterator[np.ndarray]:
            start = 0
            for block in self.log_weights(parameters, session, label):
                end = start + len(block)
                yield log_softmax_at(block, chosen[start:end])
                start = end

        return log_probabilities
