"""Checking events against their game, and writing them to the event log."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from adaptation.service.batching import Batcher
from adaptation.service.games import ServedGame
from adaptation.serving import is_loss
from infra.digests import digest
from infra.errors import CannotWrite, PlaytellError
from warehouse.events.forms import ATTEMPTS, DECISIONS, MAX_COLUMNS, OUTCOMES, GameEvent
from warehouse.events.log import EventLog, NewEntry, Receipt
from warehouse.folder import WorkspaceFolder

T = TypeVar("T")

_WRITE_BEHIND_S = 0.05
_MOST_NOTED = 100_000  # recommendations that wait in memory while the disk is full


class BadRequest(PlaytellError):
    """A request that the service refuses whole."""


def fields_of(event: GameEvent, now: float) -> dict[str, Any]:
    fields = event.model_dump(exclude_none=True, exclude={"id", "player"})
    fields["time"] = event.time.timestamp() if event.time else now
    if event.stream == ATTEMPTS:
        fields |= {"won": int(fields["won"]), "attempts": event.attempts or 1}
    if event.stream == OUTCOMES and not event.session:
        fields["session"] = digest(event.id)  # each such event is a session of its own
    return fields


def _add_columns(event: GameEvent, columns: dict[str, bool]) -> None:
    """A name has one role and one type, for as long as the game is stored."""
    for key, is_number in event.columns():
        role, _, name = key.partition(" ")
        if key not in columns:
            if any(other.partition(" ")[2] == name for other in columns):
                raise PlaytellError(f"{name} is not in {role} in the game's other decisions.")
            if len(columns) >= MAX_COLUMNS:
                raise PlaytellError(
                    f"a game may have {MAX_COLUMNS} names in state, result and attr."
                )
        if columns.setdefault(key, is_number) != is_number:
            raise PlaytellError(
                f"{name} must be {'text' if is_number else 'a number'}, as it was before."
            )


class Intake:
    """All writing is in one thread, and the requests that wait for it share a transaction.

    Attributes:
        unmoved: The number of entries that have been stored since it was last set to zero.
    """

    def __init__(self, folder: WorkspaceFolder) -> None:
        self.log = EventLog(folder)
        self.unmoved = 0
        self._thread = ThreadPoolExecutor(1)
        self._writes = Batcher[Sequence[NewEntry], Receipt](self._append)
        self._noted: list[NewEntry] = []
        # By game, the columns of the events that were taken.
        self._columns: dict[str, dict[str, bool]] = {}
        for game, stream, _ in self.log.unmoved():
            for entry in self.log.of_stream(game, stream, 0, -1) if stream == DECISIONS else ():
                event = GameEvent.model_construct(**entry.fields)
                self._columns.setdefault(game, {}).update(event.columns())

    async def in_turn(self, work: Callable[..., T], *arguments: object) -> T:
        """Call one of the methods of `log`."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def _append(self, groups: list[Sequence[NewEntry]]) -> list[Receipt]:
        receipts = await self.in_turn(self.log.append, groups)
        self.unmoved += sum(receipt.stored for receipt in receipts)
        return receipts

    def _check(self, name: str, game: ServedGame, events: Sequence[GameEvent]) -> None:
        columns = self._columns.get(name, {}) | game.columns
        for number, event in enumerate(events):
            try:
                if event.stream == DECISIONS:
                    _add_columns(event, columns)
                elif event.outcome and game.adviser:
                    is_loss(event.outcome, game.adviser)
            except PlaytellError as error:
                raise BadRequest(f"events[{number}] (id {event.id!r}): {error}") from None
        self._columns[name] = columns

    async def record(self, name: str, game: ServedGame, events: Sequence[GameEvent]) -> Receipt:
        """It returns once they are on the disk."""
        self._check(name, game, events)
        now = time.time()
        entries = [
            NewEntry(one.id, name, one.stream, one.player, fields_of(one, now)) for one in events
        ]
        return await self._writes.submit(entries)

    def note(self, entry: NewEntry) -> None:
        """Store an entry soon, with no wait."""
        if len(self._noted) < _MOST_NOTED:
            self._noted.append(entry)

    async def write_noted(self) -> None:
        entries, self._noted = self._noted, []
        try:
            if entries:
                await self._writes.submit(entries)
        except CannotWrite:
            self._noted = (entries + self._noted)[:_MOST_NOTED]

    async def write_behind(self) -> None:
        while True:
            await asyncio.sleep(_WRITE_BEHIND_S)
            await self.write_noted()

    async def close(self) -> None:
        await self.write_noted()
        await self.in_turn(self.log.close)
