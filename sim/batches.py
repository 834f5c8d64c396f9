"""What an actor does: play some sessions, and encode their records as one batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infra.digests import digest
from sim.contract import Session, Simulator
from warehouse.storage.batches import Batch, coded, table_of
from warehouse.storage.staging import StagedBatch, StagingArea


class BatchResult(NamedTuple):
    start: int  # the place of its first session in the job
    ids: list[str]  # of all that it was given
    staged: StagedBatch | None  # of those that were not yet stored


def played_batch(simulator: Simulator, sessions: Sequence[Session], ids: Sequence[str]) -> Batch:
    """Play the sessions, and add the tables `sessions` and `truth` to what the game recorded."""
    game = simulator.game
    tables = simulator.play(sessions, ids)
    endings = tables["sessions"]
    tables["sessions"] = table_of(
        "sessions",
        session_id=ids,
        player_id=[
            s.player_id or digest("player", id_) for s, id_ in zip(sessions, ids, strict=True)
        ],
        game=game.name,
        game_version=game.version,
        source="simulated",
        level=[session.level.key for session in sessions],
        policy=[session.policy for session in sessions],
        regime=[session.regime for session in sessions],
        seed=[session.seed for session in sessions],
        duration_s=endings["duration_s"],
        outcome=endings["outcome"],
    )
    traits = game.trait_names if sessions[0].traits else []
    truth = np.array([[session.traits[trait] for trait in traits] for session in sessions], float)
    row, column = np.indices(truth.shape)
    tables["truth"] = table_of(
        "truth",
        session_id=coded(row.ravel(), ids),
        trait=coded(column.ravel(), traits),
        value=truth.ravel(),
    )
    return Batch.encode(tables)


def deliver(
    simulator: Simulator,
    staging_area: StagingArea,
    committed: np.ndarray,
    start: int,
    sessions: Sequence[Session],
) -> BatchResult:
    """Play and stage the sessions that are new. `committed` has the ids of the others, as sorted bytes."""
    sessions = list(sessions)
    ids = [session.id_in(simulator.game) for session in sessions]
    wanted = np.array(ids, "S")
    new = np.flatnonzero(committed.searchsorted(wanted) == committed.searchsorted(wanted, "right"))
    if not len(new):
        return BatchResult(start, ids, None)
    batch = played_batch(simulator, [sessions[i] for i in new], [ids[i] for i in new])
    return BatchResult(start, ids, staging_area.pack(batch))
