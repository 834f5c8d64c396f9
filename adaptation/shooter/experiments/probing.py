"""Whether choosing each player's next probe reads them sooner than a fixed level does."""

from collections.abc import Mapping

import numpy as np

from adaptation.rounds import commit_round
from infra.digests import derive_seed, digest
from readers.materials import materials_for
from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.from_measures import trained_posterior
from readers.posterior.planning import best_next
from sim.contract import Session
from sim.lab import Lab

PROBES_PLAYED = 3


def compare_probes(lab: Lab) -> str:
    """Have the same players play chosen probes, each probe over and over, and the standard level once."""
    reader, count = trained_posterior(materials_for(lab)), lab.sizes.probed
    yields = {name: reader.trained.yields[name] for name in lab.game.short_probes}
    players = [digest(lab.seed, "probed", i) for i in range(count)]
    traits = {player: lab.random_traits(player) for player in players}

    def play(number: int, asked: Mapping[str, list[str]]) -> list[str]:
        sessions = [
            Session(
                lab.level(name), lab.policy(), traits[player], derive_seed(player, number), player
            )
            for names in asked.values()
            for player, name in zip(players, names, strict=True)
        ]
        return lab.play(f"probes, round {number}", sessions)

    with lab.run("probing", players=count, model=reader.model_id) as run:
        fixed = [*yields, lab.game.levels[0]]
        beliefs = BetaBeliefs(*np.ones((2, count * (len(fixed) + 1), len(lab.game.traits))))
        for number in range(PROBES_PLAYED):
            asked = {"chosen": best_next(yields, beliefs.take(slice(count)))}
            asked |= {name: [name] * count for name in (yields if number else fixed)}
            ids, arms = play(number, asked), np.repeat(list(asked), count).tolist()
            distinct, places = np.unique(
                ids, return_inverse=True
            )  # `chosen` repeats other arms' ids.
            latest = reader.beliefs(distinct.tolist()).beliefs.take(places)
            beliefs = beliefs.take(slice(len(ids))) + latest
            commit_round(lab, run, number, arms, players * len(asked), ids, beliefs)
            run.use(ids, "probing", arm=arms, round=[number] * len(ids))
    return run.id
