"""The event log: an SQLite file in the workspace, which several processes may use at once."""

import contextlib
import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from infra.errors import CannotWrite
from warehouse.events.forms import Stream
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import tombstone

_BUSY_S = 60
_ENTRIES = """
    CREATE TABLE IF NOT EXISTS {} (
        position INTEGER PRIMARY KEY, game TEXT, stream TEXT, player TEXT, fields TEXT)"""
_INDEX = "CREATE INDEX IF NOT EXISTS by_player ON entries (game, player)"
# An id may hold a name, so `seen` has only digests. `streams.moved` is a hint: the warehouse has the truth.
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    {_ENTRIES.format("entries")};
    {_INDEX};
    CREATE TABLE IF NOT EXISTS seen (digest BLOB PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS forgotten (tombstone TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS streams (
        game TEXT, stream TEXT, last INTEGER, moved INTEGER DEFAULT 0, PRIMARY KEY (game, stream))"""


class NewEntry(NamedTuple):
    id: str | None  # None if it need not be told from a repeat
    game: str
    stream: Stream
    player: str
    fields: dict[str, Any]


class LogEntry(NamedTuple):
    position: int
    player: str
    fields: dict[str, Any]


class Receipt(NamedTuple):
    """What became of some entries."""

    stored: int = 0
    repeated: int = 0
    forgotten: int = 0


def _entries(rows: Iterable[tuple[int, str, str]]) -> list[LogEntry]:
    return [LogEntry(position, player, json.loads(fields)) for position, player, fields in rows]


class EventLog:
    """One connection, for one thread at a time. A write is on the disk when its method returns."""

    def __init__(self, folder: WorkspaceFolder, create: bool = False) -> None:
        self._path = folder.event_log
        with self._explained():
            self._db = sqlite3.connect(
                self._path, _BUSY_S, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON"
            )
            if (
                create
                or not self._db.execute(
                    "SELECT 1 FROM sqlite_schema WHERE name = 'streams'"
                ).fetchall()
            ):
                self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise CannotWrite(self._path, str(error)) from None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def is_forgotten(self, game: str, player: str) -> bool:
        sql = "SELECT 1 FROM forgotten WHERE tombstone = ?"
        return bool(self._db.execute(sql, [tombstone(game, player)]).fetchall())

    def _is_new(self, entry: NewEntry) -> bool:
        if entry.id is None:
            return True
        digest = hashlib.blake2b(f"{entry.game}\0{entry.id}".encode(), digest_size=16).digest()
        return bool(self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", [digest]).rowcount)

    def _add(self, entries: Sequence[NewEntry], position: int) -> Receipt:
        players = {(entry.game, entry.player) for entry in entries}
        gone = {player for player in players if self.is_forgotten(*player)}
        welcome = [entry for entry in entries if (entry.game, entry.player) not in gone]
        rows = [
            (number, entry.game, entry.stream, entry.player, json.dumps(entry.fields))
            for number, entry in enumerate(filter(self._is_new, welcome), position)
        ]
        self._db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", rows)
        lasts = {(game, stream): number for number, game, stream, *_ in rows}
        self._db.executemany(
            "INSERT INTO streams (game, stream, last) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET last = excluded.last",
            [(*key, last) for key, last in lasts.items()],
        )
        return Receipt(len(rows), len(welcome) - len(rows), len(entries) - len(welcome))

    def append(self, groups: Sequence[Sequence[NewEntry]]) -> list[Receipt]:
        """Store all of some groups of entries, or none, with one wait for the disk."""
        with self._transaction():
            ((last,),) = self._db.execute("SELECT coalesce(max(last), 0) FROM streams")
            # Positions follow the clock, so that they still grow if this file is lost or restored from a backup.
            position, receipts = max(last + 1, time.time_ns() // 1000), []
            for entries in groups:
                receipts.append(self._add(entries, position))
                position += len(entries)
        return receipts

    def of_player(self, game: str, stream: Stream, player: str, after: int) -> list[LogEntry]:
        sql = """SELECT position, player, fields FROM entries INDEXED BY by_player
                 WHERE game = ? AND player = ? AND stream = ? AND position > ? ORDER BY position"""
        return _entries(self._db.execute(sql, [game, player, stream, after]))

    def of_stream(self, game: str, stream: Stream, after: int, most: int) -> list[LogEntry]:
        sql = """SELECT position, player, fields FROM entries NOT INDEXED
                 WHERE position > ? AND game = ? AND stream = ? ORDER BY position LIMIT ?"""
        return _entries(self._db.execute(sql, [after, game, stream, most]))

    def games(self) -> set[str]:
        return {game for (game,) in self._db.execute("SELECT game FROM streams")}

    def games_of(self, player: str) -> set[str]:
        sql = "SELECT 1 FROM entries WHERE game = ? AND player = ? LIMIT 1"
        return {game for game in self.games() if self._db.execute(sql, [game, player]).fetchall()}

    def unmoved(self) -> list[tuple[str, Stream, int]]:
        """Each game and stream that may have entries which the warehouse lacks, with its last position."""
        return self._db.execute(
            "SELECT game, stream, last FROM streams WHERE last > moved"
        ).fetchall()

    def size(self) -> int:
        return self._db.execute("SELECT count(*) FROM entries").fetchone()[0]

    def mark_moved(self, game: str, stream: Stream, through: int) -> None:
        with self._transaction():
            self._db.execute(
                "UPDATE streams SET moved = ? WHERE game = ? AND stream = ?",
                [through, game, stream],
            )

    def prune(self, game: str, stream: Stream, through: int) -> None:
        """Delete entries that are in the warehouse."""
        with self._transaction():
            sql = "DELETE FROM entries NOT INDEXED WHERE position <= ? AND game = ? AND stream = ?"
            self._db.execute(sql, [through, game, stream])

    def refuse(self, tombstones: Iterable[str]) -> None:
        """Store no more entries of the players who have these tombstones."""
        with self._transaction():
            self._db.executemany(
                "INSERT OR IGNORE INTO forgotten VALUES (?)", ([one] for one in tombstones)
            )

    def erase(self, people: Sequence[tuple[str, str]]) -> None:
        """Leave no byte of these players, each given with their game."""
        self.refuse(tombstone(*person) for person in people)
        with self._transaction():
            self._db.executemany("DELETE FROM entries WHERE game = ? AND player = ?", people)
            # A page in use can keep a stale copy of a row, but the pages of a dropped table are zeroed whole.
            for statement in (
                _ENTRIES.format("kept"),
                "INSERT INTO kept SELECT * FROM entries",
                "DROP TABLE entries",
                "ALTER TABLE kept RENAME TO entries",
                _INDEX,
            ):
                self._db.execute(statement)
        with self._explained():
            ((is_busy, *_),) = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if is_busy:
            raise CannotWrite(
                self._path, "another program is reading it", "Close that, and forget them again."
            )
