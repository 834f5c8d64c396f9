"""What an actor does: play some sessions and encode everything that lands with them."""

from collections.abc import Sequence

import numpy as np

from infra.digests import digest
from sim.contract import Session, Simulator
from warehouse.storage.batches import Batch, coded, table_of


def play_batch(simulator: Simulator, sessions: Sequence[Session], ids: Sequence[str]) -> Batch:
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
    levels = {session.level.key: session.level.spec for session in sessions}
    tables["levels"] = table_of(
        "levels",
        level=list(levels),
        game=game.name,
        game_version=game.version,
        spec=list(levels.values()),
    )
    return Batch.encode(tables)
