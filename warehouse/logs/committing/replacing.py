"""Swapping all of a game's imported logs, or its table of people, for a new batch, in one step."""

from pathlib import Path

import pyarrow.parquet as pq

from infra.errors import PlaytellError
from warehouse.folder import EMPTY_BATCH, WorkspaceFolder, counted_name
from warehouse.logs.committing.tables import own_tables
from warehouse.query.catalog import literal, parquet
from warehouse.query.workspace import Workspace
from warehouse.schema import evaluations
from warehouse.storage.batches import Batch
from warehouse.storage.declarations import declare
from warehouse.storage.rejects import RejectFiles
from warehouse.upkeep.erasing import Erasure, erasing
from warehouse.upkeep.generations import next_generation


def _mark_decisions(erasure: Erasure, game: str, new_sessions: Path) -> None:
    """Mark the game's imported sessions, and the runs that read them, for erasure."""
    erasure.db.execute(
        "INSERT INTO gone_sessions SELECT session_id FROM sessions WHERE game = ? AND source = 'imported'",
        [game],
    )
    # A run that is under way has not yet recorded what it read.
    erasure.db.execute(
        """INSERT INTO gone_runs SELECT run_id FROM run_starts
           WHERE game = ? AND (game_version = 'imported' OR run_id NOT IN (SELECT run_id FROM run_finishes))""",
        [game],
    )
    # Replies about a session that comes again were paid for, and may serve again.
    erasure.spared["llm_attempts"] = (
        f"session_id IN (SELECT session_id FROM {parquet([new_sessions])})"
    )


def _refuse_damaged(erasure: Erasure, folder: WorkspaceFolder) -> None:
    if erasure.damaged:
        raise PlaytellError(
            f"{erasure.a_damaged_path(folder)} is damaged, so nothing was replaced."
        )


def replace_people(folder: WorkspaceFolder, game: str, staged: Path, batch: Batch) -> None:
    """Replace a game's table of people. The caller holds the upkeep lock."""
    batch.write_into(staged)

    def add_batch(generation: Path) -> None:
        staged.rename(generation / counted_name(staged.name, staged))

    with erasing(folder) as erasure:
        _refuse_damaged(erasure, folder)
        erasure.also["imported_variables"] = f"game = {literal(game)}"
        next_generation(folder, erasure.rewrite, erasure.rewrite, keep_old=True, finish=add_batch)


def replace_logs(folder: WorkspaceFolder, game: str, staged: Path, batch: Batch) -> int:
    """Replace a game's logs, and return how many sessions were removed. The caller holds the upkeep lock.

    A batch without decisions replaces only the sessions' outcomes.
    """
    posted = "FROM event_batches WHERE game = ? AND stream <> 'recommendations' LIMIT 1"
    if Workspace(folder.path).rows(posted, [game]):
        raise PlaytellError(
            f"{game} holds events that were posted to the service, and that no file could bring back, so nothing was "
            "replaced. Import these files under another --game."
        )
    batch.write_into(staged)
    sessions = staged / "sessions.parquet"
    has_decisions = sessions.exists()

    def add_batch(generation: Path) -> None:
        if has_decisions:  # the game's own tables take their columns from the new batch alone
            for table in own_tables(game).values():
                (generation / EMPTY_BATCH / f"{table}.parquet").unlink(missing_ok=True)
                if (staged / f"{table}.parquet").exists():
                    declare(generation, table, pq.read_schema(staged / f"{table}.parquet"))
        staged.rename(generation / counted_name(staged.name, staged))

    with erasing(folder) as erasure:
        _refuse_damaged(erasure, folder)
        erasure.also["imported_outcomes"] = f"game = {literal(game)}"
        if has_decisions:
            erasure.also |= dict.fromkeys(
                [*evaluations.IMPORTED, "arrived_files"], f"game = {literal(game)}"
            )
            _mark_decisions(erasure, game, sessions)
        gone = erasure.rows(
            "FROM gone_sessions UNION SELECT session_id FROM imported_outcomes WHERE game = ?", game
        )
        erasure.derive()
        next_generation(folder, erasure.rewrite, erasure.rewrite, keep_old=True, finish=add_batch)
    if has_decisions:
        RejectFiles(folder).remove_game(game)
    return len(gone)
