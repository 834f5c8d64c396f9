"""Storing what is known of each player after each round."""

from collections.abc import Sequence

import numpy as np

from adaptation.response_surface import DifficultyAdvice
from adaptation.tuning import ReturningPlayer
from readers.posterior.beliefs import BetaBeliefs
from sim.lab import Lab
from warehouse.storage.batches import table_of
from warehouse.storage.runs import Run


def commit_round(
    lab: Lab,
    run: Run,
    number: int,
    arms: Sequence[str],
    players: Sequence[str],
    session_ids: Sequence[str],
    beliefs: BetaBeliefs,
    truth: np.ndarray | None = None,
) -> None:
    """Store the players' profiles after a round, at once, so that a run can be followed as it goes.

    `truth` has their true traits as quantiles. The table `truth` has them in their own units.
    """
    traits = lab.game.played_by(lab.policy()).trait_names
    if truth is not None:
        run.add(
            "round_truths",
            session_id=np.repeat(session_ids, len(traits)),
            trait=traits * len(players),
            quantile=truth.ravel(),
        )
    profiles = table_of(
        "round_profiles",
        run_id=run.id,
        round=[number] * beliefs.alpha.size,
        arm=np.repeat(arms, len(traits)),
        player_id=np.repeat(players, len(traits)),
        session_id=np.repeat(session_ids, len(traits)),
        trait=traits * len(players),
        alpha=beliefs.alpha.ravel(),
        beta=beliefs.beta.ravel(),
    )
    done = table_of("run_rounds", run_id=run.id, round=[number])
    lab.writer.land_tables(run_rounds=done, round_profiles=profiles)


def add_tiers(
    run: Run, players: Sequence[ReturningPlayer], kinds: Sequence[str] | str = "steady"
) -> None:
    run.add(
        "run_players", player_id=[p.id for p in players], kind=kinds, tier=[p.tier for p in players]
    )


def add_advice(run: Run, session_ids: Sequence[str], advice: Sequence[DifficultyAdvice]) -> None:
    """Record each player's offset and next difficulty, as they stood after one of their sessions."""
    run.add(
        "player_offsets",
        session_id=session_ids,
        shift=[one.offset for one in advice],
        shift_sd=[one.sd for one in advice],
        next_difficulty=[one.difficulty for one in advice],
        reachable=[one.reachable for one in advice],
    )
