"""Profiles that change round by round, kept in the warehouse."""

from collections.abc import Sequence

import numpy as np

from readers.posterior.beliefs import Beliefs
from sim.lab import Lab
from warehouse.storage.batches import table_of
from warehouse.storage.runs import Run


def land_round(
    lab: Lab,
    run: Run,
    number: int,
    arms: Sequence[str],
    players: Sequence[str],
    session_ids: Sequence[str],
    beliefs: Beliefs,
) -> None:
    traits = lab.game.trait_names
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


def stored_round(
    lab: Lab, run: Run, number: int, players: Sequence[str]
) -> tuple[list[str], Beliefs] | None:
    """The players' sessions and profiles, if the round was completed before a restart."""
    sql = "FROM round_profiles WHERE run_id = ? AND round = ?"
    rows = {(r["player_id"], r["trait"]): r for r in lab.workspace.rows(sql, [run.id, number])}
    if not rows:
        return None
    grid = [[rows[player, trait] for trait in lab.game.trait_names] for player in players]
    alpha, beta = (
        np.array([[cell[name] for cell in row] for row in grid]) for name in ("alpha", "beta")
    )
    return [row[0]["session_id"] for row in grid], Beliefs(alpha, beta)
