"""The replay loop: play, read, update the profile, generate, and again."""

from typing import TYPE_CHECKING

import numpy as np

from adaptation.shooter import drift
from adaptation.shooter.experiments.arms import Player, orders_for, tiered_players
from adaptation.shooter.experiments.rounds import land_round, stored_round
from adaptation.shooter.experiments.surface import surface_of
from adaptation.shooter.levels import director_name, make_levels
from infra.digests import digest
from readers.materials import materials_for
from readers.posterior.beliefs import Beliefs
from readers.posterior.from_measures import trained_posterior
from sim.lab import Lab

if TYPE_CHECKING:
    from infra.llm.model import Model

_STEADY_ROUNDS = 4  # a steady player's profile has settled by then


def replay(
    lab: Lab, each: int | None = None, rounds: int | None = None, model: "Model | None" = None
) -> str:
    """`each` sets the players for every tier and every kind of change alike."""
    rounds = rounds or lab.sizes.rounds
    steady = each or lab.sizes.steady
    drifting = each or lab.sizes.drifting
    cast = [
        (kind, Player(digest(lab.seed, kind, i), lab.random_traits(kind, i)))
        for kind in drift.KINDS
        for i in range(drifting)
    ]
    cast += [("steady", player) for player in tiered_players(lab, "steady", steady)]
    reader, surface = trained_posterior(materials_for(lab)), surface_of(lab)
    settings = {"steady": steady, "drifting": drifting, "rounds": rounds, "model": reader.model_id}
    with lab.run("replay", director=director_name(model), **settings) as run:
        if model:
            model.charge_to(run.id)
        beliefs = Beliefs(*np.ones((2, len(cast), len(lab.game.traits))))
        for number in range(rounds + 1):
            if number > _STEADY_ROUNDS:
                cast = [(kind, player) for kind, player in cast if kind != "steady"]
                beliefs = beliefs.take(slice(len(cast)))
            kinds, names = [kind for kind, _ in cast], [player.id for _, player in cast]
            if stored := stored_round(lab, run, number, names):
                ids, beliefs = stored
            else:
                levels = [lab.level()] * len(cast)
                if number:
                    seeds = [player.seed("level", number) for _, player in cast]
                    orders = orders_for(lab, surface, beliefs.mean, seeds)
                    levels = make_levels(lab, f"round {number} levels", orders, model)
                sessions = [
                    Player(p.id, drift.traits_at(kind, p.traits, number)).playing(
                        lab, level, number
                    )
                    for (kind, p), level in zip(cast, levels, strict=True)
                ]
                ids = lab.play_all(f"round {number} sessions", sessions)
                beliefs = beliefs.updated(reader.beliefs(ids).beliefs)
                land_round(lab, run, number, kinds, names, ids, beliefs)
            run.use(ids, "replay", arm=kinds, round=[number] * len(ids))
    return run.id
