"""Keeping what is left of a forgotten person from landing, when a job that had read it ends later."""

import hashlib
from collections.abc import Callable, Container, Hashable

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from infra.digests import digest
from infra.errors import PlaytellError
from warehouse.schema import TABLES
from warehouse.storage.batches import Batch, from_parquet

OF_SESSION = "left(sha256('forgotten ' || session_id), 20)"
_IDS = ("session_id", "player_id")


def of_session(session_id: str) -> str:
    return hashlib.sha256(f"forgotten {session_id}".encode()).hexdigest()[:20]


def of_person(game: str, player: str) -> str:
    return digest("forgotten person", game, player)


def _buried(
    name: str, content: bytes, stones: Container[Hashable], game: Callable[[], str]
) -> pa.ChunkedArray | None:
    """Which of a table's rows are of someone forgotten, if any are."""
    file = pq.ParquetFile(pa.BufferReader(content))
    columns = [c for c in (_IDS if name in TABLES else _IDS[:1]) if c in file.schema_arrow.names]
    table, marks = file.read(columns), []
    for column in columns:
        ids = table[column].unique().drop_null().to_pylist()
        if column == "session_id":
            gone = [one for one in ids if of_session(one) in stones]
        else:
            games = (
                file.read(["game"])["game"].unique().to_pylist()
                if "game" in file.schema_arrow.names
                else [game()]
            )
            gone = [one for one in ids if any(of_person(of, one) in stones for of in games)]
        marks += [pc.is_in(table[column], pa.array(gone))] if gone else []
    return pc.or_(marks[0], marks[-1]) if marks else None


def without_forgotten(batch: Batch, stones: Container[Hashable], game: Callable[[], str]) -> Batch:
    """A run's results have something of everyone in all their rows, so they are refused whole.

    `game` gives that of the players in a table that names none.
    """
    marks = {name: _buried(name, content, stones, game) for name, content in batch.files.items()}
    if all(mark is None for mark in marks.values()):
        return batch
    if "run_finishes" in batch.files:
        raise PlaytellError(
            "A player was forgotten while this ran, so its results were not kept. Run it again."
        )
    tables = {name: from_parquet(content) for name, content in batch.files.items()}
    return Batch.encode(
        {n: t if marks[n] is None else t.filter(pc.invert(marks[n])) for n, t in tables.items()}
    )
