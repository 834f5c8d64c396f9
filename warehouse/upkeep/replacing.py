"""Swapping all of a game's imported logs for a new batch, in one step."""

from pathlib import Path

import pyarrow.parquet as pq

from infra.errors import PlaytellError
from warehouse.logs.rejects import Rejects
from warehouse.logs.tables import own_tables
from warehouse.query.catalog import parquet
from warehouse.storage.batches import Batch, to_parquet
from warehouse.storage.folder import EMPTY_BATCH, Folder
from warehouse.upkeep.erasing import erasing
from warehouse.upkeep.generations import next_generation

_DECISIONS = """
    INSERT INTO own_sessions SELECT session_id FROM sessions WHERE game = $game AND source = 'imported';
    INSERT INTO gone_runs SELECT run_id FROM run_starts
        WHERE game = $game AND (game_version = 'imported' OR experiment IN ('log-reading', 'model-play',
        'audit-play', 'log-recoverability'))"""
_OUTCOMES = "INSERT INTO gone_people SELECT DISTINCT game, player_id FROM imported_outcomes WHERE game = $game"


def replace_logs(folder: Folder, game: str, staged: Path, batch: Batch) -> int:
    """Hold the upkeep lock. A batch without decisions replaces only outcomes. Returns how many sessions went."""
    for table, content in batch.files.items():
        (staged / f"{table}.parquet").write_bytes(content)
    has_decisions = (sessions := staged / "sessions.parquet").exists()

    def add_batch(generation: Path) -> None:
        for name in (f"{table}.parquet" for table in own_tables(game).values() if has_decisions):
            (declared := generation / EMPTY_BATCH / name).unlink(missing_ok=True)
            if (staged / name).exists():
                declared.write_bytes(to_parquet(pq.read_schema(staged / name).empty_table()))
        staged.rename(generation / staged.name)

    with erasing(folder) as erasure:
        if erasure.damaged:
            raise PlaytellError(
                f"The file {min(erasure.damaged.values())} is damaged, so nothing was replaced."
            )
        erasure.run(_OUTCOMES, game=game)
        if has_decisions:
            erasure.run(_DECISIONS, game=game)
            erasure.db.execute(f"INSERT INTO staying SELECT session_id FROM {parquet([sessions])}")
        erasure.derive(game)
        gone = erasure.rows(
            "FROM own_sessions UNION SELECT session_id FROM imported_outcomes WHERE game = ?", game
        )
        rejects = Rejects(folder, erasure.rows("FROM imports"))
        next_generation(folder, erasure.rewrite, erasure.rewrite, keep_old=True, finish=add_batch)
    if has_decisions:
        rejects.remove(game, None)
    return len(gone)
