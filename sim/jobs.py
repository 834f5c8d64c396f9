"""The driver's side of playing sessions: it hands out ranges, and commits what the actors staged."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from infra.actors.pool import Pool
from sim.batches import BatchResult, deliver
from sim.contract import Session, Simulator
from sim.players import RandomPlayers
from warehouse.storage.batches import table_of
from warehouse.storage.landing import Writer
from warehouse.storage.staging import StagingArea

_CHECKED_HERE = 5000  # The driver looks up this many sessions itself, which may save starting Ray.
_LARGEST_OVER_SMALLEST = 3  # Batches shrink only so far, since each has a fixed cost.
_NONE = np.array([], "S20")


class SessionDispatcher:
    """Has the actors play the sessions that the workspace lacks, and commits them."""

    def __init__(
        self,
        simulator: Simulator,
        pool: Pool,
        writer: Writer,
        advance: Callable[[int], None],
        batch_size: int | None,
    ) -> None:
        self._simulator, self._pool, self._writer, self._advance = simulator, pool, writer, advance
        self._largest_batch, self._tapers = batch_size or simulator.batch_size, not batch_size

    def commit(self, sessions: Sequence[Session]) -> pa.ChunkedArray:
        """Make sure that every session is stored, and return the ids of them all, in order."""
        committed = self._writer.committed_keys("sessions")
        if (
            isinstance(sessions, RandomPlayers)
            and len(sessions) > (_CHECKED_HERE if committed else 0)
            and not self._simulator.refusal(sessions.policy)
        ):
            self._commit_levels([sessions.level])
            known = np.sort(np.array([str(one).encode() for one in list(committed)], "S"))
            return self._deliver(sessions, self._pool.share(known) if committed else _NONE)
        listed = list(sessions)
        ids = [session.id_in(self._simulator.game) for session in listed]
        by_id = dict(zip(ids, listed, strict=True))
        missing = [session for id_, session in by_id.items() if id_ not in committed]
        self._advance(len(listed) - len(missing))
        for policy in {session.policy for session in missing}:
            refusal = self._simulator.refusal(policy)
            if refusal:
                raise refusal
        if missing:
            self._commit_levels([session.level for session in missing])
            self._deliver(missing, _NONE)
        return pa.chunked_array([ids], pa.string())

    def _commit_levels(self, levels: Sequence[Any]) -> None:
        game, by_key = self._simulator.game, {level.key: level for level in levels}
        specs = [level.spec for level in by_key.values()]
        self._writer.land_tables(
            levels=table_of(
                "levels", level=list(by_key), game=game.name, game_version=game.version, spec=specs
            )
        )

    def _ranges(self, count: int) -> dict[int, int]:
        """Map each batch's start to its stop. The last are smaller, so that the actors end together."""
        actors, start, stops = self._pool.size, 0, {}
        even = math.ceil(count / actors)
        least = (
            math.ceil(self._largest_batch / _LARGEST_OVER_SMALLEST)
            if self._tapers and even > self._largest_batch
            else min(even, self._largest_batch)
        )
        while start < count:
            size = max(least, min(self._largest_batch, (count - start) // (2 * actors)))
            stops[start] = min(start + size, count)
            start = stops[start]
        return stops

    def _deliver(self, sessions: Sequence[Session], committed: Any) -> pa.ChunkedArray:
        """Play and commit them. A batch whose staged files never arrive is played again, and sent as bytes."""
        stops, ids, sent = self._ranges(len(sessions)), dict[int, pa.Array](), set[str]()
        starts = list(stops)
        is_open = os.environ.get("PLAYTELL_SHARED_FOLDER", "").lower() not in ("no", "0", "false")
        while starts:
            with self._writer.staged() as folder:
                staging_area = StagingArea(folder, is_open)
                calls = (
                    (
                        self._simulator,
                        staging_area,
                        committed,
                        start,
                        sessions[start : stops[start]],
                    )
                    for start in starts
                )
                for wave in self._pool.waves(deliver, calls):
                    for one in self._committed(staging_area, wave, sent):
                        ids[one.start] = pa.array(one.ids, pa.string())
                        self._advance(len(one.ids))
            starts = [start for start in starts if start not in ids]
            is_open = False
        return pa.chunked_array([ids[start] for start in sorted(ids)], pa.string())

    def _committed(
        self, staging_area: StagingArea, wave: list[BatchResult], sent: set[str]
    ) -> Iterator[BatchResult]:
        """Commit a wave of results, and give those that succeeded or had nothing to commit."""
        staged_batches = [one.staged for one in wave if one.staged]
        committed = iter(
            self._writer.commit_staged(staging_area, staged_batches, sent) if staged_batches else ()
        )
        return (one for one in wave if not one.staged or next(committed))
