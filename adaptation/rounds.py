"""What is known of players round by round, kept in the warehouse."""

from collections.abc import Sequence

import numpy as np

from adaptation.outcomes import DifficultyAdvice
from adaptation.tuning import SimulatedPlayer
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
    """`truth` is the quantiles of the players' traits, which `truth` itself gives only for a uniform prior."""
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
    run: Run, players: Sequence[SimulatedPlayer], kinds: Sequence[str] | str = "steady"
) -> None:
    run.add(
        "run_players", player_id=[p.id for p in players], kind=kinds, tier=[p.tier for p in players]
    )


def add_advice(run: Run, session_ids: Sequence[str], advice: Sequence[DifficultyAdvice]) -> None:
    """What was made of each player after one of their sessions."""
    difficulty, offset, sd, reachable = map(list, zip(*advice, strict=True))
    run.add(
        "player_offsets",
        session_id=session_ids,
        shift=offset,
        shift_sd=sd,
        next_difficulty=difficulty,
        reachable=reachable,
    )
