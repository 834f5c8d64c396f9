"""Keeping a forgotten player's rows out of a batch, when a job that had read them commits later."""

import functools
import hashlib
from collections.abc import Callable, Container, Hashable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from infra.digests import digest
from infra.errors import PlaytellError
from warehouse.schema import links_of
from warehouse.schema.links import ErasureLink
from warehouse.storage.batches import Batch, from_parquet

OF_SESSION = "left(sha256('forgotten ' || session_id), 20)"
GameOfRun = Callable[[str | None], str]


def of_session(session_id: str) -> str:
    return hashlib.sha256(f"forgotten {session_id}".encode()).hexdigest()[:20]


def of_person(game: str, player: str) -> str:
    return digest("forgotten person", game, player)


def _distinct(file: pq.ParquetFile, column: str) -> list[Any]:
    return file.read([column])[column].unique().to_pylist()


def _games(file: pq.ParquetFile, link: ErasureLink, game_of_run: GameOfRun) -> set[str]:
    """Find the games that the players in a table belong to."""
    if link.game:
        return {link.game}
    if "game" in file.schema_arrow.names:
        return set(_distinct(file, "game"))
    return set(map(game_of_run, _distinct(file, "run_id")))


def _forgotten_rows(
    name: str, content: bytes, tombstones: Container[Hashable], game_of_run: GameOfRun
) -> pa.ChunkedArray | None:
    """Mark the rows of a table that belong to someone forgotten. Returns None if there are none."""
    file, marks = pq.ParquetFile(pa.BufferReader(content)), []
    for link in links_of(name):
        if link.to not in ("session", "player"):
            continue
        ids = [one for one in _distinct(file, link.value) if one is not None]
        if link.to == "session":
            gone = [one for one in ids if of_session(one) in tombstones]
        else:
            games = _games(file, link, game_of_run)
            gone = [one for one in ids if any(of_person(game, one) in tombstones for game in games)]
        if gone:
            marks.append(pc.is_in(file.read([link.value])[link.value], pa.array(gone)))
    return functools.reduce(pc.or_, marks) if marks else None


def without_forgotten(
    batch: Batch, tombstones: Container[Hashable], game_of_run: GameOfRun
) -> Batch:
    """Remove forgotten players' rows from a batch.

    A run's results may pool all its players, so they are refused whole.
    """
    marks = {
        name: _forgotten_rows(name, content, tombstones, game_of_run)
        for name, content in batch.files.items()
    }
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
