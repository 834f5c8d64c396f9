"""The `likelihood` reader: the posterior under a plug-in's own `Player`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from readers.interface import Materials, Reader
from readers.likelihood.fitting import SessionLikelihood, log_chances
from readers.population.reading import BayesianReader
from readers.registry import Unsuited, register
from warehouse.games.description import Game
from warehouse.games.priors import Prior
from warehouse.query.decisions import Decision


class PlayerModel(Protocol):
    """How likely each option was, for many candidate players at once. `flows` hands one in."""

    @property
    def traits(self) -> tuple[str, ...]: ...

    def weigh_session(
        self, traits: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
    ) -> Iterator[np.ndarray]:
        """Log-weights less their largest, as successive blocks of decisions × options × candidates."""


class PlayerLikelihood(NamedTuple):
    player: PlayerModel
    priors: dict[str, Prior]

    @classmethod
    def under(cls, player: PlayerModel, game: Game) -> Self:
        return cls(player, {t.name: t.prior for t in game.traits if t.name in player.traits})

    @property
    def widening(self) -> list[float]:
        return [1.0] * len(self.priors)

    def weights(
        self, scores: np.ndarray, session: Sequence[Decision], whose: str
    ) -> Iterator[np.ndarray]:
        named = zip(self.priors.items(), scores.T, strict=True)
        return self.player.weigh_session(
            {n: prior.at_scores(one) for (n, prior), one in named}, session, whose
        )

    def of(self, session: Sequence[Decision], whose: str) -> SessionLikelihood:
        slots = np.array([decision.offered.index(decision.chosen) for decision in session], int)

        def blocks(scores: np.ndarray) -> Iterator[np.ndarray]:
            done = 0
            for block in self.weights(scores, session, whose):
                yield log_chances(block, slots[done : (done := done + len(block))])

        return blocks


@register("likelihood", takes=["test", "logs", "policy", "pool"])
def _build(materials: Materials) -> Reader:
    game = materials.game
    if not materials.player_model:
        fix = "Give its file: --game FILE.py." if game.player_traits else "Use --reader posterior."
        raise Unsuited(f"likelihood needs the code of a Player for {game.name}. {fix}")
    set_up = materials.set_up("likelihood", "nothing", materials.pooling_label)
    return BayesianReader(materials, PlayerLikelihood.under(materials.player_model, game), set_up)
